"""The options that say what columns are for."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from sqlsq.core.options import Option, Options

TargetOption = Annotated[
    str | None, Option("What to predict; default the declared or last column.", "COL")
]
Ignore = Annotated[Sequence[str], Option("Leave this column out.", "COL")]


@dataclass(kw_only=True)
class ColumnChoice(Options):
    ignore: Ignore = ()
    use: Annotated[Sequence[str], Option("Keep a column that would be left out.", "COL")] = ()
    nominal: Annotated[Sequence[str], Option("Take this column's numbers as symbols.", "COL")] = ()


@dataclass(kw_only=True)
class AttributeChoice(ColumnChoice):
    numeric: Annotated[Literal["thresholds", "values"], Option("How numbers are tested.")] = (
        "thresholds"
    )


@dataclass(kw_only=True)
class Labels(Options):
    target: TargetOption = None
    target_kind: Annotated[
        Literal["class", "number"] | None, Option("What a numeric target is; default guessed.")
    ] = None
    count: Annotated[str | None, Option("How many observations a row stands for.", "COL")] = None
    survey_weight: Annotated[
        str | None, Option("How many rows of the population a row stands for.", "COL")
    ] = None
    weight: Annotated[str | None, Option("How much a row matters, such as its amount.", "COL")] = (
        None
    )
    group: Annotated[
        str | None,
        Option("Rows with one value belong together, as evidence and in a split.", "COL"),
    ] = None
    time: Annotated[
        str | None, Option("Test on the latest rows, and keep dates out of rules.", "COL")
    ] = None


@dataclass(kw_only=True)
class Roles(AttributeChoice, Labels):
    """All that decides a classifier's columns."""
