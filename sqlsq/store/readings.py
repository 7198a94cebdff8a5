"""How a file was read, as it is stored with its table and with each run that learns from that."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from sqlsq.db.session import Session


@dataclass(frozen=True)
class Notation:
    """How one column's numbers or dates were written. None where its file did not show that."""

    decimal: str | None = None
    unit: str | None = None  # "" for bare numbers
    day_first: bool | None = None
    first_year: int | None = None  # of the hundred that two digits stand for

    def to_record(self) -> dict[str, Any]:
        stored = {
            "decimal": self.decimal,
            "unit": self.unit,
            "day_first": self.day_first,
            "first_year": self.first_year,
        }
        return {key: value for key, value in stored.items() if value is not None}

    @classmethod
    def from_record(cls, stored: Mapping[str, Any]) -> Self:
        return cls(*map(stored.get, ("decimal", "unit", "day_first", "first_year")))


@dataclass(frozen=True)
class FileReading:
    """`options` were given, under their Python keywords. The rest was found in the file."""

    options: Mapping[str, Any] = field(default_factory=dict)
    delimiter: str | None = None
    units_row: tuple[str, ...] = ()
    columns: Mapping[str, Notation] = field(default_factory=dict)  # in order, by lower-case name

    def found(self) -> dict[str, Any]:
        return {
            "delimiter": self.delimiter,
            "units_row": self.units_row,
            "columns": {name: notation.to_record() for name, notation in self.columns.items()},
        }

    def to_record(self) -> dict[str, Any]:
        return {"options": self.options} | self.found()

    @classmethod
    def from_record(cls, stored: Mapping[str, Any]) -> Self:
        columns = stored.get("columns", {})
        return cls(
            stored["options"],
            stored.get("delimiter"),
            tuple(stored.get("units_row", ())),
            {name: Notation.from_record(notation) for name, notation in columns.items()},
        )


def file_readings(session: Session) -> dict[str, FileReading]:
    """Of each table that was loaded from a file, by its lower-case name."""
    query = "SELECT lower(source), options, found FROM sq.loaded_files ORDER BY 1"
    return {
        table: FileReading.from_record({"options": json.loads(options)} | json.loads(found or "{}"))
        for table, options, found in session.rows(query, "list the loaded files")
    }


def combined(readings: Sequence[FileReading]) -> FileReading:
    """For rows that a query makes of these files' rows. Their cells stay, but not their layout."""
    options = {key: value for each in readings for key, value in each.options.items()}
    options["missing"] = [value for each in readings for value in each.options.get("missing", ())]
    options.pop("no_header", None)
    columns = {name: notation for each in readings for name, notation in each.columns.items()}
    return FileReading(options, readings[0].delimiter, columns=columns)
