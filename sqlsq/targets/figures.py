"""How a model did on some labelled rows, whatever it predicts."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Literal, NamedTuple

from sqlsq.core.statistics import Z, share
from sqlsq.targets.gains import Band
from sqlsq.targets.tallies import Tally

Part = Literal["train", "holdout", "test"]

# In `evidence`: what some rows are worth if all that belong together say the same.
EVERY_UNIT = "units"


class Estimate(NamedTuple):
    value: float | None
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class RuleScore:
    """`covered` and `correct` are rows. The rest is of the `observations` that those stand for."""

    rule: int
    covered: int
    correct: int | None
    observations: float | None = None
    events: float | None = None
    weighted_precision: float | None = None
    mean: float | None = None
    precision: float | None = None
    # Of an audit: the rows for which it holds and no other rule that flags does.
    only_covered: int | None = None
    only_correct: int | None = None

    @property
    def size(self) -> float:
        return self.covered if self.observations is None else self.observations

    @property
    def rate(self) -> float | None:
        return None if self.events is None else share(self.events, self.observations or 0)


@dataclass(frozen=True)
class BandScore:
    """A scorecard's band, with the `rules` that hold for it."""

    attribute: str
    band: str
    predicate: str
    rules: Sequence[int]
    covered: int
    observations: float | None
    events: float | None
    mean: float | None

    @property
    def rate(self) -> float | None:
        return None if self.events is None else share(self.events, self.observations or 0)


@dataclass(frozen=True)
class Counted:
    """Some labelled rows under a model: by the index of each rule, and by their verdict."""

    source: str
    part: Part
    by_rule: Tally
    by_verdict: Tally
    is_counted: bool  # whether a row may be other than one observation
    is_weighted: bool
    evidence: Mapping[str, float]


@dataclass(frozen=True, kw_only=True)
class Evaluation(ABC):
    source: str
    part: Part
    rules: tuple[RuleScore, ...]
    band_scores: tuple[BandScore, ...] = ()
    # Of `evaluate`: the same figures for each value of --by, and what stands out.
    segments: Mapping[str | None, "Evaluation"] = field(default_factory=dict, compare=False)
    findings: tuple[str, ...] = field(default=(), compare=False)
    is_seen: bool = False  # whether the run learned from these rows
    # Where rows belong together or have survey weights: see `independent_rows`.
    evidence: Mapping[str, float] = field(default_factory=dict)

    @property
    @abstractmethod
    def rows(self) -> int: ...

    @property
    @abstractmethod
    def size(self) -> float:
        """The observations that they stand for."""

    @property
    @abstractmethod
    def score(self) -> tuple[str, float | None]:
        """The one figure by which runs are compared, with its name."""

    @property
    @abstractmethod
    def in_brief(self) -> str:
        """Completes "it had …"."""

    @property
    def means(self) -> tuple[float | None, float | None]:
        """The event's rate or the number's mean, and the mean risk or prediction."""
        return None, None

    @abstractmethod
    def estimates(self, z: float = Z) -> dict[str, Estimate]:
        """Its main figures by name, each with an interval of so many standard errors."""

    def miscalibration(self, z: float) -> str | None:
        """Says so if the mean risk or prediction is clearly and notably off."""
        return None

    def unfairness(self, whole: "Evaluation", z: float) -> str | None:
        """Says so if far more of these rows are flagged than their rate explains."""
        return None

    @property
    def class_sizes(self) -> dict[str, float]:
        """The observations of each class that the model knows, in its order."""
        return {}

    @property
    def unknown_rows(self) -> dict[str, int]:
        """The rows of each class that it does not."""
        return {}

    @abstractmethod
    def fold_figures(self, has_point: bool) -> dict[str, Any]:
        """Its part of a row of sq.comparisons. `has_point` says that an option set the flagging."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]: ...

    @abstractmethod
    def stored(self) -> "StoredEvaluation": ...

    def with_segments(self) -> dict[str, Any]:
        """`to_dict`, and what `evaluate` adds."""
        segments = [
            {
                "segment": name,
                **own.to_dict(),
                "intervals": {n: e[1:] for n, e in own.estimates().items()},
            }
            for name, own in self.segments.items()
        ]
        return self.to_dict() | {"segments": segments, "findings": list(self.findings)}

    def _stored(
        self, own: dict[str, Any], bands: Iterable[Band], cells: Sequence[dict[str, Any]] = ()
    ) -> "StoredEvaluation":
        own = {"source": self.source, "part": self.part, "is_seen": self.is_seen} | own
        own |= {"rows": self.rows, "observations": self.size, "evidence": json.dumps(self.evidence)}
        rules, gains = [*map(vars, self.rules)], [band._asdict() for band in bands]
        scores = [{"position": at} | vars(each) for at, each in enumerate(self.band_scores)]
        return StoredEvaluation(own, rules, gains, cells, scores)


class StoredEvaluation(NamedTuple):
    """An evaluation as the rows of five tables."""

    own: dict[str, Any]
    rules: Sequence[dict[str, Any]]
    bands: Sequence[dict[str, Any]]
    cells: Sequence[dict[str, Any]]
    band_scores: Sequence[dict[str, Any]]

    def common_fields(self) -> dict[str, Any]:
        def each(kind: type, rows: Iterable[dict[str, Any]]) -> tuple[Any, ...]:
            return tuple(kind(*(row[own.name] for own in fields(kind))) for row in rows)

        return {name: self.own[name] for name in ("source", "part", "is_seen")} | {
            "rules": each(RuleScore, self.rules),
            "band_scores": each(BandScore, self.band_scores),
            "evidence": json.loads(self.own["evidence"] or "{}"),
        }

    def as_bands(self) -> tuple[Band, ...]:
        return tuple(Band(*(band[name] for name in Band._fields)) for band in self.bands)
