"""A model's figures for each segment of the rows, and the segments that stand out."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import NormalDist
from typing import Any, NamedTuple

from sqlglot import exp

from sqlsq.applying.evaluating import evaluations_of
from sqlsq.applying.tallying import TRAIN, Tallying
from sqlsq.core.errors import SqlsqError
from sqlsq.model.attributes import spell
from sqlsq.model.rules import Model
from sqlsq.rows.population import Population
from sqlsq.targets.base import Mean
from sqlsq.targets.figures import Evaluation, Part

MOST_SEGMENTS = 500
# The chance that any of the segments is pointed out for nothing.
_FALSE_ALARMS = 0.01


class _Segment(NamedTuple):
    text: str | None


class SegmentTallying(Tallying):
    """One scan tallies each segment, and all rows as TRAIN."""

    def __init__(self, population: Population, by: exp.Expr) -> None:
        super().__init__(population, parts=by)
        self.values: dict[_Segment, Any] = {}

    def _names_of(self, part: Any) -> Sequence[Any]:
        segment = _Segment(None if part is None or part != part else spell(part))
        self.values.setdefault(segment, part)
        if len(self.values) > MOST_SEGMENTS:
            raise SqlsqError(
                f"--by has over {MOST_SEGMENTS} different values. Group them, as in"
                ' "age // 10" or "date_trunc(\'month\', day)".'
            )
        return [segment, TRAIN]

    def evidence(
        self, means: Callable[[], Mapping[str, Mean]] = dict
    ) -> dict[Any, dict[str, float]]:
        own = {self._names_of(part)[0]: found for part, found in super().evidence(means).items()}
        return own | Tallying(self.population).evidence(means)


def evaluated_by(
    tallying: SegmentTallying, by: str, model: Model, trained: Evaluation
) -> Evaluation:
    """Of all rows, with its `segments` in the order of their values."""
    tallying.by_rule(model)

    def order(segment: _Segment) -> tuple[bool, Any]:
        value = tallying.values[segment]
        is_plain = isinstance(value, int | float) or hasattr(value, "is_finite")
        return segment.text is None, value if is_plain and segment.text else segment.text or ""

    segments = sorted(tallying.values, key=order)
    parts: dict[Any, Part] = dict.fromkeys([TRAIN, *segments], "test")
    whole, *others = evaluations_of(tallying, model, parts, trained)
    found = {segment.text: own for segment, own in zip(segments, others, strict=True)}
    return replace(whole, segments=found, findings=tuple(_findings(whole, by, found)))


def _findings(
    whole: Evaluation, by: str, segments: Mapping[str | None, Evaluation]
) -> Iterator[str]:
    z = NormalDist().inv_cdf(1 - _FALSE_ALARMS / 2 / max(1, len(segments)))
    for name, own in segments.items():
        where = f"Where {by} is {'missing' if name is None else name}"
        findings = own.unfairness(whole, z), own.miscalibration(z)
        yield from (f"{where}, {finding}." for finding in findings if finding)
