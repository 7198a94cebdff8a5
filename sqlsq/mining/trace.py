"""Reports Apriori's steps: each level's candidates, and the rules of each frequent itemset."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations, islice
from typing import TYPE_CHECKING, Any

from sqlsq.core.errors import plural
from sqlsq.core.events import Step
from sqlsq.core.presentation import Figure, figure, percent
from sqlsq.db.scratch import Temporary
from sqlsq.mining.options import exact
from sqlsq.mining.statements import sql

if TYPE_CHECKING:
    from sqlsq.mining.apriori import Apriori
    from sqlsq.mining.rules import RuleMaker

Ids = tuple[int, ...]

SHOWN = 100
_PURPOSE = "trace the search"


def trace_items(search: "Apriori") -> None:
    baskets = search.baskets
    select = f"SELECT [item], NULL, count FROM {baskets.items} ORDER BY id LIMIT {SHOWN}"
    _report(search, baskets.work.session.rows(select, _PURPOSE), baskets.items.rows, 0)


def trace_level(search: "Apriori", joined: Temporary, kept: Temporary, counted: str) -> None:
    baskets = search.baskets
    select = sql(
        "trace_level", candidates=joined, counted=counted, lookup=baskets.lookup, limit=SHOWN
    )
    rows = baskets.work.session.rows(select, _PURPOSE)
    _report(search, rows, joined.rows, joined.rows - kept.rows)


def _report(search: "Apriori", rows: Sequence[Any], candidates: int, pruned: int) -> None:
    def line(items: list[str], missing: list[str] | None, count: int) -> tuple[Any, ...]:
        if missing:
            return braces(items), figure(None), f"pruned: {braces(missing)} is not frequent"
        return braces(items), count, "frequent" if count >= search.min_count else "infrequent"

    title = f"Level {len(search.levels)}"
    if len(rows) < candidates:
        title += f" (the first {len(rows)} candidates)"
    frequent = search.levels[-1].table.rows
    search.baskets.work.events.step(
        Step(
            title,
            ("candidate", "count", "verdict"),
            [line(*row) for row in rows],
            f"{plural(candidates, 'candidate')}, {pruned:,} pruned, {frequent:,} frequent",
        )
    )


def trace_rules(maker: "RuleMaker", confidence: float) -> None:
    """For each frequent itemset X and each subset Y, the test of the rule X − Y → Y."""
    baskets, session = maker.baskets, maker.work.session
    select = f"SELECT list_sort(items) AS ids FROM {maker.itemsets.keyed} ORDER BY len(ids), ids"
    itemsets = [tuple(ids) for (ids,) in session.rows(f"{select} LIMIT {SHOWN + 1}", _PURPOSE)]
    rules = [*islice(_splits(itemsets, baskets.consequents), SHOWN + 1)]
    if not rules:
        return
    select = (
        f"SELECT list_sort(items) AS ids, count FROM (FROM {maker.itemsets.keyed} UNION ALL FROM"
        f" {maker.counted}) WHERE ids IN (SELECT unnest($sides::INTEGER[][]))"
    )
    sides = {"sides": [list(side) for whole, left, _ in rules for side in (whole, left)]}
    counts = {tuple(ids): count for ids, count in session.rows(select, _PURPOSE, sides)}
    counts[()] = baskets.transactions
    [names] = maker.work.row(f"SELECT names FROM {baskets.lookup}", _PURPOSE)

    def line(whole: Ids, left: Ids, right: Ids) -> tuple[str, ...]:
        x, rest, y = (braces(sorted(names[id - 1] for id in ids)) for ids in (whole, left, right))
        share = Fraction(counts[whole], counts[left])
        strong = "strong" if left else "holds, but only restates the itemset"
        verdict = strong if share >= exact(confidence) else "weak"
        counted = Figure(f"{counts[whole]}/{counts[left]}")
        return x, f"{rest} -> {y}", counted, percent(float(share)), verdict

    title = "Rules X - Y -> Y, for each frequent itemset X and each subset Y"
    maker.work.events.step(
        Step(
            title + f" (the first {SHOWN})" * (len(rules) > SHOWN),
            ("X", "rule", "counts", "confidence", "verdict"),
            [line(*rule) for rule in rules[:SHOWN]],
            f"A rule is strong if its confidence is at least {confidence:.4g}",
        )
    )


def _splits(itemsets: Sequence[Ids], consequents: int) -> Iterator[tuple[Ids, Ids, Ids]]:
    """An itemset, a left side and a right one. Named consequents have the first ids."""
    for whole in itemsets:
        for size in (1,) if consequents else range(1, len(whole) + 1):
            for right in combinations(whole, size):
                if not consequents or right[0] <= consequents:
                    yield whole, tuple(id for id in whole if id not in right), right


def braces(items: Sequence[str]) -> str:
    return "{" + ", ".join(items) + "}"
