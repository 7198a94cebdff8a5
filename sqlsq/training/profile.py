"""The first pass over a source: its classes, its fingerprint, and from them the split."""

import hashlib
import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from decimal import Decimal

from sqlglot import exp

from sqlsq.core.errors import SqlsqError
from sqlsq.db import trees
from sqlsq.db.session import Row
from sqlsq.db.trees import both, case, column, grouped, named, number, select
from sqlsq.model.attributes import Value, spell
from sqlsq.rows.draws import MODULUS, Draw, remainder
from sqlsq.rows.population import Population, Split
from sqlsq.training.target import MOST_CLASSES, target_of

MOST_ROWS_RANKED = 100_000
LARGEST_WEIGHT = 10**15
# Rows are counted in buckets by their hash. Equal rows share one, and so show as an uneven spread.
_BUCKETS = 4096
_DEVIATIONS = 5


@dataclass(frozen=True)
class ClassSize:
    rows: int
    distinct_rows: int  # `rows`, unless they were counted
    weight: Decimal
    weighted_rows: int  # those whose weight is not 0
    crowding: float  # the sum of the squares of the buckets' rows

    @property
    def has_copies(self) -> bool:
        """Whether so many rows are equal that they could bend a sample drawn by content."""
        pairs = (self.crowding - self.rows) / 2
        by_chance = self.rows * (self.rows - 1) / 2 / _BUCKETS
        return pairs > by_chance + _DEVIATIONS * (math.sqrt(by_chance) + 1)


@dataclass
class Profile:
    """`classes` leaves out the rows of --holdout-where. A random holdout is still in."""

    fingerprint: str
    classes: dict[Value, ClassSize] = field(default_factory=dict)
    held_rows: int = 0
    unlabelled_rows: int = 0

    @property
    def rows(self) -> int:
        return sum(size.rows for size in self.classes.values())

    @property
    def distinct_rows(self) -> int:
        return sum(size.distinct_rows for size in self.classes.values())

    @property
    def has_copies(self) -> bool:
        return any(size.has_copies for size in self.classes.values())


def profile_of(population: Population, distinct: bool = True) -> Profile:
    """Call it before the population has its split. Counting `distinct` rows is the slow part."""
    query = _query(population, distinct)
    groups = population.engine.rows(query, f"read {population.table.name}")
    profile = Profile(_fingerprint(groups))
    for label, held, rows, _, distinct_rows, weight, weighted_rows, usable, crowding in groups:
        rows = int(rows)
        if label is None:
            profile.unlabelled_rows += rows
        elif usable < rows and population.columns.weight:
            raise SqlsqError(
                f"The weight '{population.columns.weight.name}' is negative, missing or above"
                f" {LARGEST_WEIGHT:.0e} in some rows. Mend them, or leave them out with --where."
            )
        elif held:
            profile.held_rows += rows
        else:
            profile.classes[label] = ClassSize(
                rows, int(distinct_rows), Decimal(weight), int(weighted_rows), crowding
            )
    return profile


def _query(population: Population, distinct: bool) -> exp.Expr:
    cells = [
        named(target_of(population).stratum(population.engine.predicates), "label"),
        named(population.held(), "held"),
        named(population.row_hash(), "hash"),
    ]
    sums: dict[str, exp.Expr] = {
        "rows": exp.Count(this=exp.Star()),
        "checksum": exp.Sum(this=remainder(column("hash"))),
    }
    if distinct:
        sums["distinct"] = exp.Count(this=exp.Distinct(expressions=[column("hash")]))
    if weight := population.columns.weight:
        value = exp.cast(column(weight.name), "DOUBLE", copy=False)
        usable = exp.Between(this=value, low=number(0), high=number(LARGEST_WEIGHT))
        cells.append(named(case([(usable, population.weight())]), "weight"))
        sums["total"] = exp.Sum(this=column("weight"))
        sums["weighted"] = exp.Count(this=exp.Nullif(this=column("weight"), expression=number(0)))
        sums["usable"] = exp.Count(this=column("weight"))
    rows = select(cells, trees.table(*population.table.path), both(population.filters()))
    bucket = named(exp.Mod(this=column("hash"), expression=number(_BUCKETS)), "bucket")
    keys = [column("label"), column("held"), bucket]
    buckets = grouped(select([*keys, *map(named, sums.values(), sums)], rows), len(keys))
    wanted = ("rows", "checksum", "distinct", "total", "weighted", "usable")
    totals = [exp.Sum(this=column(name if name in sums else "rows")) for name in wanted]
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
    source, target, options = population.table.name, population.columns.target, population.options
    rows = profile.rows
    target_of(population).check(len(profile.classes), rows)
    if not rows and profile.held_rows:
        raise SqlsqError("--holdout-where holds out every row, which leaves none to learn from.")
    if not rows and profile.unlabelled_rows:
        raise SqlsqError(f"No row of {source} has a class: '{target.name}' is always missing.")
    if not rows:
        raise SqlsqError(f"{source} has no rows{' that pass --where' if options.where else ''}.")
    if options.holdout_where is not None and not profile.held_rows:
        raise SqlsqError("--holdout-where selects no row that has a class.")
    if not any(size.weight for size in profile.classes.values()):
        raise SqlsqError("Every row's weight is zero.")


def choose_split(population: Population, profile: Profile) -> Split:
    share, rows = population.options.holdout_share, profile.rows
    if share is None:
        return Split("hash and copy" if profile.has_copies else "hash")
    held = round(rows * share)
    if not 0 < held < rows:
        raise SqlsqError(
            f"--holdout {population.options.holdout} of {rows:,} rows leaves no row"
            f" {'to learn from' if held else 'to test on'}."
        )
    split = numbering_for(profile)
    if split.numbering != "rank":
        return replace(split, cut=round(MODULUS * share))
    # The ranks are 1 to n whatever the rows hold, so the exact cut needs no look at them.
    draws = map(Draw(population.options.seed, "holdout").of, range(1, rows + 1))
    return replace(split, cut=sorted(draws)[held])


def numbering_for(profile: Profile) -> Split:
    """A numbering in which every row draws for itself, equal rows too."""
    if profile.rows <= MOST_ROWS_RANKED:
        return Split("rank")
    return Split("hash and copy" if profile.distinct_rows < profile.rows else "hash")
