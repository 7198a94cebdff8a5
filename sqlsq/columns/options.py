"""The options that say what columns are for."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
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
class Relating(Options):
    related: Annotated[
        Sequence[str],
        Option(
            "Learn from this table too: SOURCE ON KEY [= COL] [AT TIME].", "TABLE", is_private=True
        ),
    ] = ()
    predict: Annotated[
        str | None,
        Option("Make the target from later rows: count(orders, next 90 days) = 0.", "TEXT"),
    ] = None
    every: Annotated[
        str | None, Option("With --predict: between two moments; default its horizon.", "SPAN")
    ] = None


@dataclass(kw_only=True)
class Roles(Relating, AttributeChoice, Labels):
    """All that decides a classifier's columns."""

    derive: Annotated[
        Sequence[str], Option("An attribute of your own: burden = debt / income.", "NAME=SQL")
    ] = ()


@dataclass(kw_only=True)
class NewerTables(Options):
    related: Annotated[
        Sequence[str], Option("In the place of one of the run's related tables.", "TABLE")
    ] = ()


@dataclass(kw_only=True)
class AsOf(NewerTables):
    as_of: Annotated[
        str | date | None, Option("For a run with --predict: the moment to predict from.", "TIME")
    ] = None
