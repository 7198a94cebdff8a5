"""AQ: covers each class with the best complexes of stars, each grown around one seed."""

from sqlsq.core.events import Step
from sqlsq.learners.classic.aq.complexes import StarComplex
from sqlsq.learners.classic.aq.counting import StarCounter
from sqlsq.learners.classic.aq.growing import Stars
from sqlsq.learners.classic.aq.seeds import given_seeds
from sqlsq.learners.classic.aq.selectors import description
from sqlsq.learners.classic.aq.star import Star
from sqlsq.learners.classic.aq.tracing import Trace
from sqlsq.learners.classic.aq.uncovered import Uncovered
from sqlsq.learners.classic.exact import ExactCovering, Taken
from sqlsq.model.rules import Model
from sqlsq.model.rules import Resolution as Resolution
from sqlsq.search.covering import Covering, Found
from sqlsq.search.premises import class_totals
from sqlsq.training.workspace import Training

_MOST_STARS_TOGETHER = 100
# With more cells than this in all stars' rows, a statement's overhead no longer matters.
_MOST_CELLS_TOGETHER = 4_000_000


def learn(training: Training) -> Model:
    covering = ExactCovering(training)
    cover = _Cover(covering)
    covering.cover(lambda labels: [*map(cover.next_complex, labels)], in_lockstep=False)
    for text in cover.unused_starts:
        training.note(f"--start picked no seed by {text}, as no uncovered row was left for it.")
    return covering.as_set()


class _Cover:
    """The source scores a star by the positives that are still uncovered.

    By default all positives count. That favours broad complexes, and lets the stars of the next
    seeds grow ahead of their turn.
    """

    def __init__(self, covering: Covering) -> None:
        self._covering, self._training = covering, covering.training
        self._given = given_seeds(self._training)
        self.unused_starts = dict.fromkeys(each.text for each in self._given)
        self._counter = StarCounter(self._training)
        self._uncovered = Uncovered(self._training, self._counter.rows_by_draw())
        is_traced = self._training.session.events.tracing
        self._trace = Trace(self._training, self._counter) if is_traced else None
        self._stars = Stars(self._counter)

    def next_complex(self, label: int) -> Taken:
        seed, given_as = self._next_seed(label)
        stars = self._stars
        stars.keep(lambda star: self._uncovered.has(star.seed.id, star.seed.label))
        if seed not in stars.waiting:
            self._begin([seed, *self._seeds_ahead(seed)], given_as)
        elif seed in stars.growing and (ahead := self._seeds_ahead(seed)):
            self._begin(ahead, None)
        star = stars.finished(seed)
        if star.seed.majority != label:
            cause = "the rows equal to it are mostly of another class"
            self._training.session.events.step(Step(f"The seed is skipped: {cause}."))
            found = Found(description(self._training, star.seed.cells), label, keep=False)
            equals = self._uncovered.equal_to(seed, label)
            return Taken(found, self._uncovered.take_away(equals, label))
        return self._best_of(star.complexes, label)

    def _next_seed(self, label: int) -> tuple[int, str | None]:
        """With the condition of --start that picks it: the first that an uncovered row meets."""
        for given in (each for each in self._given if label in each.ids):
            if (seed := self._uncovered.next_seed(label, given.ids[label])) is not None:
                self.unused_starts.pop(given.text, None)
                return seed, given.text
        seed = self._uncovered.next_seed(label)
        assert seed is not None
        return seed, None

    def _seeds_ahead(self, seed: int) -> list[int]:
        """One may be covered before its turn, so there are few while rules are still broad."""
        training = self._training
        if training.settings.textbook or self._trace:
            return []
        cells = training.sample.distinct_rows * max(1, len(training.attributes))
        room = self._covering.most_rules - len(self._covering.rules)
        most = min(_MOST_STARS_TOGETHER, _MOST_CELLS_TOGETHER // cells, room - 1)
        depth = 2 * min(10 + len(self._covering.rules), most)
        ahead = self._uncovered.next_seeds(depth)
        new = [each for each in ahead if each != seed and each not in self._stars.waiting]
        growing = len(self._stars.growing)
        # Beginning stars takes several statements, which a few would not repay.
        is_worth_it = seed not in self._stars.waiting or min(len(new), most - growing) > growing
        return new[: max(0, most - growing)] if is_worth_it else []

    def _begin(self, seeds: list[int], given_as: str | None) -> None:
        training, is_textbook = self._training, self._training.settings.textbook
        totals, positive = training.totals, "uncovered" if is_textbook else "true"
        self._uncovered.record()
        for seed in self._counter.begin_stars(seeds, positive, self._stars.waiting):
            positives = (self._covering.uncovered if is_textbook else totals)[seed.label]
            negatives = sum(totals) - totals[seed.label] - seed.inseparable
            empty = StarComplex(training, None, 0, positives, negatives)
            self._stars.add(Star(seed, empty, self._trace))
            if self._trace:
                self._trace.seed(seed, negatives, given_as)

    def _best_of(self, star: list[StarComplex], label: int) -> Taken:
        """The complex that covers the most uncovered positives. Of equals, the star's first."""
        uncovered = self._uncovered
        # The empty complex has not been counted: it covers them all.
        ids = {each: each.positives if each.parent else uncovered.of(label) for each in star}
        new = {each: uncovered.weight_of(ids[each], label) for each in star}
        # Only --max-conditions can leave a complex that still covers a negative.
        merits = {each: (not each.n, each.p > each.n, new[each], each.p - each.n) for each in star}
        greatest = max(merits.values())
        equals = (each for each in star if merits[each] == greatest)
        best = min(equals, key=lambda each: len(each.conditions))
        keep = bool(best.conditions) and best.p > best.n and self._is_wide_enough(best)
        found = Found(best.conditions, label, keep)
        if self._trace:
            self._trace.rule(found, new)
        return Taken(found, uncovered.take_away(ids[best], label))

    def _is_wide_enough(self, best: StarComplex) -> bool:
        training, fewest = self._training, self._training.settings.min_coverage
        if not fewest:
            return True
        covered = sum(class_totals(training, training.where(best.conditions)))
        return covered >= fewest * training.sample.weight_scale
