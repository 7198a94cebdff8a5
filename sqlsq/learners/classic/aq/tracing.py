"""AQ's steps for --trace: the negative, the selectors, and what becomes of each complex."""

from collections.abc import Iterable, Sequence

from sqlsq.core.events import Step
from sqlsq.learners.classic.aq.complexes import Negative, StarComplex
from sqlsq.learners.classic.aq.counting import Seed, StarCounter
from sqlsq.learners.classic.aq.selectors import conjunction, description
from sqlsq.learners.classic.single_rows import ObjectSets
from sqlsq.learners.classic.textbook import MOST_TRACED
from sqlsq.model.conditions import Condition
from sqlsq.model.rules import AllOf
from sqlsq.model.text import body_text
from sqlsq.search.covering import Found
from sqlsq.search.tracing import count_cell, rule_cell
from sqlsq.training.workspace import Training

_MOST_DROPPED_SHOWN = 25


def complex_text(conditions: Iterable[Condition]) -> str:
    return body_text(AllOf(tuple(conditions)))


class Trace:
    """Of one star at a time."""

    def __init__(self, training: Training, counter: StarCounter) -> None:
        self._training, self._counter, self._step = training, counter, training.session.events.step
        self._objects, self._negatives = ObjectSets(training), 0.0

    def seed(self, seed: Seed, negatives: float, given_as: str | None) -> None:
        self._negatives = negatives
        origin = f"picked by {given_as}" if given_as else "drawn by --seed"
        title = f"Seed for {self._training.class_text(seed.label)}, {origin}"
        outcome = "No selector can exclude the negatives that equal it" if seed.inseparable else ""
        self._step(Step(f"{title}: {self._row(seed.id, seed.cells)}", outcome=outcome))

    def negative(self, seed: Seed, negative: Negative, covering: StarComplex) -> None:
        cells, distance = self._counter.cells_and_distance(seed, negative)
        selectors = (conjunction(self._training, [each]) for each in sorted(covering.offers[0]))
        listed = " ".join(f"[{complex_text(each)}]" for each in selectors)
        title = f"Nearest negative, at distance {count_cell(distance)}"
        outcome = f"Selectors that exclude it: {listed}"
        self._step(Step(f"{title}: {self._row(negative.id, cells)}", outcome=outcome))

    def star(self, everything: Sequence[StarComplex], kept: Sequence[StarComplex]) -> None:
        """`everything` is the new star, by rank."""
        most = MOST_TRACED if self._training.settings.textbook else _MOST_DROPPED_SHOWN
        dropped = [each for each in everything if each not in kept]
        rows = [
            (
                complex_text(each.conditions),
                *map(count_cell, (each.p, each.n, each.p + self._negatives - each.n)),
                "kept" if each in kept else f"dropped: {_cause(each, kept, everything)}",
            )
            for each in (*kept, *dropped[:most])
        ]
        hidden = len(everything) - len(rows)
        outcome = f"{hidden:,} worse complexes are dropped too" if hidden else ""
        self._step(Step("The star", ("complex", "p", "n", "score", ""), rows, outcome))

    def rule(self, found: Found, newly_covered: dict[StarComplex, float]) -> None:
        training = self._training
        rule = rule_cell(training, found.conditions, found.label)
        rows = [(complex_text(c.conditions), count_cell(p)) for c, p in newly_covered.items()]
        holds = training.where(found.conditions)
        left = self._objects.text(f"y = {found.label} AND uncovered AND ({holds}) IS NOT TRUE")
        title = f"{'Rule' if found.keep else 'Rule, dropped'}: {rule}"
        columns = ("the best of", "uncovered positives")
        self._step(Step(title, columns, rows, f"positives left: {left}"))

    def _row(self, row: int, cells: Iterable[int]) -> str:
        itself = complex_text(description(self._training, cells))
        return f"{self._objects.text(f'id = {row}')} {itself}"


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
