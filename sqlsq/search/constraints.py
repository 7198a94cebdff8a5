"""What every rule of a modern learner must keep to."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from sqlsq.columns.choosing import ordered_candidate
from sqlsq.core.errors import SqlsqError
from sqlsq.db.statements import listed
from sqlsq.model.attributes import ORDERED, Attribute, Family
from sqlsq.model.conditions import Condition, Conditions
from sqlsq.model.derivations import kind_of
from sqlsq.model.text import condition_text
from sqlsq.search.premises import Heuristic, PremiseKind
from sqlsq.training.codebook import MISSING, slot_of
from sqlsq.training.workspace import Training

_LONGEST_RULE = 30
# That one of these is missing is plainer said by a count of 0.
_MISSING_FOR_NO_ROWS = ("share", "avg", "min", "max", "days_since_first", "days_since_last")


@dataclass(frozen=True)
class Constraints:
    training: Training
    longest: int
    fewest: float  # its least `amount`
    # By name, 1 for an attribute with which the prediction must not fall, and -1 for the reverse.
    directions: Mapping[str, int]
    # For scores: each attribute's typical code, for which no condition may hold.
    typical: Mapping[Attribute, int] | None = None

    @classmethod
    def of(cls, training: Training, typical: Mapping[Attribute, int] | None = None) -> Self:
        settings, sample = training.settings, training.sample
        needed = training.target.fewest_rows(sum(sample.observations.values()))
        directions = directions_of(training)
        for each in (c for rule in training.start.rules for c in rule.conditions):
            _check_direction(each, directions.get(each.attribute.name, 0), typical is None)
        return cls(
            training,
            min(filter(None, (settings.max_conditions, settings.size, _LONGEST_RULE))),
            max(needed, (settings.min_coverage or 0) * sample.weight_scale),
            directions,
            typical,
        )

    def signs(self, conditions: Conditions) -> set[int]:
        """Those that a rule's effect must have. There is no such effect if they are two."""
        return {each.slope * self.directions.get(each.attribute.name, 0) for each in conditions} - {
            0
        }

    def upon(self, heuristic: Heuristic) -> Heuristic:
        """It then admits only the premises that keep to them."""
        measures, admit, order = dict(heuristic.measures), [heuristic.admit], heuristic.set_order
        if self.fewest:
            measures["size"] = "amount"
            admit.append(f"size >= {self.fewest}")
        if self._limits:
            barred, first_above, last_at_most = self._limits
            admit.append(
                f"CASE kind WHEN {PremiseKind.ABOVE:d} THEN code >= {first_above}"
                f" WHEN {PremiseKind.AT_MOST:d} THEN code <= {last_at_most}"
                f" ELSE code <> {barred} END"
            )
            # A set never reaches the last value.
            order = order and f"if(code = {barred}, 1e99, least({order}, 1e4))"
        is_free = self.typical is None
        return replace(
            heuristic,
            measures=measures,
            admit=" AND ".join([*admit, *[f"kind <> {PremiseKind.KNOWN:d}"] * (not is_free)]),
            set_order=order,
            negation=is_free and bool(self.training.settings.negation),
            centred=is_free,
        )

    @cached_property
    def _limits(self) -> list[str]:
        """SQL by `slot`: the code that no premise names, and those at which thresholds may lie."""
        codebook, last = self.training.codebook, self.training.codebook.stride
        limits = [usual := (-1, 0, last)] * codebook.slots
        for attribute in self.training.attributes:
            barred, first_above, last_at_most = usual
            levels = (
                codebook.levels(attribute)
                if attribute.special or attribute.name in self.directions
                else []
            )
            if self.typical is not None:
                first_above, last_at_most = self.typical[attribute], self.typical[attribute] - 1
                barred = -1 if attribute.ordered else self.typical[attribute]
            elif direction := self.directions.get(attribute.name):
                # A list is in falling order, so none of its conditions may cease to hold.
                first_above, last_at_most = (0, -1) if direction > 0 else (last, last)
                barred = next((each.code for each in levels if each.low is (direction < 0)), -1)
            if kind_of(attribute) in _MISSING_FOR_NO_ROWS:
                barred = MISSING
            if attribute.special:
                ordinary = (each.code for each in levels if each.low not in attribute.special)
                barred = MISSING if attribute.ordered else next(ordinary, -1)
            limits[slot_of(attribute)] = barred, first_above, last_at_most
        return (
            []
            if set(limits) == {usual}
            else [f"{listed(own)}[slot + 1]" for own in zip(*limits, strict=True)]
        )


def _check_direction(condition: Condition, direction: int, is_list: bool) -> None:
    """Of a starting rule. A score can give either side of a threshold the sign that it needs."""
    is_off_the_scale = {*condition.values} <= {*condition.attribute.special}
    slope = condition.slope * direction
    if direction and (slope < 0 and is_list if slope else not is_off_the_scale):
        flag = "--increasing" if direction > 0 else "--decreasing"
        raise SqlsqError(f"The starting rules test {condition_text(condition)}, against {flag}.")


def directions_of(training: Training) -> dict[str, int]:
    settings, population, directions = training.settings, training.population, dict[str, int]()
    for option, sign in (("increasing", 1), ("decreasing", -1)):
        for given in getattr(settings, option):
            families = {*ORDERED, Family.BOOLEAN}
            name = ordered_candidate(
                population.columns, population.table, given, f"--{option}", families
            ).name
            if directions.setdefault(name, sign) != sign:
                raise SqlsqError(
                    f"The column '{name}' is given to both --increasing and --decreasing."
                )
    return directions
