"""Adds up new rows by period, class and deciding rule: one scan for hundreds of rules."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import Any, NamedTuple

from sqlglot import exp

from sqlsq.core.errors import SqlsqError
from sqlsq.db.trees import column, grouped, named, select
from sqlsq.engines.base import Engine
from sqlsq.model.attributes import spell

MOST_PERIODS = 1000
NO_PERIOD = "(none)"
_MOST_GROUPS = 2_000_000
# At six sums each, they stay below PostgreSQL's limit on a result's columns.
_TOTALS_A_STATEMENT = 250


@dataclass(frozen=True)
class Total:
    """Sums over some named cells of a row."""

    cells: Mapping[str, exp.Expr]
    sums: Sequence[exp.Expr]


class Group(NamedTuple):
    label: int | None  # a class's position, -1 for an unknown one, and None without a label
    rule: int | None  # in a list, the number of the rule that decides


# The sums of each total, by its name and then by group.
Sums = dict[Any, dict[Group, Sequence[Any]]]


def scan(
    engine: Engine,
    rows: exp.Select,
    cells: Mapping[str, exp.Expr],
    totals: Mapping[Any, Total],
    groups_a_period: int,
) -> dict[str | None, Sums]:
    """By period, in order. `cells` serve every total: label, rule, and if asked for, period."""
    keys = [name for name in ("label", "rule", "period") if name in cells]
    most = min(MOST_PERIODS * groups_a_period, _MOST_GROUPS)
    found: dict[Any, Sums] = defaultdict(lambda: defaultdict(dict))
    waiting = iter(totals.items())
    while batch := dict(islice(waiting, _TOTALS_A_STATEMENT)):
        every = {**cells, **{k: cell for each in batch.values() for k, cell in each.cells.items()}}
        inner = rows.select(*(named(cell.copy(), k) for k, cell in every.items()), append=False)
        sums = (total.copy() for each in batch.values() for total in each.sums)
        query = grouped(select([*map(column, keys), *sums], inner), len(keys))
        groups = engine.rows(query.limit(most + 1, copy=False), "check the rows")
        for label, rule, *rest in groups:
            figures = iter(rest)
            period = _period(next(figures)) if "period" in cells else None
            for name, each in batch.items():
                own = [figure or 0 for figure in islice(figures, len(each.sums))]
                found[period][name][Group(label, rule)] = own
        if len(groups) > most or len(found) > MOST_PERIODS:
            raise SqlsqError(
                f"--by gives too many periods; the most is {MOST_PERIODS:,}. Round it, as in"
                " date_trunc('week', day), or pick rows with --where."
            )
    if "period" not in cells:
        return dict(found)
    return {_name(period): found[period] for period in sorted(found, key=lambda p: (p is None, p))}


def _period(value: Any) -> Any:
    if isinstance(value, list | dict | bytes | bytearray):
        raise SqlsqError("--by must give a date, a number or a text.")
    return value if value == value else None


def _name(period: Any) -> str:
    if period is None:
        return NO_PERIOD
    text = spell(period)
    return text.removesuffix(" 00:00:00") if isinstance(period, datetime) else text
