"""AQ's steps for --trace: the negative, the selectors, and what becomes of each complex."""

from collections.abc import Iterable, Sequence

from sqlsq.core.events import Step
from sqlsq.learners.classic.aq.complexes import StarComplex
from sqlsq.learners.classic.aq.selectors import conjunction, description
from sqlsq.model.conditions import Condition
from sqlsq.model.rules import AllOf
from sqlsq.model.text import body_text
from sqlsq.search.tracing import count_cell

_MOST_DROPPED_SHOWN = 25


def complex_text(conditions: Iterable[Condition]) -> str:
    return body_text(AllOf(tuple(conditions)))


def trace_negative(
    negative: Sequence[int],
    covering: StarComplex,
    everything: Sequence[StarComplex],
    kept: Sequence[StarComplex],
) -> None:
    """`covering` is a complex that covers the negative, and `everything` the new star, by rank."""
    training = covering.training
    step, selectors = training.session.events.step, sorted(covering.offers[0])
    listed = " ".join(f"[{complex_text(conjunction(training, [s]))}]" for s in selectors)
    itself = complex_text(description(training, negative))
    step(Step(f"Nearest negative: {itself}", outcome=f"Selectors that exclude it: {listed}"))

    empty = covering
    while empty.parent:
        empty = empty.parent
    dropped = [each for each in everything if each not in kept]
    rows = [
        (
            complex_text(each.conditions),
            *map(count_cell, (each.p, each.n, each.p + empty.n - each.n)),
            "kept" if each in kept else f"dropped: {_cause(each, kept, everything)}",
        )
        for each in (*kept, *dropped[:_MOST_DROPPED_SHOWN])
    ]
    hidden = len(everything) - len(rows)
    outcome = f"{hidden:,} worse complexes are dropped too" if hidden else ""
    step(Step("The star", ("complex", "p", "n", "score", ""), rows, outcome))


def _cause(
    dropped: StarComplex, kept: Sequence[StarComplex], everything: Sequence[StarComplex]
) -> str:
    settings = dropped.training.settings
    if settings.max_conditions and len(dropped.conditions) > settings.max_conditions:
        return "longer than --max-conditions"
    for other in (*kept, *everything):
        if other.subsumes(dropped) and not dropped.subsumes(other):
            return f"subsumed by {complex_text(other.conditions)}"
    if any(other.subsumes(dropped) for other in kept):
        return "a repeat"
    return f"not among the best {settings.beam}"
