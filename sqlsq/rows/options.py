"""The options that pick the rows to learn from."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Annotated

from sqlsq.columns.options import Roles
from sqlsq.core.options import Check, Option, Options, Seed, Where, refuse_both


def _share(holdout: str | float) -> Fraction:
    try:
        numerator, _, denominator = str(holdout).partition("/")
        return Fraction(float(numerator) / float(denominator or 1)).limit_denominator(10**9)
    except (ValueError, ArithmeticError):
        return Fraction(0)


_SHARE = Check("a share between 0 and 1, such as 1/3 or 0.25", lambda given: 0 < _share(given) < 1)


@dataclass(kw_only=True)
class RowChoice(Options):
    where: Where = None
    seed: Seed = 0


@dataclass(kw_only=True)
class Holdout(Options):
    holdout: Annotated[
        str | float | None, Option("Test on this random share, as in 1/3 or 0.25.", "SHARE", _SHARE)
    ] = None
    holdout_where: Annotated[str | None, Option("Test on these rows.", "SQL", is_private=True)] = (
        None
    )

    def _check(self) -> None:
        super()._check()
        refuse_both(self, "holdout", "holdout_where")

    @property
    def holdout_share(self) -> Fraction | None:
        return None if self.holdout is None else _share(self.holdout)


@dataclass(kw_only=True)
class DataOptions(Holdout, RowChoice, Roles):
    """Which rows and columns to learn from. Every learner honours all of these."""
