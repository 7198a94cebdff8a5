"""Dropping a stored run, and repeating one."""

from dataclasses import dataclass
from typing import Any

from sqlsq.db.session import Session
from sqlsq.engines.sources import Source
from sqlsq.runs.base import open_run
from sqlsq.store.runs import drop_run, find_run
from sqlsq.version import __version__


@dataclass(frozen=True)
class Reproduction:
    """True if both the data and the rules are the same. `changes` names what else differs."""

    run: str
    source: str
    same_data: bool
    same_rules: bool
    changes: list[str]

    def __bool__(self) -> bool:
        return self.same_data and self.same_rules

    def __str__(self) -> str:
        if self:
            return f"Reproduced {self.run}: the same data gave the same rules."
        changes = f" Also changed: {'; '.join(self.changes)}." if self.changes else ""
        if self.same_data:
            return f"The rules differ from those stored in {self.run}, on the same data.{changes}"
        rules = "The rules still come out the same" if self.same_rules else "The rules differ too"
        return f"The data in {self.source} has changed since {self.run} was made. {rules}.{changes}"


def drop(session: Session, name: str) -> None:
    """Removes a run and all that is stored about it. Its source stays."""
    find_run(session, name)
    with session.writing():
        drop_run(session, name)


def reproduce(
    session: Session, name: str | None = None, *, source: Source = None, engine: Any = None
) -> Reproduction:
    """Runs it again with its own columns, split, sample and arguments, and stores nothing.

    `source` is needed where the run's own is gone, as a data frame is.
    """
    run = open_run(session, name)
    session.events.progress(f"Repeating {run.name}")
    # The notes were shown when the run was made.
    with session.events.collecting([]):
        record, again = run.record, run.repeat(source, engine)
    versions = [(f"sqlsq {record.version}", f"sqlsq {__version__}"), (record.engine, again.engine)]
    return Reproduction(
        run.name,
        record.source,
        same_data=again.fingerprint == record.fingerprint,
        same_rules=again.same_rules,
        changes=[f"{then} is now {now}" for then, now in versions if then != now],
    )
