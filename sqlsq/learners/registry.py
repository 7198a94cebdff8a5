"""Every algorithm's name, and the settings that it honours with their defaults."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

from sqlsq.core.errors import SqlsqError
from sqlsq.core.lazy import imported
from sqlsq.core.options import flag_of, given_in
from sqlsq.learners.effort import check_shape
from sqlsq.model.rules import Model
from sqlsq.rows.population import Population
from sqlsq.targets.classes import OPERATING_POINTS, Classes
from sqlsq.training.options import Settings
from sqlsq.training.workspace import Training

DEFAULT = Classes.usual_algorithm


@dataclass(frozen=True)
class Learner:
    """One without `sample` among its defaults sees every row, and without `bins` every value."""

    function: str  # module:name, imported when it is used
    defaults: Mapping[str, Any]
    bins: int | None = None
    gatherer: str | None = None  # a function that adds to the settings what the database holds
    widener: str | None = None  # one that adds the derived attributes which its settings name
    takes_numbers_as_symbols: bool = False
    is_modern: bool = False  # it ranks the risk of an event, and predicts numbers too
    largest: float | None = None  # rows × columns × classes, beyond which it takes minutes
    nodes_a_class: int = 0  # if a step of its search counts a row in so many for each class

    def learn(self, training: Training) -> Model:
        if self.largest:
            check_shape(training, self.largest)
        model: Model = imported(f"learners.{self.function}")(training)
        return model

    def view_of(self, population: Population, settings: Settings) -> Population:
        """The rows with their columns as this learner takes them."""
        if self.widener:
            population = imported(f"learners.{self.widener}")(population, settings)
        if not self.takes_numbers_as_symbols:
            return population
        columns = population.columns
        symbols = tuple(replace(attribute, ordered=False) for attribute in columns.candidates)
        return replace(population, columns=replace(columns, candidates=symbols))

    def gather(self, population: Population, settings: Settings) -> Settings:
        """Settings that are complete, so that a run can be repeated from its copy of them."""
        return (
            imported(f"learners.{self.gatherer}")(population, settings)
            if self.gatherer
            else settings
        )


_LIMITS = dict.fromkeys(("only_class", "max_conditions", "max_rules", "min_coverage")) | {
    "negation": True,
    "derived": False,
}
_SAMPLED = _LIMITS | {"sample": 20_000, "class_weight": None}
_CN2 = _SAMPLED | {"beam": 5, "max_conditions": 5, "significance": 0.05, "m": None}
_ARGUED = _CN2 | {"heuristic": "m-estimate", "max_conditions": None, "arguments": None}
_AIMED = (
    _SAMPLED
    | dict.fromkeys((*OPERATING_POINTS, "size", "stability"))
    | dict.fromkeys(("increasing", "decreasing", "special"), ())
    | {"derived": True}
)
_CONCEPT = {k: v for k, v in _SAMPLED.items() if k not in ("max_rules", "min_coverage")}


def _bounded(
    function: str,
    defaults: Mapping[str, Any],
    largest: float,
    bins: int | None = None,
    gatherer: str | None = None,
) -> Learner:
    return Learner(function, {**defaults, "force": False}, bins, gatherer, largest=largest)


def _added(
    function: str,
    max_conditions: int,
    sample: int,
    largest: float,
    bins: int,
    also: Collection[str] = (),
) -> Learner:
    own: dict[str, Any] = {"sample": sample, "beam": 4, "max_conditions": max_conditions}
    own |= dict.fromkeys(("effects", *also))
    return replace(_bounded(function, _AIMED | own, largest, bins), is_modern=True, nodes_a_class=2)


LEARNERS = {
    "sq-pruned": Learner("lists:learn", _AIMED | {"beam": 6, "tiers": True}, 32, is_modern=True),
    "sq": _bounded("classic.sq:learn", _LIMITS | {"approximation": "lower"}, 1e6),
    "aq": _bounded("classic.aq:learn", _LIMITS | {"beam": 5, "start": None}, 3e5),
    "cn2": _bounded(
        "classic.cn2:ordered", _CN2 | {"heuristic": "entropy"}, 5e6, 32, "classic.cn2:complete"
    ),
    "cn2-unordered": _bounded(
        "classic.cn2:unordered", _CN2 | {"heuristic": "laplace"}, 5e6, 32, "classic.cn2:complete"
    ),
    "abcn2": replace(
        _bounded("classic.abcn2:learn", _ARGUED, 5e6, 32, "classic.abcn2:gather"),
        widener="classic.abcn2:widen",
    ),
    "scorecard": _added(
        "additive:scorecard",
        max_conditions=3,
        sample=20_000,
        largest=2e7,
        bins=32,
        also=("pdo", "base_score", "base_odds"),
    ),
    "boost": _added("additive:boost", max_conditions=5, sample=50_000, largest=1e7, bins=64),
    "hct": _bounded("classic.criteria:hct", _CONCEPT | {"beam": 5}, 2e7, 128),
    "trg": _bounded("classic.criteria:trg", _CONCEPT, 2e8, 128),
    "trs": _bounded("classic.criteria:trs", _CONCEPT, 2e8, 128),
    "iwp": _bounded("classic.linear:learn", _CONCEPT | {"max_iterations": 10}, 3e5, 32),
    "sphere": _bounded("classic.sphere:learn", _CONCEPT | {"max_iterations": 10}, 2e5, 32),
}
MODERN = [name for name, learner in LEARNERS.items() if learner.is_modern]


def _as_published(name: str, without: Collection[str] = (), **defaults: Any) -> Learner:
    """It sees every row and every value, and no limit binds it unless the user sets one."""
    usual = LEARNERS[name]
    unlimited = {key: None for key in ("sample", "max_conditions") if key in usual.defaults}
    settings = {**usual.defaults, **unlimited, **defaults, "textbook": True}
    kept = {key: value for key, value in settings.items() if key not in without}
    return replace(usual, defaults=kept, bins=None)


# What --textbook makes of the learners that have a source.
TEXTBOOK = {
    "sq": replace(_as_published("sq"), takes_numbers_as_symbols=True),
    **{name: _as_published(name) for name in ("aq", "cn2", "cn2-unordered")},
    "abcn2": _as_published("abcn2", without=["significance"]),
    **{name: _as_published(name) for name in ("hct", "trg", "trs")},
    "iwp": _as_published("iwp", without=["max_conditions"], max_iterations=100, start=None),
}


def learner_of(algorithm: str, settings: Settings) -> Learner:
    return (TEXTBOOK if settings.textbook and algorithm in TEXTBOOK else LEARNERS)[algorithm]


def choose_algorithm(name: str | None, settings: Settings) -> str:
    name = name or ("scorecard" if settings.credit_scale else None)
    name = name or ("sq" if settings.approximation or settings.textbook else DEFAULT)
    if name not in LEARNERS:
        raise SqlsqError(f"There is no algorithm '{name}'. There are: {_names()}.")
    return name


def _names(setting: str | None = None) -> str:
    if setting == "textbook":
        return ", ".join(TEXTBOOK)
    usual = [name for name, each in LEARNERS.items() if not setting or setting in each.defaults]
    published = (n for n, each in TEXTBOOK.items() if setting in each.defaults and n not in usual)
    return ", ".join([*usual, *(f"{name} --textbook" for name in published)])


def honoured(algorithm: str, settings: Settings) -> dict[str, Any]:
    return {name: getattr(settings, name) for name in learner_of(algorithm, settings).defaults}


def with_defaults(algorithm: str, settings: Settings) -> Settings:
    """A setting that the algorithm cannot honour is refused, never ignored."""
    defaults = learner_of(algorithm, settings).defaults
    given = given_in(settings)
    for name in sorted(given.keys() - defaults.keys()):
        if name in LEARNERS[algorithm].defaults:
            raise SqlsqError(f"With --textbook, {algorithm} has no {flag_of(settings, name)}.")
        if name in learner_of(algorithm, replace(settings, textbook=True)).defaults:
            raise SqlsqError(f"{algorithm} takes {flag_of(settings, name)} only with --textbook.")
        raise SqlsqError(
            f"{algorithm} cannot honour {flag_of(settings, name)}. It is for: {_names(name)}."
        )
    return replace(settings, **{**defaults, **given})
