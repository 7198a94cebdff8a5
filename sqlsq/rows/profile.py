"""The first pass over a source: its strata, their sizes and its fingerprint."""

import hashlib
import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from decimal import Decimal

from sqlglot import exp

from sqlsq.core.errors import SqlsqError
from sqlsq.db.session import Row
from sqlsq.db.trees import case, column, grouped, named, number, select
from sqlsq.model.attributes import WEIGHTS, Value, spell
from sqlsq.rows.draws import remainder
from sqlsq.rows.population import Population
from sqlsq.targets.classes import MOST_CLASSES
from sqlsq.targets.tallies import FIXED_POINT

# Rows are counted in buckets by their hash. Equal rows share one, and so show as an uneven spread.
_BUCKETS = 4096
_DEVIATIONS = 5


@dataclass(frozen=True)
class StratumSize:
    rows: int
    distinct_rows: int  # `rows`, unless they were counted
    observations: Decimal
    observed_rows: int  # those that stand for any
    weight: Decimal
    squared_weight: Decimal  # of each observation
    crowding: float  # the sum of the squares of the buckets' rows

    @property
    def has_equal_rows(self) -> bool:
        """Whether so many rows are equal that they could bend a sample drawn by content."""
        pairs = (self.crowding - self.rows) / 2
        by_chance = self.rows * (self.rows - 1) / 2 / _BUCKETS
        return pairs > by_chance + _DEVIATIONS * (math.sqrt(by_chance) + 1)

    @property
    def unit(self) -> float:
        """The weight that is as much evidence as one observation."""
        return (
            float(self.squared_weight / self.weight) if self.weight and self.squared_weight else 1.0
        )


@dataclass
class Profile:
    """`classes` leaves out the rows of --holdout-where. Any other holdout is still in."""

    fingerprint: str
    checksum: int  # of the labelled rows
    classes: dict[Value, StratumSize] = field(default_factory=dict)
    held_rows: int = 0
    unlabelled_rows: int = 0

    @property
    def rows(self) -> int:
        return sum(size.rows for size in self.classes.values())

    @property
    def observations(self) -> float:
        return float(sum(size.observations for size in self.classes.values()))

    @property
    def distinct_rows(self) -> int:
        return sum(size.distinct_rows for size in self.classes.values())

    @property
    def has_equal_rows(self) -> bool:
        return any(size.has_equal_rows for size in self.classes.values())


def profile_of(population: Population, distinct: bool = True) -> Profile:
    """Call it before the population is split. Counting `distinct` rows is the slow part."""
    groups = population.engine.rows(_query(population, distinct), f"read {population.table.name}")
    checksum = sum(int(total) for label, _, _, total, *_ in groups if label is not None)
    profile = Profile(_fingerprint(groups), checksum)
    for (
        label,
        held,
        rows,
        _,
        different,
        observations,
        observed,
        weight,
        squares,
        crowding,
    ) in groups:
        if label is None:
            profile.unlabelled_rows += int(rows)
        elif held:
            profile.held_rows += int(rows)
        else:
            profile.classes[label] = StratumSize(
                int(rows),
                int(different),
                Decimal(observations),
                int(observed),
                Decimal(weight),
                Decimal(squares),
                crowding,
            )
    return profile


def _query(population: Population, distinct: bool) -> exp.Expr:
    cells = {
        "label": population.target.stratum(population.engine.predicates),
        "held": population.held(),
        "hash": population.row_hash(),
    }
    sums: dict[str, exp.Expr] = {
        "rows": exp.Count(this=exp.Star()),
        "checksum": exp.Sum(this=remainder(column("hash"))),
    }
    if distinct:
        sums["distinct"] = exp.Count(this=exp.Distinct(expressions=[column("hash")]))
    if population.is_weighted:
        # The weights of rows without a target were not checked.
        cells["times"] = case([(population.is_labelled(), population.observations())])
        cells["weight"] = case([(population.is_labelled(), population.weight())])
        cells["seen"] = exp.cast(population.seen(), "DOUBLE", copy=False)
        times = exp.Nullif(this=column("times"), expression=number(0))
        sums["observations"] = exp.Sum(this=column("times"))
        sums["observed"] = exp.Count(this=times)
        sums["total"] = sums["squares"] = exp.Sum(this=column("weight"))
        if population.columns.weight or population.columns.survey_weight:
            cells["factor"] = case([(population.is_labelled(), population.weight("DOUBLE"))])
            weight = column("factor")
            square = exp.Div(
                this=exp.Mul(this=weight, expression=weight.copy()),
                expression=exp.Nullif(this=column("seen"), expression=number(0)),
                typed=True,
            )
            sums["squares"] = exp.Sum(this=exp.cast(square, FIXED_POINT, copy=False))
    rows = population.select(map(named, cells.values(), cells), labelled=False)
    bucket = named(exp.Mod(this=column("hash"), expression=number(_BUCKETS)), "bucket")
    keys = [column("label"), column("held"), bucket]
    buckets = grouped(
        select([*keys, *(named(sum_.copy(), name) for name, sum_ in sums.items())], rows), len(keys)
    )
    wanted = ("rows", "checksum", "distinct", "observations", "observed", "total", "squares")
    totals = [
        exp.Coalesce(
            this=exp.Sum(this=column(name if name in sums else "rows")), expressions=[number(0)]
        )
        for name in wanted
    ]
    size = exp.cast(column("rows"), "DOUBLE", copy=False)
    crowding = exp.Sum(this=exp.Mul(this=size, expression=size.copy()))
    query = select([column("label"), column("held"), *totals, crowding], buckets)
    return grouped(query, 2).limit(2 * MOST_CLASSES + 3, copy=False)


def _fingerprint(groups: Iterable[Row]) -> str:
    """Sums of row hashes do not depend on the order of the rows."""
    sums = sorted(
        (spell(label), held, int(rows), int(total)) for label, held, rows, total, *_ in groups
    )
    return hashlib.sha256(repr(sums).encode()).hexdigest()[:16]


def check_learnable(population: Population, profile: Profile) -> None:
    source, options, rows = population.table.name, population.options, profile.rows
    target = population.target
    target.check(len(profile.classes), max(rows, round(profile.observations)))
    if not rows and profile.held_rows:
        raise SqlsqError("--holdout-where holds out every row, which leaves none to learn from.")
    if not rows and profile.unlabelled_rows:
        raise SqlsqError(
            f"No row of {source} has a {target.noun}: '{target.attribute.name}' is always missing."
        )
    if not rows:
        raise SqlsqError(f"{source} has no rows{' that pass --where' if options.where else ''}.")
    if options.holdout_where is not None and not profile.held_rows:
        raise SqlsqError(f"--holdout-where selects no row that has a {target.noun}.")
    if not any(size.weight for size in profile.classes.values()):
        is_counted = population.columns.helpers.keys() & WEIGHTS == {"count"}
        raise SqlsqError(f"Every row's {'count' if is_counted else 'weight'} is zero.")
