"""Chooses the thresholds that the user left out: the strictest that still leave enough to read."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

from sqlsq.db.scratch import Scratch
from sqlsq.mining.apriori import Apriori
from sqlsq.mining.baskets import Baskets
from sqlsq.mining.limits import TooLarge
from sqlsq.mining.options import Thresholds, count_for
from sqlsq.mining.significance import USUAL_LEVEL
from sqlsq.mining.statements import sql

Found = TypeVar("Found")

ENOUGH_ITEMSETS = 200
TOO_MANY_ITEMSETS = 20_000
ENOUGH_RULES = 20
_LOW_SUPPORT = 0.0005
MOST_ITEMSETS = 150_000
_MOST_JOINS = 5_000_000
_MOST_BYTES_COMPARED = 10**10
_LONGEST = 4

_SUPPORTS = (
    *(0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.15, 0.1),
    *(float(f"{digit}e-{power}") for power in range(2, 10) for digit in (5, 2, 1)),
)
_PERCENTAGES = (90, 80, 70, 60, 50, 40, 30, 20, 10, 5, 1, 0)


@dataclass(frozen=True)
class Support:
    count: int
    share: float | None = None  # if the count came from one


@dataclass(frozen=True)
class Trial:
    """What a search at some support gave."""

    anything: bool
    enough: bool


def choose_support(transactions: int, attempt: Callable[[int], Trial]) -> Support:
    """Lowers the support until there is enough. `attempt` raises TooLarge for too much."""
    best = None
    for support in _ladder(transactions):
        try:
            trial = attempt(support.count)
        except TooLarge:
            return best or support
        if trial.enough:
            return support
        best = support if trial.anything else None
    return support


def _ladder(transactions: int) -> Iterator[Support]:
    # What a handful of transactions have in common is chance, where there are many.
    lowest = min(transactions, max(2, min(5, transactions // 100)))
    supports = {count_for(share, transactions): share for share in reversed(_SUPPORTS)}
    for count in sorted(supports, reverse=True):
        if count > lowest:
            yield Support(count, supports[count])
    yield Support(lowest)


def lowest_support(transactions: int, search: Callable[[int], Found]) -> tuple[Support, Found]:
    """For a search that leaves the choice of rules to their p-values, and may raise TooLarge."""
    least = count_for(_LOW_SUPPORT, transactions)
    highest, *lower = (support for support in _ladder(transactions) if support.count >= least)
    for support in reversed(lower):
        with suppress(TooLarge):
            return support, search(support.count)
    return highest, search(highest.count)


def affordable_search(baskets: Baskets, min_count: int, max_length: int | None) -> Apriori:
    """Itemsets as long as can be afforded.

    It raises TooLarge if not even the pairs fit, or the length that was asked for.
    """
    if max_length:
        return Apriori(baskets, min_count, max_length, MOST_ITEMSETS).search()
    return _Deepening(baskets, min_count, 1, MOST_ITEMSETS).search()


class _Deepening(Apriori):
    """Takes each level for the last, so that those before it are a whole result if it fails."""

    def search(self) -> Apriori:
        self._count_items()
        self.max_length = 2
        self._search_on()
        for length in range(3, _LONGEST + 1):
            joins, bytes_each = self.levels[-1].joins, self._bitmaps and self._bitmaps.bytes_each
            if joins > _MOST_JOINS or joins * (bytes_each or 0) > _MOST_BYTES_COMPARED:
                break
            self.max_length = length
            try:
                self._search_on()
            except TooLarge:
                self.max_length = length - 1
                del self.levels[length - 1 :]
                break
        self._replace_bitmaps(None)
        return self


def choose_confidence(work: Scratch, rules: str, highest: int = 90) -> float:
    """The highest round confidence that enough rules with a lift above 1 reach.

    It is never so high that it hides every significant rule.
    """
    select = sql("confidence_census", rules=rules, significance=USUAL_LEVEL)
    census = work.session.rows(select, "choose a confidence")
    surest = max(
        (percentage for percentage, _, is_significant in census if is_significant), default=100
    )
    reaching = {
        least: sum(rules for percentage, rules, _ in census if percentage >= least)
        for least in _PERCENTAGES
        if least <= min(highest, surest)
    }
    enough = [least for least, rules in reaching.items() if rules >= ENOUGH_RULES and least >= 10]
    some = [least for least, rules in reaching.items() if rules and least <= 50]
    return (enough or some or [50])[0] / 100


def chosen_note(
    asked: Thresholds, support: Support, confidence: float | None, length: int | None = None
) -> list[str]:
    """Says, as options, what was chosen."""
    options = []
    if not asked.limits_support:
        share = f"--min-support {support.share or 0:.10f}".rstrip("0")
        options.append(share if support.share else f"--min-count {support.count}")
    if length:
        options.append(f"--max-length {length}")
    if confidence is not None and asked.min_confidence is None:
        options.append(f"--min-confidence {confidence:g}")
    if asked.level and asked.significance is None:
        options.append(f"--significance {asked.level:g}")
    if not options:
        return []
    *others, last = options
    return [f"Chose {', '.join(others)}{' and ' if others else ''}{last} for a readable result."]
