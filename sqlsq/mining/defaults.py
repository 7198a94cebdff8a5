"""Chooses the thresholds that the user left out: the strictest that still leave enough to read."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from sqlsq.db.scratch import Scratch
from sqlsq.mining.limits import TooLarge
from sqlsq.mining.options import count_for
from sqlsq.mining.statements import sql

ENOUGH_ITEMSETS = 200
TOO_MANY_ITEMSETS = 20_000
ENOUGH_RULES = 20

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


def choose_confidence(work: Scratch, rules: str, transactions: int, highest: int = 90) -> float:
    """The highest round confidence that enough rules with a lift above 1 reach."""
    select = sql("confidence_census", rules=rules, transactions=transactions)
    census = work.session.rows(select, "choose a confidence")
    reaching = {
        least: sum(rules for percentage, rules in census if percentage >= least)
        for least in _PERCENTAGES
        if least <= highest
    }
    enough = [least for least, rules in reaching.items() if rules >= ENOUGH_RULES and least >= 10]
    some = [least for least, rules in reaching.items() if rules and least <= 50]
    return (enough or some or [50])[0] / 100


def chosen_note(support: Support | None, confidence: float | None) -> list[str]:
    """Says, as options, what was chosen."""
    options = []
    if support and support.share:
        options.append(f"--min-support {support.share:.10f}".rstrip("0"))
    elif support:
        options.append(f"--min-count {support.count}")
    if confidence is not None:
        options.append(f"--min-confidence {confidence:g}")
    return [f"Chose {' and '.join(options)} for a readable result."] if options else []
