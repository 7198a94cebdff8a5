"""The options that steer a learner."""

import math
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from sqlsq.core.options import Option, Options, real, whole

_LEVEL = real("above 0 and at most 1", lambda level: 0 < level <= 1)
_FINITE = real("a number from 0 up", lambda m: 0 <= m < math.inf)


@dataclass(kw_only=True)
class Search(Options):
    """None is "not given". Each learner declares those that it honours, with its defaults."""

    textbook: Annotated[bool, Option("The published algorithm, without the improvements.")] = False
    only_class: Annotated[Any, Option("Rules for this class only.", "VALUE", flag="--class")] = None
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


@dataclass(kw_only=True)
class Settings(Search):
    arguments: Annotated[
        Any,
        Option("abcn2: arguments in place of the table's own.", is_private=True, python_only=True),
    ] = None
