"""Reports each level of Apriori: its candidates, those pruned, and those found frequent."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from sqlsq.core.errors import plural
from sqlsq.core.events import Step
from sqlsq.core.presentation import figure
from sqlsq.db.scratch import Temporary
from sqlsq.mining.statements import sql

if TYPE_CHECKING:
    from sqlsq.mining.apriori import Apriori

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


def braces(items: Sequence[str]) -> str:
    return "{" + ", ".join(items) + "}"
