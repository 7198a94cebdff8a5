"""The options of associate, sequences and anomalies, and thresholds as exact SQL."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from fractions import Fraction
from typing import Annotated, Any, Literal

from sqlsq.columns.options import ColumnChoice
from sqlsq.core.errors import SqlsqError
from sqlsq.core.options import (
    LARGEST_WHOLE,
    Check,
    Option,
    Options,
    Seed,
    Where,
    flag_of,
    given_in,
    real,
    refuse_both,
    whole,
)
from sqlsq.engines.sources import Source
from sqlsq.mining.significance import USUAL_LEVEL

MOST_BINS = 100
LONGEST_CHAIN = 20

Measure = Literal["lift", "confidence", "support", "count", "leverage", "conviction", "p_value"]
Transaction = Annotated[
    Sequence[str], Option("What names the basket, in a table with one item a row.", "COL")
]
Item = Annotated[
    Sequence[str],
    Option("The items. Without --transaction, a row is a basket of these cells.", "COL"),
]
Time = Annotated[str, Option("A column of dates, times or numbers.", "COL")]
_LIFT = real("a number of 0 or more", lambda lift: 0 <= lift < LARGEST_WHOLE)
_SIGNIFICANCE = real("between 0 and 1", lambda level: 0 < level < 1)


METRIC = re.compile(r"\s*(?:count(?:\(\s*\*?\s*\))?|(sum|avg)\s*\(\s*(\S.*?)\s*\))\s*", re.I | re.S)
_METRIC = Check("count, sum(COL) or avg(COL)", lambda given: bool(METRIC.fullmatch(str(given))))


def _amount(given: object) -> float:
    """Of a number, or of a text such as 0.2 or 2/9. Anything else is NaN."""
    numerator, slash, denominator = str(given).partition("/")
    try:
        return float(numerator) / (float(denominator) if slash else 1)
    except (ValueError, ArithmeticError):
        return math.nan


_SUPPORT = Check(
    "a share above 0 and at most 1 (for a number of transactions, use --min-count)",
    lambda given: 0 < _amount(given) <= 1,
)
_CONFIDENCE = Check("a share from 0 to 1", lambda given: 0 <= _amount(given) <= 1)
_HOLDOUT = Check(
    "a share such as 1/5 or 0.2, or a whole number of baskets",
    lambda given: (
        0 < _amount(given) < 1 or (str(given).isdecimal() and 0 < _amount(given) < math.inf)
    ),
)


@dataclass(kw_only=True)
class Thresholds(Options):
    where: Where = None
    min_support: Annotated[
        str | float | None,
        Option("The least support, as in 0.01 or 2/9; default chosen.", "SHARE", _SUPPORT),
    ] = None
    min_count: Annotated[int | None, Option("The same, as a count.", "N", whole(1))] = None
    min_confidence: Annotated[
        str | float | None, Option("The least confidence; default chosen.", "SHARE", _CONFIDENCE)
    ] = None
    min_lift: Annotated[float | None, Option("The least lift.", "LIFT", _LIFT)] = None
    consequent: Annotated[
        Sequence[str], Option("Search only for rules that conclude this.", "ITEM")
    ] = ()
    antecedent: Annotated[
        Sequence[str], Option("Keep only rules with this on their left.", "ITEM")
    ] = ()
    exclude: Annotated[Sequence[str], Option("Leave this item out.", "ITEM")] = ()
    significance: Annotated[
        float | None,
        Option(
            "Keep only rules this unlikely to be chance; 0.05 if no threshold is given.",
            "P",
            _SIGNIFICANCE,
        ),
    ] = None
    sort: Annotated[Measure | None, Option("List the rules by this measure.")] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.min_support, self.min_confidence = self.support, self.confidence

    def _check(self) -> None:
        super()._check()
        refuse_both(self, "min_support", "min_count")

    @property
    def support(self) -> float | None:
        return None if self.min_support is None else _amount(self.min_support)

    @property
    def confidence(self) -> float | None:
        return None if self.min_confidence is None else _amount(self.min_confidence)

    def count_among(self, transactions: int) -> int | None:
        """The least count that is frequent, if a threshold says."""
        return self.min_count if self.support is None else count_for(self.support, transactions)

    @property
    def level(self) -> float | None:
        """The p-value that a rule must reach. Thresholds that are given take its place."""
        if self.limits_support or self.limits_rules:
            return self.significance
        return self.significance or USUAL_LEVEL

    @property
    def limits_support(self) -> bool:
        return self.min_support is not None or self.min_count is not None

    @property
    def limits_rules(self) -> bool:
        return self.min_confidence is not None or self.min_lift is not None


@dataclass(kw_only=True)
class ItemChoice(ColumnChoice):
    """How an ordinary table's columns become items."""

    bins: Annotated[int, Option("Ranges for numbers and dates.", "N", whole(2, MOST_BINS))] = 4


@dataclass(kw_only=True)
class AssociateOptions(ItemChoice, Thresholds):
    transaction: Transaction = ()
    item: Item = ()
    max_length: Annotated[
        int | None, Option("The most items in an itemset or a rule.", "N", whole(1))
    ] = None
    itemsets: Annotated[
        Literal["all", "closed", "maximal"], Option("Which frequent itemsets to store.")
    ] = "all"
    itemsets_only: Annotated[bool, Option("Make no rules.")] = False
    keep_redundant: Annotated[bool, Option("Keep rules that a shorter one is as sure of.")] = False
    textbook: Annotated[bool, Option("The published Apriori: every strong rule.")] = False
    taxonomy: Annotated[
        Source, Option("A table or file of child and parent items.", "SOURCE", is_private=True)
    ] = None
    differences: Annotated[bool, Option("Find rules that fail for a child in the taxonomy.")] = (
        False
    )
    holdout: Annotated[
        str | float | None,
        Option("Score recommend on this share of the baskets, as in 1/5.", "SHARE", _HOLDOUT),
    ] = None
    seed: Seed = 0

    @property
    def level(self) -> float | None:
        is_untested = self.textbook or self.itemsets_only or self.max_length == 1
        return None if is_untested else super().level

    @property
    def keeps_redundant(self) -> bool:
        return self.keep_redundant or self.textbook

    def held_out(self, baskets: int) -> int:
        amount = exact(_amount(self.holdout))
        return int(amount) if amount >= 1 else round(amount * baskets)

    def _check(self) -> None:
        super()._check()
        if self.differences and self.taxonomy is None:
            raise SqlsqError("--differences compares parents with children: it needs --taxonomy.")
        if self.textbook and self.significance:
            raise SqlsqError("--textbook keeps every strong rule, so it takes no --significance.")
        about_rules = (
            *("min_confidence", "min_lift", "significance", "antecedent", "sort"),
            *("keep_redundant", "differences", "holdout"),
        )
        for name in about_rules if self.itemsets_only else ():
            if name in given_in(self):
                raise SqlsqError(
                    f"{flag_of(self, name)} is about rules, and --itemsets-only makes none."
                )


@dataclass(kw_only=True)
class SequenceOptions(Thresholds):
    entity: Annotated[str, Option("Whose event a row is, as a customer.", "COL")]
    time: Time
    item: Annotated[str, Option("What happened.", "COL")]
    max_gap: Annotated[
        str | float | timedelta | None, Option("The longest wait, as in '7 days' or 3.", "G")
    ] = None
    min_gap: Annotated[
        str | float | timedelta | None, Option("The shortest wait, as in '1 hour' or 3.", "G")
    ] = None
    max_length: Annotated[
        int, Option("The most steps in a chain.", "N", whole(2, LONGEST_CHAIN))
    ] = 2

    def __post_init__(self) -> None:
        super().__post_init__()
        self.min_gap, self.max_gap = _gap_text(self.min_gap), _gap_text(self.max_gap)


def _gap_text(gap: str | float | timedelta | None) -> str | None:
    if isinstance(gap, timedelta):
        return f"{gap // timedelta(microseconds=1)} microseconds"
    return None if gap is None else str(gap)


@dataclass(kw_only=True)
class AnomalyOptions(ItemChoice):
    time: Time
    metric: Annotated[
        str | None,
        Option("Find the segments that moved this number.", "count|sum(COL)|avg(COL)", _METRIC),
    ] = None
    bins: Annotated[
        int | None,
        Option("Ranges for numbers; default 4, or 10 with --metric.", "N", whole(2, MOST_BINS)),
    ] = None  # type: ignore[assignment]
    since: Annotated[Any, Option("Rows from this time on are the recent ones.", "T")]
    baseline: Annotated[
        str | None, Option("Compare only with earlier rows that meet this.", "SQL", is_private=True)
    ] = None
    where: Where = None
    significance: Annotated[
        float, Option("The accepted chance of a false alarm.", "P", _SIGNIFICANCE)
    ] = 0.05
    seed: Seed = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        self.since = str(self.since)
        self.bins = self.bins or (10 if self.metric else 4)


def exact(number: float) -> Fraction:
    """The fraction that a float was meant to be: 7/100 for 0.07, and 5/9 for 5 / 9."""
    simple = Fraction(number).limit_denominator(10**7)
    return simple if float(simple) == number else Fraction(str(number)).limit_denominator(10**17)


def count_for(support: float, transactions: int) -> int:
    return max(1, math.ceil(exact(support) * transactions))


def confident(confidence: float | None) -> str:
    """An exact SQL condition on a rule's counts."""
    least = exact(confidence or 0)
    return f"count::HUGEINT * {least.denominator} >= antecedent_count::HUGEINT * {least.numerator}"


def lifted(lift: float | None, transactions: int) -> str:
    least = exact(lift or 0)
    return (
        f"count::HUGEINT * {transactions * least.denominator}"
        f" >= antecedent_count::HUGEINT * consequent_count * {least.numerator}"
    )
