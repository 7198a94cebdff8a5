"""How much each column matters: the score that is lost when its conditions tell nothing.

They are then answered by another row's cell. To strike them out instead would make a rule swallow
the rows of all later ones, and a minor column look large.
"""

import math
from itertools import accumulate, count
from typing import Any

from sqlsq.applying.flat_votes import FlatVotes
from sqlsq.applying.stored_votes import verdicts_query
from sqlsq.db.session import Session
from sqlsq.db.statements import constant, listed, statement
from sqlsq.db.trees import sql_of
from sqlsq.model.rules import Model
from sqlsq.training.sampling import WORK, Sample, work_name

ROWS_TO_SCORE = 4000
# A larger model is scored on fewer rows, as each column takes a pass through all its conditions.
_FEWEST_ROWS, _CONDITIONS_TO_TEST = 400, 2_000_000
# With more, as for a rule on a thousand columns, even the fewest rows would take longer than
# learning.
_MOST_TESTS_OF_A_ROW = 500_000
_DONORS_A_ROW = 4
_PLACES = 6


def importance_details(session: Session, run: str, model: Model, sample: Sample) -> dict[str, Any]:
    """What a run stores under `importance`, in one statement. Its votes must be stored already."""
    if not 0 < len(model.attributes) * model.condition_count <= _MOST_TESTS_OF_A_ROW:
        return {}
    session.events.progress("Weighing the columns")
    score, query = _scored(run, model, sample)
    scores: dict[int, Any] = dict(session.repeated(query, "weigh the columns"))
    if scores[0] is None:
        return {}
    lost = [
        {"attribute": attribute.name, "lost": round(scores[0] - scores[variant], _PLACES)}
        for variant, attribute in enumerate(model.attributes, start=1)
    ]
    return {"importance": {"score": score, "columns": sorted(lost, key=lambda own: -own["lost"])}}


def _scored(run: str, model: Model, sample: Sample) -> tuple[str, str]:
    """The score's name, and a query for its value in each variant."""
    rows, votes = _mixed_rows(model, sample), FlatVotes(model, WORK)
    if model.is_number:
        standardised = sample.target.population.standardised
        actual = sql_of(standardised(WORK.cell(model.target)))
        guess = sql_of(standardised(votes.prediction()))
        return "r2", statement("training/r2_by_variant", rows=rows, actual=actual, guess=guess)
    actual = sql_of(WORK.position_of(model.target, model.classes))
    if model.resolution.one_rule_decides:
        labels = listed(rule.winning_label for rule in model.rules)
        risks = listed((model.chance(rule, model.event or 0) for rule in model.rules), "DOUBLE")
        judged = (
            f"SELECT *, {labels}[rule] AS label, {risks}[rule] AS risk FROM (SELECT variant,"
            f" {actual} AS actual, {sql_of(votes.deciding_rule())} AS rule, share FROM ({rows}))"
        )
    else:
        judged = statement(
            "training/judged_rows",
            rows=rows,
            actual=actual,
            fired=sql_of(votes.fired_rules()),
            verdicts=verdicts_query(run, model, "SELECT DISTINCT fired FROM matched"),
            event=model.event or 0,
        )
    if model.event is None:
        right = "sum(CASE WHEN label = actual THEN share ELSE 0 END)"
        return "accuracy", f"SELECT variant, {right} / sum(share) FROM ({judged}) GROUP BY variant"
    risk = f"coalesce(risk, {1 / len(model.classes)}) AS risk"
    ranked = f"SELECT variant, share, {risk}, actual = {model.event} AS is_event FROM ({judged})"
    return "auc", statement("training/auc_by_variant", rows=ranked)


def _mixed_rows(model: Model, sample: Sample) -> str:
    cells, target = [*map(work_name, model.attributes)], work_name(model.target)
    affordable = _CONDITIONS_TO_TEST // (len(cells) * model.condition_count)
    rows = max(_FEWEST_ROWS, min(ROWS_TO_SCORE, affordable, _DONORS_A_ROW * sample.rows))
    mixed = [
        f"CASE WHEN variant = {variant} THEN donor.{cell} ELSE own.{cell} END AS {cell}"
        for variant, cell in enumerate(cells, start=1)
    ]
    strata = sorted(sample.amounts)
    *before, of_all = accumulate(map(sample.amounts.__getitem__, strata), initial=0.0)
    # Steps of the golden ratio spread any stretch of rows evenly over all donors.
    stride = next(step for step in count(round(rows * 0.618)) if math.gcd(step, rows) == 1)
    return statement(
        "training/mixed_rows",
        of_stratum=sample.by_class(sample.amounts),
        before=sample.by_class(dict(zip(strata, before, strict=True))),
        of_all=constant(of_all),
        stride=stride,
        sample=sample.table,
        cells=", ".join([*cells, target]),
        stratum=sample.by_class({label: at for at, label in enumerate(strata)}),
        draws=1 + rows // len(sample.amounts),
        donors=rows,
        variants=1 + len(cells),
        mixed=", ".join([*mixed, f"own.{target}"]),
    )
