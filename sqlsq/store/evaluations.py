"""Stores how a model did, and reads it back."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import astuple
from typing import Any

from sqlsq.db.session import Session
from sqlsq.model.attributes import spell
from sqlsq.model.evaluation import AnyEvaluation, Evaluation, NumberEvaluation, RuleScore
from sqlsq.model.gains import Band, Gains
from sqlsq.model.rules import Model
from sqlsq.store.runs import insert_rows, rows_of_run

_TABLES = ("stored_evaluations", "stored_confusion", "stored_rule_evaluations", "stored_gains")
_OF_A_NUMBER = ("rows", "r2", "mae", "rmse", "baseline_mae", "baseline_rmse")
# In the order of the fields of RuleScore.
_OF_A_RULE = ("rule", "covered", "correct", "observations", "events", "weighted_precision", "mean")
_PARTS = "list_position(['train', 'holdout', 'test'], part) ASC, source ASC"


def store_evaluations(session: Session, run: str, evaluations: Sequence[AnyEvaluation]) -> None:
    rows: dict[str, list[dict[str, Any]]] = {table: [] for table in _TABLES}
    for each in evaluations:
        key = {"source": each.source, "part": each.part}
        for table, records in _records(each).items():
            rows[table] += (key | record for record in records)
    for table, records in rows.items():
        insert_rows(session, table, run, records)


def _records(evaluation: AnyEvaluation) -> dict[str, list[dict[str, Any]]]:
    own: dict[str, Any] = {"is_seen": evaluation.is_seen}
    scores = [dict(zip(_OF_A_RULE, astuple(score), strict=True)) for score in evaluation.rules]
    cells = []
    if isinstance(evaluation, NumberEvaluation):
        own |= {name: getattr(evaluation, name) for name in _OF_A_NUMBER}
        scores, bands = [score | {"correct": None} for score in scores], evaluation.bands
    else:
        bands = evaluation.gains.bands if evaluation.gains else ()
        cells = [
            {
                "actual": cell[0],
                "predicted": cell[1],
                "rows": rows,
                "observations": (evaluation.observations or {}).get(cell),
                "weight": (evaluation.weights or {}).get(cell),
            }
            for cell, rows in evaluation.confusion.items()
        ]
    gains = [{"score": band.score, "rows": band.rows, "total": band.total} for band in bands]
    return dict(zip(_TABLES, ([own], cells, scores, gains), strict=True))


def forget_evaluation(session: Session, run: str, evaluation: AnyEvaluation) -> None:
    key = {"run": run, "source": evaluation.source, "part": evaluation.part}
    for table in _TABLES:
        forget = f"DELETE FROM sq.{table} WHERE run = $run AND source = $source AND part = $part"
        session.execute(forget, "replace an evaluation", key)


def load_evaluations(session: Session, run: str, model: Model) -> list[AnyEvaluation]:
    """Training rows first, then the holdout, then each tested source."""

    def by_part(table: str, order: str) -> dict[tuple[str, str], list[dict[str, Any]]]:
        found = defaultdict(list)
        for row in rows_of_run(session, table, run, order):
            found[row["source"], row["part"]].append(row)
        return found

    cells = by_part("stored_confusion", "actual ASC, predicted ASC NULLS FIRST")
    scores, gains = (
        by_part("stored_rule_evaluations", "rule ASC"),
        by_part("stored_gains", "score DESC"),
    )
    evaluations: list[AnyEvaluation] = []
    for row in rows_of_run(session, "stored_evaluations", run, _PARTS):
        key = row["source"], row["part"]
        rules = tuple(
            RuleScore(*((s | {"correct": s["correct"] or 0})[name] for name in _OF_A_RULE))
            for s in scores[key]
        )
        bands = tuple(Band(band["score"], band["rows"], band["total"]) for band in gains[key])
        if model.is_number:
            figures = {name: row[name] for name in _OF_A_NUMBER}
            evaluations.append(
                NumberEvaluation(*key, **figures, rules=rules, bands=bands, is_seen=row["is_seen"])
            )
            continue
        known = tuple(map(spell, model.classes))
        evaluations.append(
            Evaluation(
                *key,
                _cells(cells[key], "rows") or {},
                rules,
                known,
                is_seen=row["is_seen"],
                event=None if model.event is None else known[model.event],
                gains=Gains(bands) if bands else None,
                observations=_cells(cells[key], "observations"),
                weights=_cells(cells[key], "weight"),
            )
        )
    return evaluations


def _cells(rows: Sequence[dict[str, Any]], name: str) -> dict[tuple[str, str | None], Any] | None:
    return {(r["actual"], r["predicted"]): r[name] for r in rows if r[name] is not None} or None
