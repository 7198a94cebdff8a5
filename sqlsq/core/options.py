"""An option is declared once, as an annotated field of a dataclass.

The command line, the Python keywords, the estimator's parameters and a run's stored parameters
all follow from that field.

>>> @dataclass(kw_only=True)
... class Search(Options):
...     beam: Annotated[int, Option("Candidates kept at each step.", "N", whole(1))] = 3
>>> parameters_of(Search(beam=5))
{'beam': 5}
>>> Search(beam=0)
Traceback (most recent call last):
sqlsq.core.errors.SqlsqError: --beam is a whole number from 1 up, not 0.
"""

import inspect
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import MISSING, dataclass, fields
from fractions import Fraction
from functools import cache, wraps
from numbers import Real
from types import UnionType
from typing import (
    Annotated,
    Any,
    Concatenate,
    Literal,
    ParamSpec,
    TypeVar,
    Union,
    cast,
    get_args,
    get_origin,
)

from sqlsq.core.errors import SqlsqError

Keywords = ParamSpec("Keywords")
Group = TypeVar("Group", bound="Options")
Owner = TypeVar("Owner")
Result = TypeVar("Result")

LARGEST_WHOLE = 2**63 - 1


@dataclass(frozen=True)
class Check:
    """`expected` completes the sentence "--option is …"."""

    expected: str
    accepts: Callable[[Any], bool]


def whole(least: int, most: int = LARGEST_WHOLE) -> Check:
    span = "up" if most == LARGEST_WHOLE else f"to {most:,}"
    return Check(
        f"a whole number from {least:,} {span}",
        lambda value: isinstance(value, int) and least <= value <= most,
    )


def real(expected: str, accepts: Callable[[Any], bool]) -> Check:
    return Check(expected, lambda value: isinstance(value, Real) and accepts(value))


@dataclass(frozen=True)
class Option:
    """What a field's name, type and default do not say.

    A Literal type lists the choices, and a Sequence makes the option repeatable.
    """

    help: str
    metavar: str | None = None
    check: Check | None = None
    flag: str | None = None  # where it is not the field's name
    envvar: str | None = None
    is_stored: bool = True  # among a run's parameters
    is_private: bool = False  # a report withholds it, as it may quote a row
    python_only: bool = False


@dataclass(frozen=True)
class Declared:
    """A field with its `Option`. `type` is the first of the types that it accepts."""

    name: str
    type: Any
    default: Any
    option: Option
    is_positional: bool
    is_optional: bool

    @property
    def flag(self) -> str:
        return self.option.flag or "--" + self.name.replace("_", "-")

    @property
    def choices(self) -> tuple[str, ...]:
        return get_args(self.type) if get_origin(self.type) is Literal else ()

    @property
    def is_repeatable(self) -> bool:
        return get_origin(self.type) is Sequence

    def is_default(self, value: Any) -> bool:
        # A data frame must not be compared with ==.
        return value is None or (self.default not in (None, MISSING) and value == self.default)

    def checked(self, value: Any) -> Any:
        """None stands for the default, unless the type has None, and one value for a list."""
        if value is None:
            return None if self.default is MISSING or self.is_optional else self.default
        if self.is_repeatable:
            values = value if isinstance(value, list | tuple | set | frozenset) else [value]
            return tuple(dict.fromkeys(map(get_args(self.type)[0], values)))
        if self.choices and value not in self.choices:
            *others, last = self.choices
            either = f"{', '.join(others)} or {last}" if others else last
            raise SqlsqError(f"{self.flag} is {either}, not {value!r}.")
        if self.option.metavar == "COL" and not isinstance(value, str):
            raise SqlsqError(f"{self.flag} is the name of a column, not {value!r}.")
        if (check := self.option.check) and not check.accepts(value):
            raise SqlsqError(f"{self.flag} is {check.expected}, not {value!r}.")
        return value


@dataclass
class Options:
    """A group of options. Groups are combined by inheritance."""

    def __post_init__(self) -> None:
        for name, each in declared(type(self)).items():
            setattr(self, name, each.checked(getattr(self, name)))
        self._check()

    def _check(self) -> None:
        """Refuses options that do not go together. An override calls this too."""


def declared(group: type[Options]) -> dict[str, Declared]:
    return _declared(cast(Any, group))


@cache
def _declared(group: Any) -> dict[str, Declared]:
    return {
        each.name: declaration(each.name, each.type, each.default, not each.kw_only)
        for each in fields(group)
    }


def declaration(name: str, annotation: Any, default: Any, is_positional: bool) -> Declared:
    accepted, option = get_args(annotation)
    types = get_args(accepted) if get_origin(accepted) in (Union, UnionType) else (accepted,)
    return Declared(name, types[0], default, option, is_positional, type(None) in types)


def flag_of(options: Options, name: str) -> str:
    return declared(type(options))[name].flag


def given_in(options: Options) -> dict[str, Any]:
    """The options that differ from their defaults."""
    values = ((each, getattr(options, name)) for name, each in declared(type(options)).items())
    return {each.name: value for each, value in values if not each.is_default(value)}


def flags_of(group: type[Options], values: Mapping[str, Any]) -> list[str]:
    """The words of a command line that gives these values.

    >>> flags_of(Destination, {"into": "scored", "replace": True})
    ['--into', 'scored', '--replace']
    """
    words: list[str] = []
    for name, value in values.items():
        flag = declared(group)[name].flag
        for each in value if isinstance(value, list | tuple) else [value]:
            words += [flag] if isinstance(each, bool) else [flag, str(each)]
    return words


def refuse_both(options: Options, first: str, second: str) -> None:
    if getattr(options, first) is not None and getattr(options, second) is not None:
        flags = f"{flag_of(options, first)} or {flag_of(options, second)}"
        raise SqlsqError(f"Give either {flags}, not both.")


def parameters_of(options: Options) -> dict[str, Any]:
    """What a run stores, under the Python keywords: those are public, and so never change."""
    stored = (name for name, each in declared(type(options)).items() if each.option.is_stored)
    values = {name: getattr(options, name) for name in stored}
    return {name: list(v) if isinstance(v, tuple) else v for name, v in values.items()}


def picked(group: type[Group], values: Options | Mapping[str, Any]) -> Group:
    """One group's options, out of a larger group or out of a run's stored parameters."""
    known = vars(values) if isinstance(values, Options) else values
    return group(**{name: known[name] for name in declared(group) if name in known})


def takes(
    group: Callable[Keywords, Group],
) -> Callable[[Callable[[Owner, Group], Result]], Callable[Concatenate[Owner, Keywords], Result]]:
    """Lets a function of a group of options be called with the group's own arguments."""

    def decorate(function: Callable[[Owner, Group], Result]) -> Any:
        @wraps(function)
        def call(owner: Owner, /, *values: Keywords.args, **keywords: Keywords.kwargs) -> Result:
            return function(owner, group(*values, **keywords))

        # For notebooks and help(). Editors read the types above.
        own = inspect.signature(function)
        parameters = [
            each.replace(annotation=get_args(each.annotation)[0])
            for each in inspect.signature(group).parameters.values()
        ]
        first = next(iter(own.parameters.values()))
        signature = own.replace(parameters=[first, *parameters])
        vars(call).update(__signature__=signature, options=group)
        return call

    return decorate


Replace = Annotated[bool, Option("Overwrite what has that name.", is_stored=False)]
Where = Annotated[str | None, Option("Use only the rows that meet this.", "SQL", is_private=True)]
Seed = Annotated[
    int,
    Option(
        "Fixes the split, the sample and random choices.",
        "N",
        Check("a whole number of at most 18 digits", whole(-LARGEST_WHOLE).accepts),
    ),
]


@dataclass(kw_only=True)
class Destination(Options):
    into: Annotated[str | None, Option("Write the rows to this table.", "TABLE")] = None
    output: Annotated[
        str | os.PathLike[str] | None, Option("Write the rows to this file.", "FILE")
    ] = None
    replace: Replace = False

    def _check(self) -> None:
        super()._check()
        refuse_both(self, "into", "output")


def holdout_size(holdout: str | float) -> Fraction:
    """A share below 1, or a number of rows. 0 for what is neither.

    >>> [str(holdout_size(given)) for given in ("1/3", 0.25, "20%", 50, "many")]
    ['1/3', '1/4', '1/5', '50', '0']
    """
    text = str(holdout).strip()
    numerator, _, denominator = text.replace("%", "/100").partition("/")
    try:
        size = Fraction(float(numerator) / float(denominator or 1)).limit_denominator(10**9)
    except (ValueError, ArithmeticError):
        return Fraction(0)
    return size if 0 < size < 1 or text.isdecimal() else Fraction(0)
