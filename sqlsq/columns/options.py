"""The options that say what columns are for."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from sqlsq.core.options import Option, Options

TargetOption = Annotated[
    str | None, Option("The class; default the declared or last column.", "COL")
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
    weight: Annotated[str | None, Option("How often each row counts.", "COL")] = None


@dataclass(kw_only=True)
class Roles(AttributeChoice, Labels):
    """All that decides a classifier's columns."""
