"""Every algorithm's name, and the settings that it honours with their defaults."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from sqlsq.core.errors import SqlsqError
from sqlsq.core.lazy import imported
from sqlsq.core.options import flag_of, given_in
from sqlsq.model.rules import Model
from sqlsq.rows.population import Population
from sqlsq.training.options import Settings
from sqlsq.training.workspace import Training

DEFAULT = "sq-pruned"


@dataclass(frozen=True)
class Learner:
    """One without `sample` among its defaults sees every row, and without `bins` every value."""

    function: str  # module:name, imported when it is used
    defaults: Mapping[str, Any]
    bins: int | None = None
    gatherer: str | None = None  # a function that adds to the settings what the database holds

    def learn(self, training: Training) -> Model:
        model: Model = imported(f"learners.{self.function}")(training)
        return model

    def gather(self, population: Population, settings: Settings) -> Settings:
        """Settings that are complete, so that a run can be repeated from its copy of them."""
        return (
            imported(f"learners.{self.gatherer}")(population, settings)
            if self.gatherer
            else settings
        )


_LIMITS = dict.fromkeys(("only_class", "max_conditions", "max_rules", "min_coverage")) | {
    "negation": True
}
_SAMPLED = _LIMITS | {"sample": 20_000, "class_weight": None}
_CN2 = _SAMPLED | {"beam": 5, "max_conditions": 5, "significance": 0.05, "m": None}
_ARGUED = _CN2 | {"heuristic": "m-estimate", "max_conditions": None, "arguments": None}
_BOOSTED = _SAMPLED | {"sample": 50_000, "max_rules": 100, "max_conditions": 5, "beam": 1}
_CONCEPT = {k: v for k, v in _SAMPLED.items() if k not in ("max_rules", "min_coverage")}

LEARNERS = {
    "sq-pruned": Learner("pruned:learn", _SAMPLED | {"beam": 3}, bins=32),
    "sq": Learner("sq:learn", _LIMITS | {"approximation": "lower"}),
    "aq": Learner("aq:learn", _LIMITS | {"beam": 5}),
    "cn2": Learner("cn2:ordered", _CN2 | {"heuristic": "entropy"}, 32, "cn2:complete"),
    "cn2-unordered": Learner("cn2:unordered", _CN2 | {"heuristic": "laplace"}, 32, "cn2:complete"),
    "abcn2": Learner("abcn2:learn", _ARGUED, 32, "abcn2:gather"),
    "boost": Learner("boost:learn", _BOOSTED, bins=64),
    "hct": Learner("criteria:hct", _CONCEPT | {"beam": 5}, bins=128),
    "trg": Learner("criteria:trg", _CONCEPT, bins=128),
    "trs": Learner("criteria:trs", _CONCEPT, bins=128),
    "iwp": Learner("linear:learn", _CONCEPT | {"max_iterations": 10}, bins=32),
    "sphere": Learner("sphere:learn", _CONCEPT | {"max_iterations": 10}, bins=32),
}


def choose_algorithm(name: str | None, settings: Settings) -> str:
    name = name or ("sq" if settings.approximation else DEFAULT)
    if name not in LEARNERS:
        raise SqlsqError(f"There is no algorithm '{name}'. There are: {_names()}.")
    return name


def _names(setting: str | None = None) -> str:
    return ", ".join(
        name for name, learner in LEARNERS.items() if not setting or setting in learner.defaults
    )


def honoured(algorithm: str, settings: Settings) -> dict[str, Any]:
    return {name: getattr(settings, name) for name in LEARNERS[algorithm].defaults}


def with_defaults(algorithm: str, settings: Settings) -> Settings:
    """A setting that the algorithm cannot honour is refused, never ignored."""
    defaults = LEARNERS[algorithm].defaults
    given = given_in(settings)
    for name in sorted(given.keys() - defaults.keys()):
        raise SqlsqError(
            f"{algorithm} cannot honour {flag_of(settings, name)}. It is for: {_names(name)}."
        )
    return replace(settings, **{**defaults, **given})
