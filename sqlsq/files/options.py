"""How to read a file, where the file itself does not say."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Annotated

from sqlsq.core.options import Check, Option, Options, whole

_DELIMITERS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_DECIMAL_MARKS = {"point": ".", "comma": ",", ".": ".", ",": ","}


def _is_delimiter(given: str) -> bool:
    return given in _DELIMITERS or (len(given) == 1 and given not in '"\r\n')


@dataclass
class ReadOptions(Options):
    """Each field is the command-line option of the same name."""

    _: KW_ONLY
    format: Annotated[
        str | None, Option("The file's format, where its name and content do not tell.", "NAME")
    ] = None
    delimiter: Annotated[
        str | None,
        Option(
            "What separates cells.", "CHAR", Check("one character, tab or space", _is_delimiter)
        ),
    ] = None
    encoding: Annotated[
        str | None, Option("The file's encoding if not UTF-8, as in cp1250.", "NAME")
    ] = None
    missing: Annotated[Sequence[str], Option("One more spelling of a missing value.", "VALUE")] = ()
    no_header: Annotated[bool, Option("The first row is data.")] = False
    header_line: Annotated[
        int | None, Option("The line that holds the column names.", "N", whole(1))
    ] = None
    all_rows: Annotated[bool, Option("Keep a row that looks like units or totals.")] = False
    sheet: Annotated[str | None, Option("The workbook's sheet, by name or number.", "NAME")] = None
    baskets: Annotated[bool, Option("Each line lists a basket's items.")] = False
    decimal: Annotated[
        str | None,
        Option(
            "The decimal mark.",
            "point|comma",
            Check("point or comma", lambda mark: mark in _DECIMAL_MARKS),
        ),
    ] = None
    date_format: Annotated[
        str | None,
        Option(
            "How dates are spelled, as in %d/%m/%Y.",
            "FORMAT",
            Check("like %d/%m/%Y", lambda text: "%" in text),
        ),
    ] = None
    text: Annotated[Sequence[str], Option("Keep this column of the file as text.", "COL")] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        self.delimiter = self.delimiter and _DELIMITERS.get(self.delimiter, self.delimiter)
        self.decimal = self.decimal and _DECIMAL_MARKS[self.decimal]
