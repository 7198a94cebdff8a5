"""How a model did on some labelled rows, whatever it predicts."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Literal, NamedTuple

from sqlsq.core.statistics import share
from sqlsq.targets.gains import Band
from sqlsq.targets.tallies import Tally

Part = Literal["train", "holdout", "test"]

# In `evidence`: what some rows are worth if all that belong together say the same.
EVERY_UNIT = "units"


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

    @property
    def size(self) -> float:
        return self.covered if self.observations is None else self.observations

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

    def _stored(
        self, own: dict[str, Any], bands: Iterable[Band], cells: Sequence[dict[str, Any]] = ()
    ) -> "StoredEvaluation":
        own = {"source": self.source, "part": self.part, "is_seen": self.is_seen} | own
        own |= {"rows": self.rows, "observations": self.size, "evidence": json.dumps(self.evidence)}
        return StoredEvaluation(own, [*map(vars, self.rules)], [b._asdict() for b in bands], cells)


class StoredEvaluation(NamedTuple):
    """An evaluation as the rows of four tables."""

    own: dict[str, Any]
    rules: Sequence[dict[str, Any]]
    bands: Sequence[dict[str, Any]]
    cells: Sequence[dict[str, Any]]

    def common_fields(self) -> dict[str, Any]:
        names = [each.name for each in fields(RuleScore)]
        rules = tuple(RuleScore(*(score[name] for name in names)) for score in self.rules)
        common = {name: self.own[name] for name in ("source", "part", "is_seen")}
        return common | {"rules": rules, "evidence": json.loads(self.own["evidence"] or "{}")}

    def as_bands(self) -> tuple[Band, ...]:
        return tuple(Band(*(band[name] for name in Band._fields)) for band in self.bands)
