"""The second pass: the training rows, or a weighted sample of them, as a table in DuckDB."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlglot import exp

from sqlsq.core.errors import SqlsqError
from sqlsq.core.options import holdout_size
from sqlsq.db.statements import statement
from sqlsq.db.trees import column, grouped, named, number, select, sql_of
from sqlsq.dialects.predicates import WORK
from sqlsq.model.attributes import TEXTS, Attribute, Value, work_name
from sqlsq.related.candidates import with_candidates
from sqlsq.rows.draws import MODULUS
from sqlsq.rows.population import Population
from sqlsq.rows.profile import Profile
from sqlsq.rows.splitting import seen_in
from sqlsq.targets.base import Target

MOST_EXACT_ROWS = 2_000_000


def work_type(attribute: Attribute) -> str:
    return "VARCHAR" if attribute.family in TEXTS else attribute.type


@dataclass(frozen=True)
class Sample:
    """A temporary table of distinct rows: the candidates, the target, and three sizes.

    `copies` counts the observations that were drawn. `amount` estimates those that they stand for,
    and `weight` what those weigh. The rest is by stratum.
    """

    table: str
    target: Target
    rates: Mapping[Value, float]  # the chance of a row of weight 1; only of thinned strata
    amounts: Mapping[Value, float]  # sums of `weight`
    observations: Mapping[Value, float]  # sums of `amount`
    rows: int
    distinct_rows: int
    # Amounts and weights are multiples of this power of two, so their sums are exact in any order.
    grain: float
    # The `weight` that is as much evidence as one observed row.
    units: Mapping[Value, float]
    # What counts were multiplied by, to make their mean at least 1.
    weight_scale: float
    aggregates: Sequence[Attribute] = ()  # that were added to it, for a search

    @property
    def is_complete(self) -> bool:
        return not self.rates

    @property
    def classes(self) -> tuple[Value, ...]:
        """The strata, commonest first."""
        present = {*self.amounts, *self.rates}
        return tuple(sorted(present, key=lambda label: (-self.observations.get(label, 0), label)))

    def by_class(self, numbers: Mapping[Value, float]) -> str:
        """SQL for a number that depends on a row's stratum."""
        return sql_of(self.target.by_stratum(WORK, numbers))


def draw_sample(
    population: Population, profile: Profile, size: int | None, name: str, to_search: bool = False
) -> Sample:
    """About `size` rows, shared as equally among the strata as they allow. None takes all."""
    if size is None and profile.distinct_rows > MOST_EXACT_ROWS:
        raise SqlsqError(
            f"An exact learner takes at most {MOST_EXACT_ROWS:,} distinct rows, and"
            f" {population.table.name} has {profile.distinct_rows:,}. Use sq-pruned, or --where."
        )
    engine, target, purpose = population.engine, population.target, "draw the training rows"
    total = profile.observations
    scale = max(1.0, sum(size.observed_rows for size in profile.classes.values()) / total)
    grain = 2.0 ** max(-20, math.ceil(math.log2(total * scale)) - 48)
    rates = _rates(population, profile, size) if size else {}
    drawn, columns = _query(population, target, rates), population.columns
    if to_search and columns.links:
        share = min(1, (size or profile.rows) / profile.rows)
        query, aggregates = with_candidates(engine, population.table, drawn, columns, share)
    else:
        query, aggregates = engine.render(drawn), []
    least = target.by_stratum(WORK, {label: 1 / rate for label, rate in rates.items()})
    create = statement(
        "rows/create_sample",
        sample=name,
        rows=engine.local_query(query, purpose),
        cells=", ".join(map(work_name, [*_sampled_columns(population), *aggregates])),
        least=f"{sql_of(least)} / {sql_of(target.importance(WORK))}",
        scale=f"{scale:.17e}",
        grain=f"{grain:.17e}",
    )
    engine.session.execute(create, purpose)
    sums = "sum(weight), sum(amount), sum(copies), count(*)"
    sizes = engine.session.rows(
        f"SELECT {sql_of(target.stratum(WORK))}, {sums} FROM {name} GROUP BY 1", purpose
    )
    if not sizes:
        raise SqlsqError("No training row is left to learn from. Raise --sample, or hold out less.")
    labels, weights, amounts, copies, distinct = zip(*sizes, strict=True)
    weighed, observed = (dict(zip(labels, each, strict=True)) for each in (weights, amounts))
    units = {
        label: max(size.unit, scale / rates[label] if label in rates else 0)
        for label, size in profile.classes.items()
    }
    rows = sum(copies), sum(distinct)
    return Sample(name, target, rates, weighed, observed, *rows, grain, units, scale, aggregates)


def _sampled_columns(population: Population) -> list[Attribute]:
    """With the group, so that a learner can hold whole groups back, and what it may derive from."""
    columns = population.columns
    keys = (each for each in columns.used if any(each.name == k.own.name for k in columns.links))
    helpers = filter(None, [columns.group, columns.moment])
    wanted = (*keys, *helpers, *columns.attributes, columns.target, *columns.dates)
    return list({attribute.name: attribute for attribute in wanted}.values())


def _rates(population: Population, profile: Profile, size: int) -> dict[Value, float]:
    """Classes smaller than their share are taken whole, and the others share what is left."""
    held = holdout_size(population.options.holdout or 0)
    kept = 1 - float(held if held < 1 else held / seen_in(population, profile))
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


def _query(population: Population, target: Target, rates: Mapping[Value, float]) -> exp.Select:
    """A row's chance to be drawn is its weight times its importance times its stratum's rate."""
    predicates, attributes = population.engine.predicates, _sampled_columns(population)
    cells = {work_name(attribute): predicates.cell(attribute) for attribute in attributes}
    cells |= {"row_weight": population.weight(), "times": population.observations()}
    cells["seen"] = population.seen()
    tests = [population.in_part("train"), exp.GT(this=population.weight(), expression=number(0))]
    if rates:
        own = exp.cast(population.weight("DOUBLE"), "DOUBLE", copy=False)
        weight = exp.Mul(this=own, expression=target.importance(predicates))
        chance = exp.Mul(this=target.by_stratum(predicates, rates), expression=weight)
        limit = exp.Mul(
            this=exp.Coalesce(this=chance, expressions=[number(1)]), expression=number(MODULUS)
        )
        tests.append(exp.LT(this=population.draw("sample"), expression=limit))
    rows = population.select(map(named, cells.values(), cells), tests, drawing=bool(rates))
    copies = named(exp.Count(this=exp.Star()), "copies")
    return grouped(select([*map(column, cells), copies], rows), len(cells))
