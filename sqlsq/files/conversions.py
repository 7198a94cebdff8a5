"""What the typing of one column works with, and what it comes to."""

from collections.abc import Collection
from dataclasses import dataclass, field

from sqlsq.core.errors import SqlsqError
from sqlsq.db.session import Row
from sqlsq.db.statements import literal, statement
from sqlsq.files.cells import Field, probe_rows
from sqlsq.files.escapes import unless_among
from sqlsq.files.input_file import InputFile
from sqlsq.files.shapes import ABSENT, ColumnShapes, Shapes
from sqlsq.store.readings import Notation


@dataclass(frozen=True)
class Conversion:
    type: str
    sql: str
    note: str | None = None
    notation: Notation = field(default_factory=Notation)


class MisfitError(Exception):
    """A cell keeps its column from being of the type that was tried."""

    def __init__(self, value: str) -> None:
        self.value = value


class AmbiguityError(SqlsqError):
    """The cells can be read in two ways."""


@dataclass(frozen=True)
class TextColumn:
    file: InputFile
    profile: ColumnShapes
    position: int
    field: Field

    @property
    def shapes(self) -> Shapes:
        """The shapes of the cells that hold something."""
        shapes = self.profile.shapes.get(self.position, {})
        return {shape: tally for shape, tally in shapes.items() if shape != "absent"}

    @property
    def remembered(self) -> Notation:
        """How the column was written in the file that a run learned from."""
        return self.file.trained.reading.columns.get(self.field.name.lower(), Notation())

    @property
    def units(self) -> dict[str, str]:
        return self.profile.units.get(self.position, {})

    @property
    def value(self) -> str:
        """SQL for the cell as a number or a date would be read from it: NA is missing."""
        if self.position in self.profile.plain:
            # Never the bare column: DuckDB moves a cast of that, even TRY_CAST, into its reader.
            return unless_among(f"c{self.position}", ["", *self.profile.missing])
        cell = self.profile.cell(self.position)
        if "absent" not in self.profile.shapes[self.position]:
            return cell
        return f"CASE WHEN NOT regexp_full_match({cell}, {literal(ABSENT)}) THEN {cell} END"

    def as_text(self, note: str | None = None) -> Conversion:
        if self.field.exact or self.position in self.profile.tidy:
            missing = self.file.options.missing if self.field.exact else self.profile.missing
            return Conversion("VARCHAR", unless_among(f"c{self.position}", missing), note)
        return Conversion("VARCHAR", self.profile.text(self.position), note)

    def as_written(self) -> Conversion:
        return Conversion("VARCHAR", f"c{self.position}")

    def summed_up(self, *aggregates: str) -> Row:
        query = f"SELECT {', '.join(aggregates)} FROM ({self.profile.query})"
        return probe_rows(self.file, query, f"read the column {self.field.name}")[0]

    def require(self, allowed: Collection[str]) -> None:
        for shape, tally in sorted(self.shapes.items(), key=lambda item: item[0] != "word"):
            if shape not in allowed:
                raise MisfitError(tally.example)

    def first_unread(self, parsed: str) -> str | None:
        """The first cell that the SQL `parsed` makes nothing of."""
        query = statement(
            "files/first_unread", cells=self.profile.query, value=self.value, parsed=parsed
        )
        rows = probe_rows(self.file, query, f"read the column {self.field.name}")
        return str(rows[0][0]) if rows else None

    def place(self, value: str) -> str:
        """Where a message finds the value."""
        query = statement(
            "files/row_of",
            cells=self.profile.query,
            cell=self.profile.cell(self.position),
            value=literal(value.partition("\0")[0]),
        )
        rows = probe_rows(self.file, query, "find a value")
        return f"{self.file.path}, column {self.field.name}" + (
            f", data row {rows[0][0]}" if rows else ""
        )
