"""The stored runs as a notebook of experiments: their scores, options and notes."""

from dataclasses import dataclass
from typing import Any

from sqlsq.core.presentation import Figure, percent
from sqlsq.db.session import Session
from sqlsq.db.statements import statement
from sqlsq.runs.base import run_class
from sqlsq.store.runs import RunRecord, all_runs, find_run, set_note


@dataclass(frozen=True, kw_only=True)
class ListedRun(RunRecord):
    """`score` is on rows that it did not learn from, by `measure`: auc, r2, accuracy or hit_rate.

    `options` are those of its parameters that differ from the defaults.
    """

    rules: int | None
    conditions: int | None
    measure: str | None
    score: float | None
    options: dict[str, Any]

    @property
    def score_text(self) -> Figure:
        if self.measure in ("auc", "r2"):
            return Figure(f"{'AUC' if self.measure == 'auc' else 'R²'} {self.score:.3f}")
        noun = {"accuracy": "right ", "hit_rate": "hits "}.get(self.measure or "", "")
        return Figure(noun + percent(self.score))


def runs(session: Session) -> list[ListedRun]:
    """Every run's record, oldest first."""
    records = all_runs(session)
    if not records:
        return []
    found = session.records(statement("store/listed_runs"), "list the runs")
    figures = {row["run"]: row for row in found}
    return [
        ListedRun(
            **vars(record) | figures[record.run],
            options=run_class(record.kind)(session, record).given_options,
        )
        for record in records
    ]


def note(session: Session, run: str, text: str | None) -> None:
    """Sets a run's note. An empty one removes it."""
    name = find_run(session, run).run
    with session.writing():
        set_note(session, name, text)
