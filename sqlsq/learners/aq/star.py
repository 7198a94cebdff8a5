"""The star of a seed: complexes that cover it and no negative, as many as the beam holds."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial

from sqlsq.core.events import Step
from sqlsq.db.statements import statement
from sqlsq.learners.aq.selectors import description, extended
from sqlsq.model.conditions import Condition, merged
from sqlsq.model.rules import AllOf
from sqlsq.model.text import body_text
from sqlsq.search.tracing import count_cell
from sqlsq.training.codebook import MISSING
from sqlsq.training.workspace import Training

# A negative's distance to the seed, and its cells.
Negative = tuple[float, list[int]]


@dataclass(eq=False)
class StarComplex:
    """It covers `p` positives and `n` negatives. Of the positives, `new` are still uncovered.

    Most are dropped on their counts alone, so their conditions are spelled only when asked for.
    """

    spell: Callable[[], tuple[Condition, ...]]
    p: float
    n: float
    new: float
    nearest: Negative | None = None
    specialisations: list["StarComplex"] = field(
        default_factory=list
    )  # those that exclude `nearest`

    @cached_property
    def conditions(self) -> tuple[Condition, ...]:
        return self.spell()

    def subsumes(self, other: "StarComplex") -> bool:
        """Whether the other's conditions imply all of these."""
        may = self.p >= other.p and self.n >= other.n
        return may and merged((*self.conditions, *other.conditions)) == other.conditions


class Star:
    """Negatives come nearest first, so the next one to touch a complex is the nearest that it
    covers. One statement can therefore specialise all complexes, each ahead of its turn.
    """

    def __init__(self, training: Training, label: int, seed: list[int]) -> None:
        self._training, self._label, self._seed = training, label, seed
        codebook = training.codebook
        # An attribute adds up to 1 to a distance: for another symbol, or by the ranks in between.
        self._steps = ", ".join(
            f"{1 / codebook.varieties[attribute].distinct_values:.17e}"
            if attribute.ordered and cell % codebook.stride != MISSING
            else "1e0"
            for attribute, cell in zip(training.attributes, seed, strict=True)
        )

    def grown_from(self, empty: StarComplex) -> list[StarComplex]:
        star = [empty]
        while impure := [each for each in star if each.n]:
            self._specialise([each for each in impure if each.nearest is None])
            negatives = [each.nearest for each in impure if each.nearest]
            if not negatives:
                break
            nearest = min(negatives)
            untouched = [each for each in star if each.nearest != nearest]
            narrower = [c for each in star if each.nearest == nearest for c in each.specialisations]
            best = self._best(untouched, narrower)
            if not best:
                break
            star = best
            if self._training.session.events.tracing:
                self._trace(star, nearest)
        return star

    def _specialise(self, complexes: list[StarComplex]) -> None:
        if not complexes:
            return
        training = self._training
        memberships = (
            f"CASE WHEN {training.where(each.conditions)} THEN {at} END"
            for at, each in enumerate(complexes)
        )
        query = statement(
            "aq/specialise",
            work=training.table,
            memberships=", ".join(memberships),
            label=self._label,
            seed=self._seed,
            stride=training.codebook.stride,
            steps=self._steps,
        )
        for at, nearest, selectors in training.counts(query, "specialise the star"):
            parent = complexes[at]
            parent.nearest = nearest
            parent.specialisations = [
                StarComplex(
                    partial(extended, training, parent.conditions, self._seed, cell), *counts
                )
                for cell, *counts in sorted(selectors)
            ]

    def _best(self, untouched: list[StarComplex], narrower: list[StarComplex]) -> list[StarComplex]:
        """By positives covered plus negatives excluded, without the subsumed ones."""
        settings = self._training.settings
        kept: list[StarComplex] = []
        for each in sorted([*untouched, *narrower], key=lambda c: (c.n - c.p, -c.p)):
            if len(kept) == settings.beam:
                break
            if settings.max_conditions and len(each.conditions) > settings.max_conditions:
                continue
            if not any(other.subsumes(each) for other in (*kept, *untouched) if other is not each):
                kept = [*(other for other in kept if not each.subsumes(other)), each]
        return kept

    def _trace(self, star: list[StarComplex], negative: Negative) -> None:
        training = self._training
        others = sum(training.totals) - training.totals[self._label]
        differences = description(training, (c for c in negative[1] if c not in self._seed))
        rows = [
            (body_text(AllOf(c.conditions)), *map(count_cell, (c.p, c.n, c.p + others - c.n)))
            for c in star
        ]
        title = f"The star without the nearest negative, which has {body_text(AllOf(differences))}"
        training.session.events.step(Step(title, ("complex", "p", "n", "score"), rows))
