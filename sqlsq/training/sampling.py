"""The second pass: the training rows, or a weighted sample of them, as a table in DuckDB."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from sqlglot import exp

from sqlsq.core.errors import SqlsqError
from sqlsq.db.statements import statement
from sqlsq.db.trees import case, column, grouped, named, number, select, sql_of
from sqlsq.dialects.predicates import Predicates
from sqlsq.model.attributes import TEXTS, Attribute, Value
from sqlsq.model.conditions import Condition, Operator
from sqlsq.rows.draws import MODULUS
from sqlsq.rows.population import Population
from sqlsq.training.profile import Profile

MOST_EXACT_ROWS = 2_000_000


def work_name(attribute: Attribute) -> str:
    """The attribute's column in the sample, where no name of the user's can clash with ours."""
    return f"a{attribute.position}"


# Spells conditions over the sample and the work table.
WORK = Predicates(column_of=lambda attribute: exp.column(work_name(attribute)), clean=True)


def work_type(attribute: Attribute) -> str:
    return "VARCHAR" if attribute.family in TEXTS else attribute.type


@dataclass(frozen=True)
class Sample:
    """A temporary table of distinct rows: the candidates, the target, `copies` and `amount`.

    `amount` estimates the weight of the training rows that a row stands for. The rest is by class.
    """

    table: str
    target: Attribute
    rates: Mapping[Value, float]  # the chance of a row of weight 1; only of thinned classes
    amounts: Mapping[Value, float]
    rows: int
    distinct_rows: int
    # Amounts are multiples of this power of two, so their sums are exact in any order.
    grain: float
    # What row weights were multiplied by, to make their mean at least 1.
    weight_scale: float

    @property
    def is_complete(self) -> bool:
        return not self.rates

    def by_class(self, numbers: Mapping[Value, float]) -> str:
        """SQL for a number that depends on a row's class."""
        return sql_of(_by_class(WORK, self.target, numbers))


def draw_sample(population: Population, profile: Profile, size: int | None, name: str) -> Sample:
    """About `size` rows, shared as equally among the classes as they allow. None takes all."""
    if size is None and profile.distinct_rows > MOST_EXACT_ROWS:
        raise SqlsqError(
            f"An exact learner takes at most {MOST_EXACT_ROWS:,} distinct rows, and"
            f" {population.table.name} has {profile.distinct_rows:,}. Use sq-pruned, or --where."
        )
    engine, target, purpose = population.engine, population.columns.target, "draw the training rows"
    total = float(sum(size.weight for size in profile.classes.values()))
    scale = max(1.0, sum(size.weighted_rows for size in profile.classes.values()) / total)
    grain = 2.0 ** max(-20, math.ceil(math.log2(total * scale)) - 48)
    rates = _rates(population, profile, size) if size else {}
    query = engine.render(_query(population, rates))
    engine.session.execute(
        statement(
            "training/create_sample",
            sample=name,
            rows=engine.local_query(query, purpose),
            cells="".join(f"{work_name(a)}, " for a in population.columns.candidates),
            unit=sql_of(
                _by_class(WORK, target, {label: 1 / rate for label, rate in rates.items()})
            ),
            target=work_name(target),
            scale=f"{scale:.17e}",
            grain=f"{grain:.17e}",
        ),
        purpose,
    )
    count = (
        f"SELECT {work_name(target)}, sum(amount), sum(copies), count(*) FROM {name} GROUP BY ALL"
    )
    sizes = engine.session.rows(count, purpose)
    if not sizes:
        raise SqlsqError("No training row is left to learn from. Raise --sample, or hold out less.")
    amounts = {label: amount for label, amount, _, _ in sizes}
    rows, distinct_rows = (sum(size[at] for size in sizes) for at in (2, 3))
    return Sample(name, target, rates, amounts, rows, distinct_rows, grain, scale)


def _rates(population: Population, profile: Profile, size: int) -> dict[Value, float]:
    """Classes smaller than their share are taken whole, and the others share what is left."""
    kept = 1 - float(population.options.holdout_share or 0)
    if profile.rows * kept <= size or profile.distinct_rows <= size:
        return {}
    rates, left = {}, float(size)
    by_size = sorted(profile.classes.items(), key=lambda entry: (entry[1].rows, entry[0]))
    for taken, (label, class_size) in enumerate(by_size):
        share = left / (len(by_size) - taken)
        if class_size.rows * kept > share and class_size.weight:
            rates[label] = share / (float(class_size.weight) * kept)
        left -= min(share, class_size.rows * kept)
    return rates


def _by_class(
    predicates: Predicates, target: Attribute, numbers: Mapping[Value, float]
) -> exp.Expr:
    """NULL for a class that has no number."""
    return case(
        (predicates.condition(Condition(target, Operator.EQUAL, label)), number(f"{value:.17e}"))
        for label, value in numbers.items()
    )


def _query(population: Population, rates: Mapping[Value, float]) -> exp.Expr:
    """A row of weight w is drawn with the chance w * rate. It stands for 1 / rate or more."""
    columns, predicates = population.columns, population.engine.predicates
    attributes = [*columns.candidates, columns.target]
    cells = [named(predicates.cell(attribute), work_name(attribute)) for attribute in attributes]
    tests = [population.in_part("train"), exp.GT(this=population.weight(), expression=number(0))]
    if rates:
        weight = exp.cast(population.weight(), "DOUBLE", copy=False)
        chance = exp.Mul(this=_by_class(predicates, columns.target, rates), expression=weight)
        limit = exp.Mul(
            this=exp.Coalesce(this=chance, expressions=[number(1)]), expression=number(MODULUS)
        )
        tests.append(exp.LT(this=population.draw("sample"), expression=limit))
    rows = population.select(
        [*cells, named(population.weight(), "weight")], tests, drawing=bool(rates)
    )
    keys = [column(name) for name in (*map(work_name, attributes), "weight")]
    return grouped(select([*keys, named(exp.Count(this=exp.Star()), "copies")], rows), len(keys))
