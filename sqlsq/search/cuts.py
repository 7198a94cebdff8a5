"""Moves thresholds from the edges of bins to their best places among the rows.

A threshold may move within the two bins that it parts. The rows that matter are those for which it
alone decides.
"""

from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from sqlsq.core.events import Step
from sqlsq.db.session import Row
from sqlsq.db.statements import statement
from sqlsq.model.attributes import Attribute
from sqlsq.model.conditions import Condition, Operator, merged
from sqlsq.model.text import condition_text
from sqlsq.model.thresholds import threshold_between
from sqlsq.training.sampling import work_name
from sqlsq.training.workspace import Training

# With fewer rows, the best place within a bin is mostly chance.
_FEWEST_ROWS = 3000
Conditions = tuple[Condition, ...]


@dataclass(frozen=True)
class Cut:
    rule: int
    condition: Condition
    near: Conditions  # the range open to this condition, and the rule's other ones

    @property
    def side(self) -> int:
        return 1 if self.condition.operator is Operator.AT_MOST else -1


def cuts_of(training: Training, bodies: Sequence[Conditions]) -> list[Cut]:
    """The thresholds that stand between bins of several values."""
    codebook, sample, cuts = training.codebook, training.sample, list[Cut]()
    if sample.is_complete and sample.rows < _FEWEST_ROWS:
        return cuts
    for at, conditions in enumerate(bodies):
        for condition in filter(lambda condition: condition.is_threshold, conditions):
            attribute, levels = condition.attribute, codebook.levels(condition.attribute)
            if sample.is_complete and codebook.varieties[attribute].distinct_values == len(levels):
                continue
            near, above = [], bisect_right(levels, condition.value, key=lambda level: level.low)
            if above >= 2:
                near.append(Condition(attribute, Operator.ABOVE, levels[above - 2].high))
            if above + 1 < len(levels):
                near.append(Condition(attribute, Operator.AT_MOST, levels[above + 1].low))
            near = near or [Condition(attribute, Operator.KNOWN)]
            cuts.append(Cut(at, condition, (*near, *(c for c in conditions if c != condition))))
    return cuts


def value_name(attribute: Attribute) -> str:
    return f"v{attribute.position}"


def attributes_of(cuts: Iterable[Cut]) -> list[Attribute]:
    return list({cut.condition.attribute: None for cut in cuts})


def moved(
    training: Training,
    bodies: Sequence[Conditions],
    cuts: list[Cut],
    rows: str,
    fetch: Callable[[str, str], list[Row]],
    slack: float = 0,
) -> list[Conditions]:
    """The bodies with their thresholds in the best places. `rows` is what best_cuts.sql takes."""
    attributes = attributes_of(cuts)
    names = [*map(value_name, attributes)]
    query = statement(
        "training/best_cuts",
        rows=rows,
        slack=slack,
        values=", ".join(names),
        order=", ".join(f"{name} ASC" for name in names),
        lowest=", ".join(f"MIN({name})" for name in names),
        highest_next=", ".join(f"MAX(next_{name})" for name in names),
        leads=", ".join(f"LEAD({name}) OVER up_to AS next_{name}" for name in names),
    )
    new = {}
    for at, *values in fetch(query, "settle the thresholds"):
        old = cuts[at].condition
        low, high = values[attributes.index(old.attribute) :: len(attributes)]
        new[cuts[at].rule, old] = replace(
            old, value=threshold_between(low, high, old.attribute.family)
        )
    changes = sorted(
        (at + 1, condition_text(was), condition_text(now))
        for (at, was), now in new.items()
        if was != now
    )
    if changes:
        training.session.events.step(
            Step("Settling the thresholds", ("rule", "was", "is"), changes)
        )
    return [merged(new.get((at, each), each) for each in body) for at, body in enumerate(bodies)]


def settled_on_sample(
    rows: Training,
    bodies: Sequence[Conditions],
    gain: Callable[[int, str], str],
    stays: Collection[int] = (),
    slack: float = 0,
) -> list[Conditions]:
    """`gain` is SQL for what a row gains if the rule with that index takes it, given SQL for
    whether it does now.
    """
    cuts = [cut for cut in cuts_of(rows, bodies) if cut.rule not in stays]
    if not cuts:
        return list(bodies)

    def near(at: int, cut: Cut) -> str:
        own, is_taken = cut.condition.attribute, f"({rows.test(cut.condition)})"
        columns = f"{work_name(own)} AS {value_name(own)}, {gain(cut.rule, is_taken)} AS gain"
        return (
            f"SELECT {at} AS cut, {cut.side} AS side, {columns}, {is_taken}::INT AS is_taken"
            f" FROM searched WHERE {rows.where(cut.near)}"
        )

    union = " UNION ALL BY NAME ".join(near(at, cut) for at, cut in enumerate(cuts))
    query = f"WITH searched AS MATERIALIZED {rows.rows_for(union)} {union}"
    return moved(rows, bodies, cuts, query, rows.session.rows, slack)
