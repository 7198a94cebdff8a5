"""AQ: covers each class with the best complexes of stars, each grown around one seed."""

from sqlsq.core.events import Step
from sqlsq.learners.classic.aq.complexes import StarComplex
from sqlsq.learners.classic.aq.counting import StarCounter
from sqlsq.learners.classic.aq.seeds import given_seeds
from sqlsq.learners.classic.aq.selectors import description
from sqlsq.learners.classic.aq.star import Star, grow_together
from sqlsq.learners.classic.aq.tracing import Trace
from sqlsq.model.rules import Model, Resolution
from sqlsq.search.covering import Covering, Found
from sqlsq.search.premises import class_totals
from sqlsq.training.workspace import Training

_MOST_STARS_TOGETHER = 100
# With more cells than this in all stars' rows, a statement's overhead no longer matters.
_MOST_CELLS_TOGETHER = 2_000_000


def learn(training: Training) -> Model:
    covering = Covering(training)
    cover = _Cover(covering)
    covering.class_by_class(cover.next_complex, training.labels)
    for text in cover.unused_starts:
        training.note(f"--start picked no seed by {text}, as no uncovered row was left for it.")
    rules = [*covering.rules, covering.default_rule(among_uncovered=False)]
    is_textbook = training.settings.textbook
    return training.model(
        rules, Resolution.COVERED_ROWS if is_textbook else Resolution.SUMMED_COUNTS
    )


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
        is_traced = self._training.session.events.tracing
        self._trace = Trace(self._training, self._counter) if is_traced else None
        self._stars: dict[int, Star] = {}  # by their seed's id

    def next_complex(self, label: int) -> Found:
        seed, given_as = self._next_seed(label)
        if seed not in self._stars:
            self._grow([seed, *self._seeds_ahead(seed)], given_as)
        star = self._stars.pop(seed)
        if star.seed.majority != label:
            cause = "the rows equal to it are mostly of another class"
            self._training.session.events.step(Step(f"The seed is skipped: {cause}."))
            return Found(description(self._training, star.seed.cells), label, keep=False)
        return self._best_of(star.complexes, label)

    def _next_seed(self, label: int) -> tuple[int, str | None]:
        """With the condition of --start that picks it: the first that an uncovered row meets."""
        for given in (each for each in self._given if label in each.ids):
            if (seed := self._counter.next_seed(label, given.ids[label])) is not None:
                self.unused_starts.pop(given.text, None)
                return seed, given.text
        seed = self._counter.next_seed(label)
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
        ahead = self._counter.next_seeds(training.labels, depth)
        return [each for each in ahead if each != seed and each not in self._stars][:most]

    def _grow(self, seeds: list[int], given_as: str | None) -> None:
        training, is_textbook = self._training, self._training.settings.textbook
        totals, stars = training.totals, []
        for seed in self._counter.begin_stars(seeds, "uncovered" if is_textbook else "true"):
            positives = (self._covering.uncovered if is_textbook else totals)[seed.label]
            negatives = sum(totals) - totals[seed.label] - seed.inseparable
            empty = StarComplex(training, None, 0, positives, negatives)
            stars.append(Star(seed, empty, self._trace))
            if self._trace:
                self._trace.seed(seed, negatives, given_as)
        grow_together(self._counter, [s for s in stars if s.seed.majority == s.seed.label])
        self._stars |= {star.seed.id: star for star in stars}

    def _best_of(self, star: list[StarComplex], label: int) -> Found:
        """The complex that covers the most uncovered positives. Of equals, the star's first."""
        new = dict(zip(star, self._counter.uncovered_in(star, label), strict=True))
        # Only --max-conditions can leave a complex that still covers a negative.
        merits = {each: (not each.n, each.p > each.n, new[each], each.p - each.n) for each in star}
        equals = (each for each in star if merits[each] == max(merits.values()))
        best = min(equals, key=lambda each: len(each.conditions))
        keep = bool(best.conditions) and best.p > best.n and self._is_wide_enough(best)
        found = Found(best.conditions, label, keep)
        if self._trace:
            self._trace.rule(found, new)
        return found

    def _is_wide_enough(self, best: StarComplex) -> bool:
        training, fewest = self._training, self._training.settings.min_coverage
        if not fewest:
            return True
        covered = sum(class_totals(training, training.where(best.conditions)))
        return covered >= fewest * training.sample.weight_scale
