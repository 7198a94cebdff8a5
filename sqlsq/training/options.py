"""The options that steer a learner."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Annotated, Any, Literal

from sqlsq.core.errors import SqlsqError
from sqlsq.core.options import Check, Option, Options, real, refuse_both, whole
from sqlsq.targets.classes import OPERATING_POINTS


def _share(given: str | float) -> float:
    text = str(given).strip()
    try:
        return round(float(text[:-1]) / 100, 12) if text.endswith("%") else float(text)
    except ValueError:
        return 0.0


def _is_text_or_numbers(given: Any) -> bool:
    is_list = isinstance(given, list | tuple)
    return all(isinstance(x, int | float) for x in given) if is_list else isinstance(given, str)


_SHARE = Check("a share such as 10% or 0.1", lambda given: 0 < _share(given) <= 1)
_COST = real("a number from 0.0001 to 10000", lambda cost: 1e-4 <= cost <= 1e4)
_LEVEL = real("above 0 and at most 1", lambda level: 0 < level <= 1)
_ABOVE_0 = real("a number from 0.01 to 1000000", lambda n: 0.01 <= n <= 1e6)
_CREDIT_SCALE = {"pdo": 20, "base_score": 600, "base_odds": 50}
_FINITE = real("a number from 0 up", lambda m: 0 <= m < math.inf)


@dataclass(kw_only=True)
class Search(Options):
    """None is "not given". Each learner declares those that it honours, with its defaults."""

    textbook: Annotated[bool, Option("The published algorithm, without the improvements.")] = False
    only_class: Annotated[Any, Option("Rules for this class only.", "VALUE", flag="--class")] = None
    budget: Annotated[
        Any,
        Option(
            "Catch the most events while flagging at most this share of the rows.", "SHARE", _SHARE
        ),
    ] = None
    min_precision: Annotated[
        Any,
        Option(
            "Catch the most events while at least this share of the flagged rows are events.",
            "SHARE",
            _SHARE,
        ),
    ] = None
    cost: Annotated[
        float | None, Option("A missed event costs as much as this many false alarms.", "N", _COST)
    ] = None
    tiers: Annotated[
        bool | None, Option("Only the rules that change a prediction.", flag="--no-tiers")
    ] = None
    size: Annotated[
        int | None,
        Option("The best model with at most this many conditions in all.", "N", whole(1)),
    ] = None
    increasing: Annotated[
        Sequence[str], Option("The risk or the number never falls as this grows.", "COL")
    ] = ()
    decreasing: Annotated[
        Sequence[str], Option("The risk or the number never rises as this grows.", "COL")
    ] = ()
    special: Annotated[
        Sequence[str],
        Option("Codes among a column's numbers, which meet no threshold.", "COL=V1,V2"),
    ] = ()
    effects: Annotated[
        Literal["add", "multiply"] | None,
        Option("What rules do to a number; default multiply if it is never negative."),
    ] = None
    stability: Annotated[
        int | None,
        Option(
            "Learn again on N random halves, and say how often each rule comes back.",
            "N",
            whole(1, 1000),
        ),
    ] = None
    pdo: Annotated[
        float | None,
        Option("A credit scale: the points that double the odds; default 20.", "N", _ABOVE_0),
    ] = None
    base_score: Annotated[
        float | None, Option("A credit scale: the score at --base-odds; default 600.", "N", _FINITE)
    ] = None
    base_odds: Annotated[
        float | None,
        Option("A credit scale: the odds against the event there; default 50.", "N", _ABOVE_0),
    ] = None
    derived: Annotated[bool | None, Option("No parts of times or texts.", flag="--no-derived")] = (
        None
    )
    class_weight: Annotated[
        Literal["balanced"] | None, Option("Make every class count the same.")
    ] = None
    sample: Annotated[int | None, Option("Search about this many rows.", "N", whole(1))] = None
    max_rules: Annotated[
        int | None, Option("The most rules, beside the default.", "N", whole(1))
    ] = None
    max_conditions: Annotated[
        int | None, Option("The most conditions in one rule.", "N", whole(1))
    ] = None
    min_coverage: Annotated[
        int | None, Option("The fewest rows that a rule may cover.", "N", whole(1))
    ] = None
    beam: Annotated[int | None, Option("Candidates kept at each step.", "N", whole(1))] = None
    negation: Annotated[bool | None, Option("No conditions with <>.", flag="--no-negation")] = None
    approximation: Annotated[
        Literal["lower", "upper"] | None, Option("sq: drop or keep impure rules.")
    ] = None
    heuristic: Annotated[
        Literal["entropy", "laplace", "m-estimate"] | None, Option("CN2: how rules are scored.")
    ] = None
    m: Annotated[float | None, Option("CN2: the m of the m-estimate.", "M", _FINITE)] = None
    significance: Annotated[
        float | None, Option("CN2: the level of its test; 1 is no test.", "LEVEL", _LEVEL)
    ] = None
    max_iterations: Annotated[
        int | None, Option("iwp, sphere: the most passes over the weights.", "N", whole(1))
    ] = None
    start: Annotated[
        str | Sequence[float] | None,
        Option(
            "iwp --textbook: the first weights. aq: a condition that picks the seed.",
            "TEXT",
            Check("text or a list of numbers", _is_text_or_numbers),
            is_private=True,
        ),
    ] = None
    force: Annotated[bool, Option("Go on although the search would take minutes.")] = False


@dataclass(kw_only=True)
class Settings(Search):
    arguments: Annotated[
        Any,
        Option("abcn2: arguments in place of the table's own.", is_private=True, python_only=True),
    ] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.budget = self.budget and _share(self.budget)
        self.min_precision = self.min_precision and _share(self.min_precision)

    @property
    def is_judged(self) -> bool:
        """Whether held-back rows say where flagging ends."""
        return bool(self.min_precision or self.cost)

    @property
    def credit_scale(self) -> tuple[float, ...]:
        """--pdo, --base-score and --base-odds, if any of them is given."""
        given = {name: n for name in _CREDIT_SCALE if (n := getattr(self, name)) is not None}
        return tuple(map(float, (_CREDIT_SCALE | given).values())) if given else ()

    def _check(self) -> None:
        super()._check()
        for first, second in combinations((*OPERATING_POINTS, "class_weight"), 2):
            refuse_both(self, first, second)


@dataclass(kw_only=True)
class Starting(Options):
    from_: Annotated[
        str | os.PathLike[str] | None,
        Option(
            "Start from this run's rules, or a rule file's.", "RUN", flag="--from", is_private=True
        ),
    ] = None
    add: Annotated[
        int | None, Option("With --from: the most new rules. 0 only refits.", "N", whole(0))
    ] = None
    tune: Annotated[bool, Option("With --from: move thresholds, and drop what is useless.")] = False

    def _check(self) -> None:
        super()._check()
        if self.from_ is None and (self.tune or self.add is not None):
            raise SqlsqError(f"{'--tune' if self.tune else '--add'} needs --from.")
        self.from_ = self.from_ and os.fspath(self.from_)
