"""C4.5: a .names file of classes and attributes, beside a .data or .test file of rows."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from sqlsq.core.errors import plural
from sqlsq.files.cells import Cells, Field, csv_query, nominal_field, spool
from sqlsq.files.input_file import InputFile, quoted_excerpt, unpacked_name
from sqlsq.files.options import ReadOptions

_COMMENT = re.compile(r"((?:[^|\\]++|\\.?)*+).*", re.DOTALL)
# A period ends an entry only before a space or the end of the line.
_ENTRY = re.compile(r"(?:[^.\\]++|\\.|\.(?=\S))++")
_VALUE = re.compile(r"(?:^|,)((?:[^,\\]++|\\.)*+)")
_ATTRIBUTE = re.compile(r"((?:[^:\\]++|\\.)++):(.*)")


def companion(path: Path) -> Path | None:
    """The other file of the pair, if `path` is one of a pair."""
    name = unpacked_name(path)
    other = {".names": ".data", ".data": ".names", ".test": ".names"}.get(name.suffix.lower())
    if other is None:
        return None
    names = (name.stem + suffix for suffix in (other, other.upper(), other + ".gz"))
    return next((found for found in map(name.with_name, names) if found.is_file()), None)


def read_c45(file: InputFile) -> Cells:
    path = companion(file.path)
    if path is None:
        raise file.refusal("C4.5 needs a .names and a .data file of one name, side by side.")
    other = InputFile(path, ReadOptions(encoding=file.options.encoding), file.scratch, file.probe)
    other.decode()
    names, data = (file, other) if file.suffix == ".names" else (other, file)
    fields = _fields(names)
    rows = spool(file, _rows(data, len(fields)))
    return Cells("C4.5", fields, csv_query(rows, len(fields)), missing=())


def _without_comment(line: str) -> str:
    return _COMMENT.sub(r"\1", line).strip() if "|" in line else line.strip()


def _name(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", " ".join(text.split()))


def _entries(names: InputFile) -> Iterator[tuple[int, str]]:
    """A line's end ends an entry too, unless a comma or a colon promises more."""
    pending: list[str] = []
    for number, line in names.lines():
        if not (text := _without_comment(line)):
            continue
        pending.append(text)
        if not text.endswith((",", ":")):
            found = (entry.strip() for entry in _ENTRY.findall(" ".join(pending)))
            yield from ((number, entry) for entry in found if entry)
            pending.clear()


def _fields(names: InputFile) -> list[Field]:
    entries = _entries(names)
    _, first = next(entries, (0, ""))
    classes = [_name(value) for value in _VALUE.findall(first)]
    fields: list[Field] = []
    for line, entry in entries:
        match = _ATTRIBUTE.fullmatch(entry)
        if not match or match[2].startswith("="):
            raise names.refusal(
                f"expected NAME: TYPE, not {quoted_excerpt(entry)}. If this file is only"
                f" prose, load the"
                " .data file with --format csv --no-header.",
                line,
            )
        fields.append(_field(_name(match[1]), match[2].strip()))
        names.check_width(len(fields), line)
    if not fields:
        raise names.refusal("it names no attributes.")
    # C5.0 names one of the attributes, where C4.5 lists the classes of a last column.
    if len(classes) == 1 and any(field.name == classes[0] for field in fields):
        return [replace(f, role="target") if f.name == classes[0] else f for f in fields]
    return [*fields, replace(nominal_field("class", classes, exact=True), role="target")]


def _field(name: str, type_: str) -> Field:
    if type_ == "continuous":
        return Field(name, "number", decimal=".")
    if type_ in ("ignore", "label"):
        return Field(name, "text", "ignore", exact=True)
    if type_ in ("date", "time", "timestamp"):
        return Field(name, "time")
    if re.fullmatch(r"discrete(\s+\d+)?", type_):
        return nominal_field(name, None, exact=True)
    values = _VALUE.findall(type_.removeprefix("[ordered]"))
    return nominal_field(name, [_name(value) for value in values], exact=True)


def _rows(data: InputFile, width: int) -> Iterator[list[str | None]]:
    for number, line in data.lines():
        if not (text := _without_comment(line)):
            continue
        if text.endswith(".") and not text.endswith("\\."):
            text = text[:-1]
        values = _VALUE.findall(text) if "\\" in text else text.split(",")
        if len(values) != width:
            found = plural(len(values), "value")
            raise data.refusal(f"the row has {found}, but the .names file has {width}.", number)
        yield [None if value.strip() in ("?", "") else _name(value) for value in values]
