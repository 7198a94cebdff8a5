"""How much each column matters: the score that is lost when its conditions tell nothing.

They are then answered by another row's cell. To strike them out instead would make a rule swallow
the rows of all later ones, and a minor column look large.
"""

import math
from dataclasses import replace
from itertools import accumulate, count
from typing import Any

from sqlsq.applying.evaluating import evaluations_of
from sqlsq.applying.tallying import Tallying
from sqlsq.db.catalog import describe_table
from sqlsq.db.statements import double, statement
from sqlsq.db.trees import column
from sqlsq.engines.local import LocalEngine
from sqlsq.model.attributes import Attribute, Columns, work_name
from sqlsq.model.rules import Model
from sqlsq.rows.options import DataOptions
from sqlsq.rows.population import Population
from sqlsq.rows.sampling import Sample, work_type
from sqlsq.targets.figures import Part

ROWS_TO_SCORE = 4000
# A larger model is scored on fewer rows, as each column takes a pass through all its conditions.
_FEWEST_ROWS, _CONDITIONS_TO_TEST = 400, 2_000_000
# With more, as for a rule on a thousand columns, even the fewest rows would take longer than
# learning.
_MOST_TESTS_OF_A_ROW = 500_000
_DONORS_A_ROW = 4
_PLACES = 6


def importance_details(population: Population, model: Model, sample: Sample) -> dict[str, Any]:
    """What a run stores under `importance`."""
    if not 0 < len(model.attributes) * model.condition_count <= _MOST_TESTS_OF_A_ROW:
        return {}
    engine = LocalEngine(population.engine.scratch)
    engine.session.events.progress("Weighing the columns")
    mixed = engine.scratch.create("mixed", _mixed_rows(model, sample), "mix the rows")
    table = describe_table(engine.session, "mixed rows", ("temp", "main", mixed.name))

    def in_it(attribute: Attribute) -> Attribute:
        return replace(
            attribute, name=work_name(attribute), type=work_type(attribute), derivation=None
        )

    target = replace(population.target, attribute=in_it(model.target))
    columns = Columns(target.attribute, (), count=Attribute("share", "BIGINT"))
    rows = Population(engine, table, columns, target, DataOptions())
    variants: dict[int, Part] = dict.fromkeys(range(1 + len(model.attributes)), "train")
    whole, *others = evaluations_of(
        Tallying(rows, parts=column("variant")),
        replace(model.over(in_it), has_bands=False),
        variants,
    )
    measure, score = whole.score
    if score is None:
        return {}
    lost = [
        {"attribute": attribute.name, "lost": round(score - (other.score[1] or 0), _PLACES)}
        for attribute, other in zip(model.attributes, others, strict=True)
    ]
    return {"importance": {"score": measure, "columns": sorted(lost, key=lambda own: -own["lost"])}}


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
        of_all=double(of_all),
        stride=stride,
        sample=sample.table,
        cells=", ".join([*cells, target]),
        stratum=sample.by_class({label: at for at, label in enumerate(strata)}),
        draws=1 + rows // len(sample.amounts),
        donors=rows,
        variants=1 + len(cells),
        mixed=", ".join([*mixed, f"own.{target}"]),
    )
