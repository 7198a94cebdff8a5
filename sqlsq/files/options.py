"""How to read a file, where the file itself does not say."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Annotated, Any, Literal

from sqlsq.core.options import Check, Option, Options, given_in, whole
from sqlsq.store.readings import FileReading

_DELIMITERS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_DECIMAL_MARKS = {"point": ".", "comma": ",", ".": ".", ",": ","}

# What becomes of the columns that a run gives no type. As "text" they stay just as they are
# written. With "lossless" they get a type if the run knows them, or if that changes no cell.
OtherColumns = Literal["typed", "lossless", "text"]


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
    all_rows: Annotated[
        bool, Option("Keep a row that looks like units, names, a title or totals.")
    ] = False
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
    first_year: Annotated[
        int | None,
        Option("The earliest year that two digits stand for.", "YEAR", whole(100)),
    ] = None
    text: Annotated[Sequence[str], Option("Keep this column of the file as text.", "COL")] = ()
    number: Annotated[
        Sequence[str], Option("Read this column of the file as numbers, even 007.", "COL")
    ] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        self.delimiter = self.delimiter and _DELIMITERS.get(self.delimiter, self.delimiter)
        self.decimal = self.decimal and _DECIMAL_MARKS[self.decimal]


@dataclass(frozen=True)
class Trained:
    """What a run knows about a file of new rows. Names are in lower case."""

    reading: FileReading = field(default_factory=FileReading)
    columns: frozenset[str] = frozenset()
    target: str | None = None
    others: OtherColumns = "typed"


@dataclass
class TrainedOptions(ReadOptions):
    """The options that were given for new rows. Where they say nothing, the run's file does."""

    trained: Annotated[Trained, Option("What the run knows.", python_only=True)] = Trained()


def given_by_user(options: ReadOptions) -> dict[str, Any]:
    return {name: value for name, value in given_in(options).items() if name != "trained"}
