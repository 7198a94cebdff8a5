"""Counts the missing cells and the values of some columns, in one scan on any engine."""

from collections.abc import Iterator, Sequence
from operator import itemgetter

from sqlglot import exp

from sqlsq.applying.magnitudes import has_magnitude, logarithm, magnitude_sums
from sqlsq.db.trees import column, named, number, select
from sqlsq.engines.base import Engine
from sqlsq.model.attributes import Attribute, spell
from sqlsq.store.inputs import Census, Magnitude

# Of all columns together. The rarest are left out.
MOST_VALUES = 10_000
# Spark groups by at most 64 columns in sets.
_COLUMNS_A_STATEMENT = 60


def census_of(
    engine: Engine, rows: exp.Select, attributes: Sequence[Attribute]
) -> dict[str, Census]:
    """By lower-case name, over a query that has these columns."""
    return census_and_magnitudes(engine, rows, attributes, sized=False)[0]


def census_and_magnitudes(
    engine: Engine, rows: exp.Select, attributes: Sequence[Attribute], sized: bool = True
) -> tuple[dict[str, Census], dict[str, Magnitude]]:
    """If `sized`, the same scan finds how large the numbers are."""
    census: dict[str, Census] = {}
    magnitudes: dict[str, Magnitude] = {}
    for batch in _batches(engine, attributes):
        numbers = [each for each in batch if sized and has_magnitude(each)]
        counted, sums = _counted(engine, rows, batch, numbers)
        census |= counted
        for at, each in enumerate(numbers):
            own = sums[3 * at : 3 * at + 3]
            magnitudes[each.name.lower()] = Magnitude(*(int(n or 0) for n in own))
    return {a.name.lower(): census[a.name.lower()] for a in attributes}, magnitudes


def _batches(engine: Engine, attributes: Sequence[Attribute]) -> Iterator[Sequence[Attribute]]:
    """A statement takes all its sums again for each nominal column, so few of those are best."""
    groups = [attributes]
    if engine.reads_columns_apart:
        groups = [[a for a in attributes if a.ordered == kind] for kind in (True, False)]
    for group in groups:
        for start in range(0, len(group), _COLUMNS_A_STATEMENT):
            yield group[start : start + _COLUMNS_A_STATEMENT]


def _counted(
    engine: Engine, rows: exp.Select, attributes: Sequence[Attribute], numbers: Sequence[Attribute]
) -> tuple[dict[str, Census], Sequence[int | None]]:
    """The census, and the sums for the magnitudes of the `numbers`."""
    nominal = [at for at, attribute in enumerate(attributes) if not attribute.ordered]
    query = _query(engine, rows, attributes, nominal, numbers)
    groups = engine.rows(query, "count the columns' values")
    # A group has the value of one column. No group is larger than that of all rows, which has none.
    width = len(nominal)
    totals = (group[width:] for group in groups if all(key is None for key in group[:width]))
    total, *known = max(
        totals, key=itemgetter(0), default=(0,) * (1 + len(attributes) + 3 * len(numbers))
    )
    values = {
        at: {spell(group[key]): int(group[width]) for group in groups if group[key] is not None}
        for key, at in enumerate(nominal)
    }
    census = {
        attribute.name.lower(): Census(int(total), int(total - known[at]), values.get(at))
        for at, attribute in enumerate(attributes)
    }
    return census, known[len(attributes) :]


def _query(
    engine: Engine,
    rows: exp.Select,
    attributes: Sequence[Attribute],
    nominal: Sequence[int],
    numbers: Sequence[Attribute],
) -> exp.Expr:
    def cell(at: int) -> exp.Expr:
        return column(f"c{at}")

    cells = [named(engine.predicates.cell(a), f"c{at}") for at, a in enumerate(attributes)]
    cells += [named(logarithm(column(a.name)), f"m{at}") for at, a in enumerate(numbers)]
    counts: list[exp.Expr] = [
        exp.Count(this=each) for each in (exp.Star(), *map(cell, range(len(attributes))))
    ]
    counts += [each for at in range(len(numbers)) for each in magnitude_sums(f"m{at}")]
    query = select(
        [*map(cell, nominal), *(named(count, f"n{at}") for at, count in enumerate(counts))],
        select(cells, rows.copy()),
    )
    if not nominal:
        return query
    sets = [exp.Tuple(), *(exp.Tuple(expressions=[cell(at)]) for at in nominal)]
    query.set("group", exp.Group(expressions=[exp.GroupingSets(expressions=sets)]))
    commonest = exp.Ordered(this=number(len(nominal) + 1), desc=True)
    by_value = [exp.Ordered(this=number(key + 1)) for key in range(len(nominal))]
    query.set("order", exp.Order(expressions=[commonest, *by_value]))
    return query.limit(MOST_VALUES, copy=False)
