"""A scorecard's rules on one attribute, read as the bands into which they part its values."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Context, Decimal
from itertools import count, pairwise
from math import prod

from sqlsq.model.attributes import Attribute, Value
from sqlsq.model.conditions import Condition, Operator, one_of
from sqlsq.model.rules import AMOUNT_PLACES, ONE, ZERO, AllOf, Model, Resolution, Rule
from sqlsq.model.text import effect_of, in_order, value_text

MISSING_TEXT, OTHER_TEXT = "missing", "any other"


@dataclass(frozen=True)
class ColumnBand:
    """The missing values, some `values`, or else those over `low` and up to `high`."""

    attribute: Attribute
    low: Value = None
    high: Value = None
    values: tuple[Value, ...] = ()
    is_missing: bool = False
    without: tuple[Value, ...] = ()  # values in that range which have other bands
    rules: tuple[int, ...] = ()  # the numbers of those that hold for it
    own_rule: int | None = None  # of the one that parts it from the more typical bands

    def meets(self, conditions: Iterable[Condition]) -> bool:
        if self.is_missing or self.values:
            return all(each.holds(next(iter(self.values), None)) for each in conditions)
        return all(map(self._range_meets, conditions))

    def _range_meets(self, condition: Condition) -> bool:
        if condition.operator is Operator.ABOVE:
            return self.low is not None and self.low >= condition.value
        if condition.operator is Operator.AT_MOST:
            return self.high is not None and self.high <= condition.value
        return condition.operator in (Operator.NOT_EQUAL, Operator.KNOWN)

    @property
    def bounds(self) -> list[Condition]:
        sides = ((Operator.ABOVE, self.low), (Operator.AT_MOST, self.high))
        return [Condition(self.attribute, side, end) for side, end in sides if end is not None]

    @property
    def body(self) -> AllOf:
        attribute = self.attribute
        if self.is_missing:
            return AllOf((Condition(attribute, Operator.MISSING),))
        if self.values:
            return AllOf((one_of(attribute, self.values),))
        others = (Condition(attribute, Operator.NOT_EQUAL, value) for value in self.without)
        return AllOf((*self.bounds, *others) or (Condition(attribute, Operator.KNOWN),))

    @property
    def text(self) -> str:
        """
        >>> ColumnBand(Attribute("age", "INTEGER"), 30, 45).text
        'over 30 up to 45'
        """
        return " ".join(self.pieces)

    @property
    def pieces(self) -> list[str]:
        """Between which its text may break across lines."""
        if self.is_missing:
            return [MISSING_TEXT]
        named = (value_text(value) for value in in_order(self.attribute, self.values))
        if values := [f"'{text}'" if text.lower() == MISSING_TEXT else text for text in named]:
            return [*(f"{text}," for text in values[:-1]), values[-1]]
        ends = (f"{'over' if c.slope > 0 else 'up to'} {value_text(c.value)}" for c in self.bounds)
        return [" ".join(ends) or OTHER_TEXT]


def banded_attribute(rule: Rule) -> Attribute | None:
    """The one that a rule tests alone, if bands can say what it does."""
    tested = {condition.attribute for condition in rule.conditions}
    has_words = any(condition.is_on_a_word for condition in rule.conditions)
    is_banded = isinstance(rule.body, AllOf) and len(tested) == 1 and not has_words
    return tested.pop() if is_banded else None


def bands_of(model: Model) -> list[ColumnBand]:
    """Block after block, in the order of their first rules."""
    blocks: dict[Attribute, dict[int, Rule]] = defaultdict(dict)
    for number, rule in enumerate(model.rules if model.has_bands else (), start=1):
        if attribute := banded_attribute(rule):
            blocks[attribute][number] = rule
    return [band for block in blocks.items() for band in _block(*block)]


def _block(attribute: Attribute, rules: dict[int, Rule]) -> list[ColumnBand]:
    def with_rules(band: ColumnBand) -> ColumnBand:
        return replace(band, rules=tuple(n for n, r in rules.items() if band.meets(r.conditions)))

    conditions = [each for rule in rules.values() for each in rule.conditions]
    named = {value for each in conditions if not each.is_threshold for value in each.values}
    ends = sorted({each.value for each in conditions if each.is_threshold})
    ranges = [ColumnBand(attribute, *pair) for pair in pairwise([None, *ends, None])]
    ranges = [
        replace(
            band, without=tuple(v for v in sorted(named) if all(c.holds(v) for c in band.bounds))
        )
        for band in ranges
    ]
    sets: dict[object, list[Value]] = defaultdict(list)
    for value in sorted(named | {*attribute.special}):
        alike = with_rules(ColumnBand(attribute, values=(value,))).rules
        sets[alike, value if value in attribute.special else None].append(value)
    if not ends:
        ranges = [replace(ranges[0], without=tuple(sorted(named | {*attribute.special})))]
    listed = [ColumnBand(attribute, values=tuple(values)) for values in sets.values()]
    parts = [*ranges, *listed] if ends else [*listed, *ranges]
    bands = [*map(with_rules, (*parts, ColumnBand(attribute, is_missing=True)))]
    for number, rule in rules.items():
        met = [at for at, band in enumerate(bands) if number in band.rules]
        in_ranges = [at for at in met if bands[at].bounds]
        for at in in_ranges[-1:] if in_ranges and rule.conditions[0].slope < 0 else met[:1]:
            bands[at] = replace(bands[at], own_rule=bands[at].own_rule or number)
    return bands


def band_effects(model: Model, block: Sequence[ColumnBand]) -> list[Decimal]:
    """Each band's points, amount or factor. A factor has the digits that give its rule back."""
    effects = [[effect_of(model, model.rules[at - 1]) for at in band.rules] for band in block]
    if model.resolution is not Resolution.MULTIPLIED_FACTORS:
        return [sum(own, ZERO) for own in effects]
    steps = sorted(
        effect_of(model, model.rules[at - 1]) for at in {n for b in block for n in b.rules}
    )
    for digits in range(3, AMOUNT_PLACES):
        factors = [Context(prec=digits).plus(prod(own, start=ONE)) for own in effects]
        if sorted(step for _, step in steps_of(block, factors, multiplies=True)) == steps:
            break
    return factors


def steps_of(
    block: Sequence[ColumnBand], effects: Sequence[Decimal], multiplies: bool
) -> list[tuple[AllOf, Decimal]]:
    """Rules that give each band its effect, outwards from a range that has none."""
    neutral, digits = Decimal(multiplies), max(3, *(len(e.as_tuple().digits) for e in effects))
    wanted, ranges = dict(zip(block, effects, strict=True)), _ranges(block)
    middle = min(ranges, key=lambda band: (wanted[band] != neutral, bool(band.own_rule)))
    at, steps = ranges.index(middle), list[tuple[AllOf, Decimal]]()
    bodies = [
        (middle, AllOf((Condition(middle.attribute, Operator.KNOWN),))),
        *((band, AllOf((band.bounds[-1],))) for band in ranges[:at][::-1]),
        *((band, AllOf((band.bounds[0],))) for band in ranges[at + 1 :]),
        *((band, band.body) for band in block if band not in ranges),
    ]
    for band, body in bodies:
        held = [step for own, step in steps if band.meets(own.conditions)]
        if multiplies:
            step = next(_factors(prod(held, start=ONE), wanted[band], digits))
        else:
            step = wanted[band] - sum(held)
        steps += [(body, step)] * (step != neutral)
    order = [body for _, body in sorted(bodies, key=lambda each: block.index(each[0]))]
    return sorted(steps, key=lambda step: order.index(step[0]))


def _ranges(block: Iterable[ColumnBand]) -> list[ColumnBand]:
    return [band for band in block if not (band.values or band.is_missing)]


def _factors(so_far: Decimal, wanted: Decimal, digits: int) -> Iterator[Decimal]:
    """Those that lead from one factor to another, to so many digits. The shortest is first."""
    tried = (Context(prec=length).divide(wanted, so_far) for length in count(1))
    return (each for each in tried if Context(prec=digits).multiply(so_far, each) == wanted)
