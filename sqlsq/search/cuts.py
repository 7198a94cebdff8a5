"""Moves thresholds from the edges of bins to their best places among the rows.

A threshold may move within the two bins that it parts. The rows that matter are those for which it
alone decides.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from sqlsq.core.events import Step
from sqlsq.db.plans import Parameters
from sqlsq.db.session import Row
from sqlsq.db.statements import names_in, statement
from sqlsq.model.attributes import Attribute, work_name
from sqlsq.model.conditions import Condition, Conditions, Operator, merged
from sqlsq.model.text import condition_text
from sqlsq.model.thresholds import threshold_between
from sqlsq.search.nodes import Node, members
from sqlsq.training.workspace import Training

# A place may trail the best by this share of what chance gives, for the sake of a round number.
SLACK = 0.3
# Each threshold moves as if the others stayed, so tuning takes some rounds.
TUNING_ROUNDS = 4


@dataclass(frozen=True)
class Cut:
    rule: int
    condition: Condition
    near: Conditions  # the range open to this condition, and the rule's other ones

    @property
    def side(self) -> int:
        return 1 if self.condition.operator is Operator.AT_MOST else -1


def cuts_of(training: Training, bodies: Sequence[Conditions], between_bins: bool) -> list[Cut]:
    """The thresholds that part bins of several values.

    Rows outside the sample may lie `between_bins`, so their range reaches on to the next bin.
    """
    codebook, sample, cuts = training.codebook, training.sample, list[Cut]()
    for at, conditions in enumerate(bodies):
        for condition in filter(lambda condition: condition.is_threshold, conditions):
            attribute, levels = condition.attribute, codebook.levels(condition.attribute)
            if sample.is_complete and codebook.varieties[attribute].distinct_values == len(levels):
                continue
            near, above = [], bisect_right(levels, condition.value, key=lambda level: level.low)
            if above >= 2:
                near.append(Condition(attribute, Operator.ABOVE, levels[above - 2].high))
            if above + 1 < len(levels):
                end = levels[above + 1].low if between_bins else levels[above].high
                near.append(Condition(attribute, Operator.AT_MOST, end))
            if attribute.special and not near:
                continue
            near = near or [Condition(attribute, Operator.KNOWN)]
            cuts.append(Cut(at, condition, (*near, *(c for c in conditions if c != condition))))
    return cuts


def free_cuts(bodies: Sequence[Conditions]) -> list[Cut]:
    """Every threshold, open to all of its attribute's values."""

    def near(condition: Condition, conditions: Conditions) -> Conditions:
        codes = (
            Condition(condition.attribute, Operator.NOT_EQUAL, v)
            for v in condition.attribute.special
        )
        others = (each for each in conditions if each != condition)
        return Condition(condition.attribute, Operator.KNOWN), *codes, *others

    return [
        Cut(at, condition, near(condition, conditions))
        for at, conditions in enumerate(bodies)
        for condition in conditions
        if condition.is_threshold
    ]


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
) -> list[Conditions]:
    """The bodies with their thresholds in the best places. `rows` is what best_cuts.sql takes."""
    attributes = attributes_of(cuts)
    names = [*map(value_name, attributes)]
    query = statement(
        "training/best_cuts",
        rows=rows,
        slack=SLACK,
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
        if not (training.start.tune and low <= old.value < high):
            between = threshold_between(low, high, old.attribute.family)
            new[cuts[at].rule, old] = replace(old, value=between)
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
    gain: str,
    constants: Mapping[int, Mapping[str, float]],
    given: Parameters,
    anywhere: bool = False,
) -> list[Conditions]:
    """Only for the rules whose index has `constants`. `gain` is SQL for what a row gains if such a
    rule takes it, and may use them and `is_taken`: 1 if it does now. `given` are its parameters.
    """
    every = free_cuts(bodies) if anywhere else cuts_of(rows, bodies, between_bins=False)
    cuts = [cut for cut in every if cut.rule in constants]
    if not cuts:
        return list(bodies)
    nodes = [
        Node(
            cut.near,
            {**constants[cut.rule], "side": cut.side, "own": cut.condition.attribute.position},
        )
        for cut in cuts
    ]
    taken = " ".join(f"WHEN {at} THEN {rows.test(cut.condition)}" for at, cut in enumerate(cuts))
    values = ", ".join(
        f"if(own = {a.position}, {work_name(a)}, NULL) AS {value_name(a)}"
        for a in attributes_of(cuts)
    )
    parameters = Parameters("cut").beside(given)
    near = members(rows, nodes, {"side", *names_in(gain, values)}, parameters)
    query = (
        f"SELECT node AS cut, side, {values}, is_taken, {gain} AS gain"
        f" FROM (SELECT *, (CASE node {taken} END)::INT AS is_taken FROM ({near}))"
    )
    return moved(rows, bodies, cuts, query, partial(rows.counts, parameters=parameters))
