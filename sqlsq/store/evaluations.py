"""Stores how a model did, and reads it back."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from sqlsq.db.session import Session
from sqlsq.model.rules import Model
from sqlsq.store.runs import insert_rows, rows_of_run
from sqlsq.targets import target_of
from sqlsq.targets.figures import Estimate, Evaluation, StoredEvaluation

# In the order of the fields of a StoredEvaluation, each with the order of its rows.
_TABLES = {
    "stored_evaluations": "list_position(['train', 'holdout', 'test'], part) ASC, source ASC",
    "stored_rule_evaluations": "rule ASC",
    "stored_gains": "score DESC",
    "stored_confusion": "actual ASC, predicted ASC NULLS FIRST",
    "stored_bands": "position ASC",
}


def store_evaluations(session: Session, run: str, evaluations: Sequence[Evaluation]) -> None:
    rows: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for each in evaluations:
        own, *others = each.stored()
        for table, records in zip(_TABLES, ([own], *others), strict=True):
            rows[table] += [{"source": each.source, "part": each.part} | row for row in records]
    for table, records in rows.items():
        insert_rows(session, table, run, records)


def forget_evaluation(session: Session, run: str, evaluation: Evaluation) -> None:
    key = {"run": run, "source": evaluation.source, "part": evaluation.part}
    for table in (*_TABLES, "stored_segments"):
        forget = f"DELETE FROM sq.{table} WHERE run = $run AND source = $source AND part = $part"
        session.execute(forget, "replace an evaluation", key)


def load_evaluations(session: Session, run: str, model: Model) -> list[Evaluation]:
    """Training rows first, then the holdout, then each tested source."""

    def by_part(table: str) -> dict[tuple[str, str], list[dict[str, Any]]]:
        found = defaultdict(list)
        for row in rows_of_run(session, table, run, _TABLES[table]):
            found[row["source"], row["part"]].append(row)
        return found

    (evaluations, *others), target = map(by_part, _TABLES), target_of(model)
    return [
        target.restored(StoredEvaluation(own, *(rows[key] for rows in others)))
        for key, [own] in evaluations.items()
    ]


class StoredSegment(NamedTuple):
    source: str
    by: str
    segment: str | None
    rows: int
    estimates: Mapping[str, Estimate]


def store_segments(session: Session, run: str, by: str, whole: Evaluation) -> None:
    records = (
        own.stored().own
        | {"source": whole.source, "by": by, "segment": name, "position": at}
        | dict(zip(("actual", "predicted"), own.means, strict=True))
        | {"estimates": json.dumps(own.estimates())}
        for at, (name, own) in enumerate(whole.segments.items())
    )
    insert_rows(session, "stored_segments", run, records)


def load_segments(session: Session, run: str) -> list[StoredSegment]:
    return [
        StoredSegment(
            row["source"],
            row["by"],
            row["segment"],
            row["rows"],
            {name: Estimate(*each) for name, each in json.loads(row["estimates"]).items()},
        )
        for row in rows_of_run(session, "stored_segments", run, "source ASC, position ASC")
    ]
