"""The options that pick the rows to learn from."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Annotated

from sqlsq.columns.options import Roles
from sqlsq.core.options import Check, Option, Options, Seed, Where, refuse_both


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


_SIZE = Check(
    "a share between 0 and 1, such as 1/3 or 0.25, or a number of rows",
    lambda given: holdout_size(given) > 0,
)


@dataclass(kw_only=True)
class RowChoice(Options):
    where: Where = None
    seed: Seed = 0
    keep_copies: Annotated[
        bool, Option("Rows that look like copies are separate observations.")
    ] = False


@dataclass(kw_only=True)
class Holdout(Options):
    holdout: Annotated[
        str | float | None,
        Option("Test on a share, as in 1/3, or on a number of rows.", "SIZE", _SIZE),
    ] = None
    holdout_where: Annotated[str | None, Option("Test on these rows.", "SQL", is_private=True)] = (
        None
    )

    def _check(self) -> None:
        super()._check()
        refuse_both(self, "holdout", "holdout_where")


@dataclass(kw_only=True)
class DataOptions(Holdout, RowChoice, Roles):
    """Which rows and columns to learn from. Every learner honours all of these."""
