"""The record that every kind of run has: naming, adding, finding and dropping."""

import json
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, fields
from datetime import UTC, datetime
from typing import Any

import duckdb

from sqlsq.core.errors import SqlsqError, suggestion
from sqlsq.db.queries import one_line
from sqlsq.db.session import Session
from sqlsq.db.statements import identifier, statement
from sqlsq.version import __version__

Kind = str
DUCKDB_VERSION = f"duckdb {duckdb.__version__}"
_JSON_COLUMNS = ("parameters", "details")


@dataclass(frozen=True, kw_only=True)
class RunRecord:
    """A row of sq.runs. `parameters` is what was asked for, and `details` what was derived."""

    run: str
    kind: Kind
    algorithm: str
    source: str
    target: str | None = None
    parameters: dict[str, Any]
    seed: int | None = None
    resolution: str | None = None
    fingerprint: str
    training_rows: int
    seconds: float
    created_at: datetime = field(default_factory=lambda: datetime.now(UTC).replace(tzinfo=None))
    version: str = __version__
    engine: str = DUCKDB_VERSION
    details: dict[str, Any] = field(default_factory=dict)
    note: str | None = None

    @property
    def query(self) -> str | None:
        """What gave the run its rows, if that was no table."""
        return self.details.get("query")

    @property
    def own_source(self) -> str:
        """The SOURCE that names the run's rows again."""
        return self.details.get("folder") or self.query or self.source

    @property
    def hinted_source(self) -> str:
        """The same, for a command that is printed on one line."""
        return one_line(self.query) if self.own_source == self.query else self.own_source

    def to_dict(self) -> dict[str, Any]:
        return dict(vars(self))


def all_runs(session: Session) -> list[RunRecord]:
    """Oldest first."""
    if not session.has_store:
        return []
    records, names = [], [each.name for each in fields(RunRecord)]
    for row in session.records("FROM sq.stored_runs ORDER BY position", "list the runs"):
        row |= {key: json.loads(row[key]) for key in _JSON_COLUMNS}
        records.append(RunRecord(**{name: row[name] for name in names}))
    return records


def find_run(session: Session, name: str | None, kinds: Collection[Kind] = ()) -> RunRecord:
    """The run of that name, or else the latest. With `kinds`, it must be of one of them."""
    runs = all_runs(session)
    fitting = [run for run in runs if not kinds or run.kind in kinds]
    wanted = " or ".join(kinds)
    if name is None:
        if not fitting:
            raise SqlsqError(f"The database holds no {wanted + ' ' if kinds else ''}run yet.")
        return fitting[-1]
    for run in runs:
        if run.run == name:
            if run not in fitting:
                raise SqlsqError(f"The run '{name}' is of the kind {run.kind}, not {wanted}.")
            return run
    raise SqlsqError(f"There is no run '{name}'.{suggestion(name, (run.run for run in runs))}")


def claim_name(session: Session, name: str | None, source: str, replace: bool = False) -> str:
    """The name for a new run. Call it in the run's transaction, before the work starts."""
    taken = {run for (run,) in session.rows("SELECT run FROM sq.stored_runs", "name the run")}
    if name is None:
        numbered = (run.removeprefix(f"{source}-") for run in taken if run.startswith(f"{source}-"))
        last = max((int(number) for number in numbered if number.isdecimal()), default=0)
        return f"{source}-{last + 1}"
    if not name.strip():
        raise SqlsqError("A run's name cannot be empty.")
    if name in taken and not replace:
        raise SqlsqError(f"A run named '{name}' exists. Choose another --name, or add --replace.")
    return name


def add_run(session: Session, record: RunRecord) -> None:
    purpose = "store the run"
    position = session.value("SELECT coalesce(max(position), 0) + 1 FROM sq.stored_runs", purpose)
    row = record.to_dict() | {"position": position}
    row |= {key: json.dumps(row[key], default=str) for key in _JSON_COLUMNS}
    session.insert("sq.stored_runs", [row], purpose)


def set_note(session: Session, name: str, note: str | None) -> None:
    update = "UPDATE sq.stored_runs SET note = $note WHERE run = $run"
    session.execute(update, "store the note", {"run": name, "note": note or None})


def drop_run(session: Session, name: str) -> None:
    for table in _tables_of_runs(session):
        session.execute(
            f"DELETE FROM {table} WHERE run = $run", f"drop the run {name}", {"run": name}
        )


def rename_run(session: Session, old: str, new: str) -> None:
    for table in _tables_of_runs(session):
        rename = f"UPDATE {table} SET run = $new WHERE run = $old"
        session.execute(rename, "name the run", {"old": old, "new": new})


def _tables_of_runs(session: Session) -> list[str]:
    """Every table of the schema sq that has a column `run`."""
    found = session.rows(statement("store/tables_of_runs"), "list the tables of runs")
    return [identifier("sq", table) for (table,) in found]


def insert_rows(session: Session, table: str, run: str, rows: Iterable[dict[str, Any]]) -> None:
    session.insert(f"sq.{table}", [{"run": run} | row for row in rows], "store the run")


def rows_of_run(session: Session, table: str, run: str, order: str) -> list[dict[str, Any]]:
    query = f"FROM sq.{table} WHERE run = $run ORDER BY {order}"
    return session.records(query, f"read the run {run}", {"run": run})
