"""What a run remembers of its input: how its file was read, and what its columns held."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sqlsq.db.session import Session
from sqlsq.store.readings import FileReading
from sqlsq.store.runs import insert_rows, rows_of_run


@dataclass(frozen=True)
class Census:
    """One column of some rows. `values` has the rows of each value, as `spell` writes it.

    It is None for a column that is tested by thresholds, and of very many has only the commonest.
    """

    rows: int
    missing: int
    values: Mapping[str, int] | None = None

    @property
    def missing_share(self) -> float:
        return self.missing / self.rows if self.rows else 0.0

    @property
    def unlisted(self) -> int:
        """The rows whose value is too rare for `values`."""
        known = self.rows - self.missing
        return 0 if self.values is None else max(0, known - sum(self.values.values()))

    @property
    def unknown_share(self) -> float:
        """A new row has a value that is not listed about as often as one here had its own."""
        unique = sum(rows == 1 for rows in (self.values or {}).values())
        return (self.unlisted + unique) / self.rows if self.rows else 0.0


class Magnitude(NamedTuple):
    """A column's numbers other than 0, and the sums of their logarithms and of those squared."""

    rows: float
    total: float
    squares: float


@dataclass(frozen=True)
class RunInput:
    """Empty for a run from before 0.2.0. `reading` is None unless its source came from a file."""

    reading: FileReading | None = None
    columns: Mapping[str, Census] = field(default_factory=dict)  # by lower-case name
    magnitudes: Mapping[str, Magnitude] = field(default_factory=dict)  # likewise


def store_input(session: Session, run: str, remembered: RunInput) -> None:
    columns: dict[str, dict[str, Any]] = {
        name: {"rows": census.rows, "missing": census.missing, "values": census.values}
        for name, census in remembered.columns.items()
    }
    for name, magnitude in remembered.magnitudes.items():
        columns[name]["magnitude"] = magnitude
    reading = remembered.reading and json.dumps(remembered.reading.to_record())
    insert_rows(
        session, "stored_inputs", run, [{"reading": reading, "columns": json.dumps(columns)}]
    )


def load_input(session: Session, run: str) -> RunInput:
    for row in rows_of_run(session, "stored_inputs", run, "run"):
        reading = row["reading"] and FileReading.from_record(json.loads(row["reading"]))
        columns = json.loads(row["columns"])
        return RunInput(
            reading,
            {name: _census(stored) for name, stored in columns.items()},
            {name: Magnitude(*c["magnitude"]) for name, c in columns.items() if "magnitude" in c},
        )
    return RunInput()


def _census(stored: Mapping[str, Any]) -> Census:
    return Census(stored["rows"], stored["missing"], stored["values"])
