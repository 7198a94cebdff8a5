"""Attributes as the standardised numbers that a unit weighs."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate

from sqlsq.core.errors import SqlsqError
from sqlsq.core.statistics import information_gain
from sqlsq.db.statements import double
from sqlsq.learners.classic.concepts import Concept
from sqlsq.model.attributes import NUMBERS, Attribute, work_name
from sqlsq.model.conditions import Condition, Operator
from sqlsq.model.text import attribute_text, condition_text, number_text
from sqlsq.training.codebook import MISSING, Level, slot_of

# A centre lies within this many of the positives' deviations from their mean.
REACH = 3
# A row nearer to the threshold than this counts as wrong: rounding would pick its side.
CLEAR = 1e-9
MOST_FEATURES = 120
_PLACES = 7
_MOST_STEPS = 15
_MANY_VALUES = 16
# Features stay below 1,000, so that their products in fixed point fit a BIGINT.
_FARTHEST, _FARTHEST_SQUARED = 1000, 70


@dataclass(frozen=True)
class Feature:
    """A condition as 1 or 0, or a number as z = (x - mean) / spread, with 0 for missing.

    With an `anchor` of -1 or 1 it is -(z - anchor * REACH)² instead, shifted and scaled. Weights
    from 0 up on the two anchors add up to any -a (z - c)² with c between them.
    """

    subject: Attribute | Condition | None
    sql: str
    mean: float = 0.0
    spread: float = 1.0
    anchor: int = 0
    has_missing: bool = False
    places: int = _PLACES  # to which two values of its weight are told apart

    @property
    def is_bounded(self) -> bool:
        return self.anchor != 0

    @property
    def name(self) -> str:
        if self.subject is None:
            return "threshold"
        if isinstance(self.subject, Condition):
            return f"[{condition_text(self.subject)}]"
        name = attribute_text(self.subject)
        if self.anchor:
            return f"{name} near {self.mean + self.anchor * REACH * self.spread:.12g}"
        if (self.mean, self.spread) == (0, 1):
            return name
        shift = f"{'+' if self.mean < 0 else '-'} {number_text(abs(self.mean))}"
        return f"({name} {shift}) / {number_text(self.spread)}"


THRESHOLD = Feature(None, "(-1e0)")


@dataclass(frozen=True)
class Unit:
    """Holds where the weighted features add up to 0 or more. The first feature is THRESHOLD."""

    features: tuple[Feature, ...]
    weights: tuple[float, ...]

    @cached_property
    def terms(self) -> int:
        """How many it prints with. A number that may be missing takes one more for that case."""
        missing = (f.subject for f in self.features if f.has_missing)
        return len(
            {feature.subject for feature in self.features[1:]}
            | {Condition(a, Operator.MISSING) for a in missing if isinstance(a, Attribute)}
        )

    @property
    def length(self) -> float:
        return math.hypot(*self.weights[1:])

    def with_weight(self, at: int, weight: float) -> "Unit":
        return replace(self, weights=(*self.weights[:at], weight, *self.weights[at + 1 :]))

    def moved(self, changes: Sequence[float]) -> "Unit":
        """A bounded weight stops at 0."""
        moves = zip(self.features, self.weights, changes, strict=True)
        weights = (max(w + by, 0.0) if f.is_bounded else w + by for f, w, by in moves)
        return replace(self, weights=tuple(weights))

    def scaled(self, by: float) -> "Unit":
        return replace(self, weights=tuple(weight * by for weight in self.weights))

    def sql(self, without: int | None = None) -> str:
        terms = enumerate(zip(self.weights, self.features, strict=True))
        products = (f"{double(w)} * {f.sql}" for at, (w, f) in terms if at != without and w)
        return f"({' + '.join(products) or '0e0'})"


def shortest(value: float, tolerance: float) -> float:
    """The decimal with the fewest digits within `tolerance` of the value."""
    if abs(value) <= tolerance:
        return 0.0
    spellings = (float(f"{value:.{places}e}") for places in range(17))
    return next(short for short in spellings if abs(short - value) <= tolerance)


@dataclass(frozen=True)
class _Count:
    """The weight of the positive and the negative rows at one level of an attribute."""

    level: Level
    p: float
    n: float


_Offer = tuple[float, list[Feature]]  # how much it tells alone, and what it takes


def features_of(concept: Concept, squared: bool) -> tuple[Feature, ...]:
    """In column order. Of too many, each attribute's best and then the most telling are kept."""
    training, codebook = concept.training, concept.training.codebook
    cells: dict[int, dict[int, tuple[float, float]]] = defaultdict(dict)
    for cell, p, n in training.session.rows(concept.statement("cell_counts"), "count the values"):
        cells[cell // codebook.stride][cell % codebook.stride] = p, n
    ranked = []
    for attribute in training.attributes:
        offers = list(_offers(concept, attribute, cells[slot_of(attribute)], squared))
        best = max(offers, key=lambda offer: offer[0], default=None)
        ranked += [(offer is not best, -offer[0], offer[1]) for offer in offers]
    wanted = sum(len(features) for *_, features in ranked)
    if training.settings.textbook and wanted > MOST_FEATURES:
        raise SqlsqError(
            f"With --textbook, iwp takes at most {MOST_FEATURES} weights, and these columns need"
            f" {wanted:,}. --ignore some, or leave out --textbook to keep the most telling."
        )
    by_merit = sorted(ranked, key=lambda entry: entry[:2])
    sizes = accumulate(len(features) for *_, features in by_merit)
    kept = {
        entry[2][0] for entry, size in zip(by_merit, sizes, strict=True) if size <= MOST_FEATURES
    }
    return THRESHOLD, *(f for *_, features in ranked if features[0] in kept for f in features)


def _offers(
    concept: Concept, attribute: Attribute, cells: dict[int, tuple[float, float]], squared: bool
) -> Iterator[_Offer]:
    training, is_textbook = concept.training, concept.training.settings.textbook

    def indicator(operator: Operator, value: object, p: float, n: float) -> _Offer:
        condition = Condition(attribute, operator, value)
        sql = f"CASE WHEN {training.where([condition])} THEN 1e0 ELSE 0e0 END"
        return _g_statistic(concept, p, n), [Feature(condition, sql)]

    counts = [_Count(level, *cells[level.code]) for level in training.codebook.levels(attribute)]
    has_missing = MISSING in cells
    if not attribute.ordered:
        # Of two values, one says it all. Among many, some look telling by chance.
        is_binary = len(cells) == len(counts) == 2
        is_screened = len(counts) > _MANY_VALUES and not is_textbook
        needed = 2 * math.log(len(counts)) if is_screened else 0
        for count in counts[is_binary:]:
            if _g_statistic(concept, count.p, count.n) >= needed:
                yield indicator(Operator.EQUAL, count.level.low, count.p, count.n)
    elif is_textbook and _bears_arithmetic(attribute, counts):
        yield 0.0, [_as_it_is(attribute, counts)]
    elif len(counts) > 1:
        p_above, n_above = (
            list(accumulate(getattr(count, side) for count in counts[:0:-1]))[::-1] for side in "pn"
        )
        numbers = _numbers(attribute, counts, squared, has_missing)
        if numbers:
            yield max(map(_g_statistic, [concept] * len(p_above), p_above, n_above)), numbers
        else:
            cuts = len(counts) - 1
            for at in sorted(
                {cuts * step // (_MOST_STEPS + 1) for step in range(1, _MOST_STEPS + 1)}
            ):
                threshold = training.codebook.threshold_above(attribute, counts[at].level.code)
                yield indicator(Operator.ABOVE, threshold, p_above[at], n_above[at])
    if has_missing:
        yield indicator(Operator.MISSING, None, *cells[MISSING])


def _g_statistic(concept: Concept, p: float, n: float) -> float:
    """Of a condition that holds for the weights p and n, against the class."""
    gain = information_gain((p, n), (concept.positives, concept.negatives))
    return 2 * gain / concept.row_weight


def _bears_arithmetic(attribute: Attribute, counts: Sequence[_Count]) -> bool:
    if attribute.family not in NUMBERS:
        return False
    return max(-float(counts[0].level.low), float(counts[-1].level.high)) <= 1e100


def _numbers(
    attribute: Attribute, counts: Sequence[_Count], squared: bool, has_missing: bool
) -> list[Feature]:
    """None for dates and for numbers that arithmetic cannot bear, such as infinite ones."""
    if not _bears_arithmetic(attribute, counts) or (squared and len(counts) == 2):
        return []
    least, greatest = float(counts[0].level.low), float(counts[-1].level.high)
    mean, spread = _mean_and_spread(counts, [count.p + count.n for count in counts])
    if squared and any(count.p for count in counts):
        mean, own = _mean_and_spread(counts, [count.p for count in counts])
        spread = own or spread / REACH
    if spread < max(1e-100, 1e-14 * abs(mean)):
        return []
    mean, spread = shortest(mean, spread / 100), shortest(spread, spread / 20)
    x, farthest = work_name(attribute), _FARTHEST_SQUARED if squared else _FARTHEST
    z = f"(({x}::DOUBLE - {double(mean)}) / {double(spread)})"
    z = f"coalesce({z}, 0)" if has_missing else z
    if max(mean - least, greatest - mean) > farthest * spread:
        z = f"least(greatest({z}, -{farthest}), {farthest})"
    if not squared:
        return [Feature(attribute, z, mean, spread, 0, has_missing)]
    return [
        Feature(attribute, f"({z} * ({side} - {z} / {2 * REACH}))", mean, spread, side, has_missing)
        for side in (-1, 1)
    ]


def _as_it_is(attribute: Attribute, counts: Sequence[_Count]) -> Feature:
    """The source does not standardise. The weight of a large number then needs more places."""
    size = max(1.0, -float(counts[0].level.low), float(counts[-1].level.high))
    sql = f"coalesce({work_name(attribute)}::DOUBLE, 0)"
    return Feature(attribute, sql, places=_PLACES + int(math.log10(size)))


def _mean_and_spread(counts: Sequence[_Count], weights: Sequence[float]) -> tuple[float, float]:
    """From the bins, with each tail pulled in so that no outlier sets the scale."""
    running = list(accumulate(weights))
    total = running[-1]
    for tail in (0.05, 0.005, 0.0):
        first = next(at for at, weight in enumerate(running) if weight > tail * total)
        last = next(at for at, weight in enumerate(running) if weight >= (1 - tail) * total)
        if first < last:
            break
    else:
        low, high = float(counts[first].level.low), float(counts[first].level.high)
        return (low + high) / 2, (high - low) / 2
    least, greatest = float(counts[first].level.high), float(counts[last].level.low)
    middles = ((float(count.level.low) + float(count.level.high)) / 2 for count in counts)
    values = [
        (min(max(x, least), greatest), w / total) for x, w in zip(middles, weights, strict=True)
    ]
    mean = math.fsum(x * share for x, share in values)
    return mean, math.sqrt(math.fsum((x - mean) ** 2 * share for x, share in values))
