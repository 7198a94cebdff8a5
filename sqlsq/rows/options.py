"""The options that pick the rows to learn from."""

from dataclasses import dataclass
from typing import Annotated

from sqlsq.columns.options import Roles
from sqlsq.core.options import Check, Option, Options, Seed, Where, holdout_size, refuse_both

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
