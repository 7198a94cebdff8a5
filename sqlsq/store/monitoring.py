"""What `monitor` found, as rows of sq.stored_monitoring."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from datetime import UTC, datetime

from sqlsq.db.session import Session
from sqlsq.db.statements import statement
from sqlsq.store.runs import insert_rows


@dataclass(frozen=True)
class Check:
    """A row of sq.monitoring. `subject` is a column's name, or for a `rule` such as "rule 2"."""

    source: str
    period: str | None
    subject: str
    rule: int | None
    measure: str
    expected: float | None
    observed: float
    rows: float  # those behind `observed`
    alarm: bool


def store_checks(session: Session, run: str, by: str | None, checks: Sequence[Check]) -> None:
    """They are of one source. Its other periods stay, so that a history builds up."""
    periods = sorted({check.period for check in checks if check.period is not None})
    key = {"run": run, "source": checks[0].source, "by": by, "periods": periods}
    place = {"run": run, "source": checks[0].source}
    first = session.value(statement("store/place_of_checks"), "place the checks", place)
    session.execute(statement("store/forget_checks"), "replace the checks", key)
    common = {"period_sql": by, "checked_at": datetime.now(UTC).replace(tzinfo=None)}
    rows = (vars(check) | common | {"position": at} for at, check in enumerate(checks, first))
    insert_rows(session, "stored_monitoring", run, rows)


def load_checks(session: Session, run: str) -> list[tuple[Check, datetime]]:
    """Each with when it was made, in UTC. Sources are in the order of their first checks."""
    rows = session.records(statement("store/checks"), "read the checks", {"run": run})
    return [(Check(*(row[each.name] for each in fields(Check))), row["checked_at"]) for row in rows]
