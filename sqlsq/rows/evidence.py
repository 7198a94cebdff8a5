"""What the units of evidence are, and how much some rows are worth.

An observation is a row, or one of those that its count stands for. Observations belong together if
they have one group, or if they are copies. Those go to one side of every split, and are worth what
they tell independently: as one if they all say the same, and as so many if they are not alike.
A weight is never evidence, and uneven ones make it weaker.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from sqlglot import exp

from sqlsq.db.statements import double, statement
from sqlsq.db.trees import case, column, filled, grouped, named, number, select, sql_of
from sqlsq.dialects.predicates import WORK
from sqlsq.model.attributes import Attribute, work_name
from sqlsq.rows.draws import MODULUS, drawn_below
from sqlsq.rows.population import Population
from sqlsq.rows.sampling import Sample
from sqlsq.targets.base import Mean
from sqlsq.targets.figures import EVERY_UNIT

# Of a class's rows, so many must have a copy, in at least so many sets.
_COPIED_SHARE, _FEWEST_SETS = 1 / 3, 10
# Copies agree though the columns leave room for this many times as many different rows.
_ROOM = 20
# Among rows that are equal by nature, some that agree in all else differ in their target.
_MOST_TWINS = 0.1


def are_copies(population: Population, sample: Sample, attributes: Sequence[Attribute]) -> bool:
    """Whether rows were repeated, as by a bad join or by oversampling a class."""
    if population.together or population.options.keep_copies or len(attributes) < 2:
        return False
    session, names, purpose = (
        population.engine.session,
        [*map(work_name, attributes)],
        "look for copies",
    )
    different = f"SELECT count(DISTINCT hash({', '.join(names)})) FROM {sample.table}"
    if population.columns.count or sample.rows - session.value(different, purpose) < _FEWEST_SETS:
        return False
    stratum = sample.by_class({label: at for at, label in enumerate(sample.classes)})
    query = statement(
        "rows/copies",
        sample=sample.table,
        attributes=", ".join(names),
        target=work_name(sample.target.attribute),
        stratum=stratum,
        rate=f"least(1, coalesce({sample.by_class(sample.rates)}, 1))",
    )
    strata = session.rows(query, purpose)
    if any((twins or 0) > _MOST_TWINS for *_, twins, _ in strata):
        return False
    hashes = ", ".join(f"hash({name})" for name in names)
    for at, sets, copied, _, agreeing in strata:
        if sets >= _FEWEST_SETS and copied >= _COPIED_SHARE:
            by_chance = statement(
                "rows/agreement", sample=sample.table, hashes=hashes, stratum=f"{stratum} = {at}"
            )
            if agreeing > _ROOM * session.value(by_chance, purpose):
                return True
    return False


def unit_sql(population: Population) -> str:
    """Over a sample: what rows that belong together share, and NULL for a row on its own."""
    unit = (
        f"hash({', '.join(map(work_name, population.together))})" if population.together else "NULL"
    )
    group = population.columns.group
    return f"if({work_name(group)} IS NULL, NULL, {unit})" if group else unit


def design_effects(population: Population, work: str, values: str) -> list[float]:
    """For each attribute: how many observations it takes to tell as much about it as an independent
    one would. That is about 1 for one that varies within a group, such as a patient's pulse.

    `values` is SQL for the list of a number for each attribute, over the `work` table.
    """
    outcome = sql_of(population.target.outcome(WORK))
    query = statement(
        "rows/design_effects", work=work, unit=unit_sql(population), outcome=outcome, values=values
    )
    found = population.engine.session.rows(query, "weigh the groups")
    # Rounded, a sum of doubles does not show the order in which it was taken.
    return [float(f"{max(effect or 1, 1):.2g}") for (effect,) in found]


def parted(
    population: Population,
    work: str,
    content: Sequence[Attribute],
    share: float,
    grain: float,
    purpose: int,
) -> list[str]:
    """Two tables like `work`: the rows to search, and that share of them to judge on.

    An observation's side follows from its `content`, unless it belongs with others. Each
    `purpose` draws anew.
    """
    scratch, unit, cut = population.engine.scratch, unit_sql(population), round(share * MODULUS)
    own, seed = f"hash({', '.join(map(work_name, content))})", population.options.seed
    each = sql_of(drawn_below(number(cut), column("draw"), column("copies")))
    parts = [scratch.name("searched"), scratch.name("judged")]
    for is_back, part in zip((False, True), parts, strict=True):
        create = statement(
            "rows/create_part",
            part=part,
            work=work,
            draw=f"(hash(hash(coalesce({unit}, {own}), {seed}, {purpose})) % {MODULUS})::BIGINT",
            back=f"if({unit} IS NULL, {each}, if(draw < {cut}, copies, 0))",
            is_back=is_back,
            grain=double(grain),
        )
        scratch.session.execute(create, "hold rows back")
    return parts


def independent_rows(
    population: Population, parts: exp.Expr, means: Mapping[str, Mean]
) -> dict[Any, dict[str, float]]:
    """For each part of the rows: on how many independent observations each of some means rests.

    Under EVERY_UNIT is what they are worth if all that belong together say the same.
    """
    means = {EVERY_UNIT: Mean(number(0))} | dict(means)
    unit = population.unit() if population.together else number(0)
    cells = {
        "part": parts.copy(),
        "unit": unit,
        "size": population.observations(),
        "seen": population.seen(),
    }
    for at, mean in enumerate(means.values()):
        value = exp.cast(mean.value.copy(), "DOUBLE", copy=False)
        cells[f"value{at}"] = case([(mean.among.copy(), value)]) if mean.among else value
    rows = population.select(map(named, cells.values(), cells), drawing=bool(population.together))
    by_unit, of_all = [column("part"), column("unit")], [column("part")]
    # Without groups, each of a row's observations is a unit.
    times = "1" if population.together else "NULLIF(seen, 0)"
    for at in range(len(means)):
        size = f'CASE WHEN value{at} IS NOT NULL THEN CAST("size" AS DOUBLE) END'
        own = {
            f"seen{at}": f"CASE WHEN value{at} IS NOT NULL THEN CAST(seen AS DOUBLE) END",
            **{f"{n}{at}": size + f" * value{at}" * power for power, n in enumerate("abc")},
        }
        by_unit += [
            named(filled(f"SUM({v})" if population.together else v), n) for n, v in own.items()
        ]
        pairs = (f"SUM({one}{at} * {other}{at} / {times})" for one, other in ("aa", "ab", "bb"))
        of_all += map(filled, (f"COUNT(a{at})", *(f"SUM({name})" for name in own), *pairs))
    units = (
        grouped(select(by_unit, rows), 2)
        if population.together
        else select([*by_unit, column("seen")], rows)
    )
    found = population.engine.rows(grouped(select(of_all, units), 1), "weigh the evidence")
    return {
        part: {
            name: _Moments(*own).independent()
            for name, own in zip(means, _eights(sums), strict=True)
            if own[2]
        }
        for part, *sums in found
    }


def _eights(sums: Sequence[Any]) -> Iterator[Sequence[Any]]:
    return (sums[at : at + 8] for at in range(0, len(sums), 8))


class _Moments(NamedTuple):
    """Sums over the units of their size, and of its products with a value and with its square."""

    units: int
    seen: float
    size: float
    total: float
    squares: float
    size_by_size: float
    size_by_total: float
    total_by_total: float

    def independent(self) -> float:
        """The value's variance over that of its mean, and at most the observations that were seen.
        It is below Kish's effective number of units, (Σw)² / Σw², only if heavy ones stray most.
        """
        mean, kish = self.total / self.size, self.size**2 / self.size_by_size
        variance = self.squares / self.size - mean**2
        scatter = self.total_by_total - 2 * mean * self.size_by_total + mean**2 * self.size_by_size
        rows = kish
        if variance > 1e-9 * self.squares / self.size and self.units > 1:
            # The scatter of few units is itself unsure, by about as much as Student's t says.
            sureness = (1 - 1 / kish) / (1 + 1.5 / max(kish - 1, 1e-9)) ** 2
            estimate = variance * self.size**2 / max(scatter, 1e-300)
            rows = max(min(kish, estimate), estimate * sureness)
        return float(f"{min(rows, self.seen):.3g}")
