"""--predict: makes a row for each entity at each moment, with what happened next as its target."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime, timedelta
from fractions import Fraction
from itertools import accumulate, pairwise
from zoneinfo import ZoneInfo

from sqlsq.columns.scope import Scope, span_of
from sqlsq.core.errors import SqlsqError
from sqlsq.core.moments import EPOCH, MICROSECOND, ticks_of
from sqlsq.core.options import holdout_size
from sqlsq.db import trees
from sqlsq.db.catalog import Column, Table
from sqlsq.db.statements import statement
from sqlsq.dialects.aggregates import RowSource, key_and_time, moment_of
from sqlsq.dialects.base import Dialect
from sqlsq.engines.base import Engine
from sqlsq.model.attributes import spell
from sqlsq.model.derivations import NO, ONE_DAY, ONE_SECOND, YES, Aggregate, Forecast, Link
from sqlsq.model.parsing import SIGN, SPELLINGS
from sqlsq.model.scanner import NUMBER, Mistake
from sqlsq.related.widening import bound_aggregate, relation_of, widening_sql

AS_OF, OUTCOME = "as_of", "outcome"
MOST_MOMENTS = 120
_HELD_OUT = Fraction(1, 4)
_COMPARED = re.compile(rf"(.+\))\s*(?:({SIGN})\s*([-+]?{NUMBER}))?\s*", re.IGNORECASE | re.DOTALL)
# Times are stray if so few rows lie beyond a gap as long as so many of the longest others.
_STRAY_SHARE, _GAPS, _LEAST_GAP = 0.01, 5, 30 * ONE_DAY


def stated_forecast(
    scope: Scope, links: Sequence[Link], predict: str, every: str | None
) -> Forecast:
    """Without its moments."""
    found = _COMPARED.fullmatch(predict.strip())
    try:
        is_sum = found and re.match(r"(?i:count|sum)\s*\(", found[1])
        outcome = scope.outcome(found[1]) if found and is_sum else None
        spacing = span_of(every) if every else None
    except Mistake as mistake:
        raise SqlsqError(f"--predict: {mistake}") from None
    own = outcome and outcome.derivation
    if not (found and outcome and isinstance(own, Aggregate) and own.is_ahead and own.window):
        raise SqlsqError(
            "--predict is a count or sum over the time to come, as in"
            f' "count(orders, next 90 days) = 0", not {predict!r}.'
        )
    comparison = (SPELLINGS.get(found[2], found[2]), float(found[3])) if found[2] else None
    history = tuple(link for link in links if link.time and link.own == own.link.own)
    return Forecast(outcome, comparison, spacing or own.window, history)


def with_moments(
    engine: Engine, forecast: Forecast, holdout: str | float | None, holds_out: bool
) -> Forecast:
    """Back from the last whose horizon the data covers. None reaches into a held-out one."""
    link, horizon, every = forecast.aggregate.link, forecast.horizon.micros, forecast.every.micros
    start, end = _covered(engine, link)
    start = max(start - horizon, min(_covered(engine, each)[0] for each in forecast.history))
    last = end - horizon
    last -= last % math.gcd(horizon, every, ONE_DAY)
    moments = [*range(last, start, -every)][:MOST_MOMENTS][::-1]
    held = _held_out(len(moments), holdout) if holds_out else 0
    trained = [at for at in moments if not held or at + horizon <= moments[-held]]
    if not trained or (not holds_out and every < horizon):
        raise SqlsqError(
            f"{link.name} runs from {_time(start):%Y-%m-%d} to {_time(end):%Y-%m-%d}, which is too"
            f" short to learn from one horizon of {forecast.horizon} and test on a later one."
            if not trained
            else "Horizons would overlap across this split. Leave out --every, or use --holdout."
        )
    kept = tuple(map(_time, [*trained, *moments[len(moments) - held :]]))
    return replace(forecast, moments=kept, trained=len(trained))


def _held_out(moments: int, holdout: str | float | None) -> int:
    share = holdout_size(holdout) if holdout else _HELD_OUT
    if share >= 1:
        raise SqlsqError("With --predict, --holdout is a share of the moments, such as 1/3.")
    return min(moments, max(1, math.floor(moments * share)))


def later_moments(engine: Engine, forecast: Forecast, links: Sequence[Link]) -> list[datetime]:
    """Those after the training horizons whose own horizon is over."""
    link = next(each for each in links if each.name == forecast.aggregate.link.name)
    horizon, every = forecast.horizon.micros, forecast.every.micros
    latest = int(ticks_of(forecast.moments[forecast.trained - 1])) // MICROSECOND
    first = latest + every * math.ceil(horizon / every)
    moments = range(first, _covered(engine, link)[1] - horizon + 1, every)[-MOST_MOMENTS:]
    if not moments:
        raise SqlsqError(
            f"No outcome since training is in yet: {link.name} must reach {_time(first + horizon)}."
        )
    return [*map(_time, moments)]


def latest_moment(engine: Engine, links: Iterable[Link]) -> datetime:
    """Just after the latest related row."""
    return _time(max(_covered(engine, link)[1] for link in links if link.time))


def moment_given(as_of: str | date, zone: str | None) -> datetime:
    try:
        moment = datetime.fromisoformat(str(as_of).strip())
    except ValueError:
        raise SqlsqError(f"--as-of is a time such as 2024-01-31 08:30, not {as_of!r}.") from None
    return (
        moment.astimezone(ZoneInfo(zone or "UTC")).replace(tzinfo=None) if moment.tzinfo else moment
    )


def _time(micros: int) -> datetime:
    return EPOCH + timedelta(microseconds=micros)


def _covered(engine: Engine, link: Link) -> tuple[int, int]:
    """From the first related row to just after the last, stray times aside."""
    related = relation_of(engine, link.table)
    at = key_and_time(link, related)[1]
    query = (
        f"SELECT MIN({at}), MAX({at}), COUNT(*) FROM {related.sql} WHERE {at} IS NOT NULL"
        f" GROUP BY FLOOR({engine.dialect.as_double(at)} / {ONE_DAY})"
    )
    days = sorted(engine.fetch(query, f"find the times of {link.name}"))
    if not days:
        raise SqlsqError(f"{link.name} has no row with a time.")
    so_far = [*accumulate(size for *_, size in days)]
    few = max(1, _STRAY_SHARE * so_far[-1])
    gaps = [later[0] - earlier[1] for earlier, later in pairwise(days)]
    inner = (gap for gap, size in zip(gaps, so_far, strict=False) if few < size < so_far[-1] - few)
    usual = max(_LEAST_GAP, _GAPS * max(inner, default=math.inf))
    breaks = [at for at, gap in enumerate(gaps) if gap > usual]
    first = max((at + 1 for at in breaks if so_far[at] <= few), default=0)
    last = min((at for at in breaks if at >= first), default=-1)
    step = ONE_DAY if link.is_daily else ONE_SECOND
    return days[first][0], days[last][1] // step * step + step


def rows_at(engine: Engine, entities: Table, moment: datetime) -> Table:
    """Every entity at that moment."""
    rows = relation_of(engine, entities).sql
    own = ", ".join(
        engine.dialect.quoted(c.name) for c in entities.columns if c.name.lower() != AS_OF
    )
    query = f"SELECT {own}, {timestamp(engine.dialect, moment)} AS {AS_OF} FROM {rows}"
    return _with_columns(entities, engine.kept(query, "make the rows"), {AS_OF: "TIMESTAMP"})


def past_rows(
    engine: Engine,
    entities: Table,
    forecast: Forecast,
    moments: Sequence[datetime],
    links: Sequence[Link],
) -> Table:
    """Each entity at each moment by which it has some history. `links` know their tables."""
    dialect, known = engine.dialect, {link.name: link for link in links}
    link, rows = known[forecast.aggregate.link.name], relation_of(engine, entities)
    own = rows.cells.comparable(link.own)
    _check_entities(engine, entities, link, own)
    engine.session.events.progress("Making the rows")
    firsts = []
    for each in (known[one.name] for one in forecast.history):
        key, at = key_and_time(each, related := relation_of(engine, each.table))
        firsts.append(f"SELECT {key} AS sq_key, MIN({at}) AS sq_at FROM {related.sql} GROUP BY 1")
    query = statement(
        "related/moments",
        rows=rows.sql,
        own=own,
        firsts=" UNION ALL ".join(firsts),
        moments=" UNION ALL ".join(f"SELECT {timestamp(dialect, at)} AS {AS_OF}" for at in moments),
        now=moment_of(link, rows.cells),
    )
    made = RowSource(
        engine.render(trees.table(*engine.kept(query, "make the rows"))), rows.predicates
    )
    outcome = bound_aggregate(forecast.aggregate, link)
    target, type_ = outcome.column_name, forecast.outcome.type
    if forecast.comparison:
        sign, bound = forecast.comparison
        target = f"CASE WHEN {target} {sign} {bound!r} THEN '{YES}' ELSE '{NO}' END"
        type_ = "VARCHAR"
    names = ", ".join(dialect.quoted(each.name) for each in entities.columns)
    labelled = widening_sql(engine, made, [outcome])
    query = f"SELECT {names}, {AS_OF}, {target} AS {OUTCOME} FROM ({labelled}) AS sq_labelled"
    path = engine.kept(query, "make the target")
    return _with_columns(entities, path, {AS_OF: "TIMESTAMP", OUTCOME: type_})


def _check_entities(engine: Engine, entities: Table, link: Link, own: str) -> None:
    for name in filter(entities.find_column, (AS_OF, OUTCOME)):
        raise SqlsqError(
            f"--predict makes the column {name}, and {entities.name} has one. Rename it in a view."
        )
    query = f"SELECT COUNT({own}) - COUNT(DISTINCT {own}) FROM {relation_of(engine, entities).sql}"
    if engine.fetch(query, "count the entities")[0][0]:
        raise SqlsqError(
            f"--predict takes a table with one row for each {link.own.name}, and {entities.name}"
            " has several for some."
        )


def _with_columns(entities: Table, path: tuple[str, ...], types: Mapping[str, str]) -> Table:
    own = (each for each in entities.columns if each.name.lower() not in types)
    columns = (*own, *(Column(*each) for each in types.items()))
    return replace(entities, path=path, columns=columns, primary_key=None, behind=entities.origin)


def timestamp(dialect: Dialect, moment: datetime) -> str:
    text = dialect.sql(dialect.text(spell(moment)))
    return text if dialect.name == "sqlite" else dialect.spelled("timestamp", text)
