"""A source with its related tables, as a command that learns or imports takes it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from typing import Any, Literal, TypeVar

from sqlsq.columns.choosing import choose_columns, testable, with_formulas
from sqlsq.columns.options import Roles
from sqlsq.columns.scope import Scope
from sqlsq.core.advice import typed
from sqlsq.core.errors import SqlsqError, listing, plural
from sqlsq.core.options import flag_of
from sqlsq.db.catalog import Table
from sqlsq.db.session import Session
from sqlsq.engines.base import Engine
from sqlsq.model.attributes import Attribute, Columns, spell_briefly
from sqlsq.model.derivations import Forecast, Link, forecast_of, zone_in
from sqlsq.related.linking import links_again, new_link
from sqlsq.related.moments import (
    AS_OF,
    OUTCOME,
    later_moments,
    latest_moment,
    moment_given,
    past_rows,
    rows_at,
    stated_forecast,
    with_moments,
)
from sqlsq.related.naming import NOTHING_STATED, Related, Stated

# Under --predict: one moment, those since training whose outcome is in, or those of training.
WhichMoments = Literal["now", "later", "own"]
Chosen = TypeVar("Chosen", bound=Roles)


@dataclass(frozen=True)
class LinkedSource:
    """Under --predict, `table` has the rows that were made."""

    table: Table
    zone: str
    links: tuple[Link, ...] = ()
    forecast: Forecast | None = None
    notes: Sequence[str] = ()

    @property
    def scope(self) -> Scope:
        return Scope(self.table, self.zone, self.links)

    def chosen(self, session: Session, options: Chosen) -> tuple[Chosen, Columns, list[str]]:
        """The options with what the links imply, the columns that they choose, and notes."""
        names = [*options.ignore, *options.use]
        foreign = {n.lower() for n in names if not self.table.find_column(n) and self._is_linked(n)}
        own: dict[str, Any] = {
            option: [name for name in getattr(options, option) if name.lower() not in foreign]
            for option in ("ignore", "use")
        }
        options, notes = replace(options, **self._implied(options)), [*self.notes]
        columns, on_columns = choose_columns(session, self.table, replace(options, **own))
        keys = {link.own.name: link.own for link in self.links}
        dropped = {a.name for a in columns.attributes if a.name in keys or self.forecast}
        dropped -= {*columns.insisted}
        links = tuple(self._with_usable_columns(link, columns, options) for link in self.links)
        if self.forecast:
            today = [
                a.name
                for a in (*columns.candidates, *columns.dates)
                if a.name not in (*keys, *columns.insisted)
            ]
            for old, new in zip(self.links, links, strict=True):
                today += (
                    f"{old.name}.{c.name}"
                    for c in old.columns
                    if not old.time and c not in new.columns
                )
            on_columns = [
                f"Left out, as they hold today's values: {listing(today)}. --use brings one back."
            ] * bool(today)
        columns = replace(
            columns,
            target=replace(columns.target, derivation=self.forecast),
            candidates=tuple(each for each in columns.candidates if each.name not in dropped),
            dates=() if self.forecast else columns.dates,
            links=links,
            zone=self.zone,
        )
        used = {each.name for each in columns.used}
        inputs = (*columns.inputs, *(each for each in keys.values() if each.name not in used))
        columns = with_formulas(replace(columns, inputs=inputs), self.scope, options.derive)
        return options, columns, notes + on_columns

    def _is_linked(self, name: str) -> bool:
        columns = (f"{link.name}.{each.name}" for link in self.links for each in link.columns)
        return name.lower() in map(str.lower, columns)

    def _implied(self, options: Roles) -> dict[str, Any]:
        moments = [link.moment.name for link in self.links if link.moment]
        if not self.forecast:
            return {"time": moments[0]} if moments else {}
        made = {
            "target": OUTCOME,
            "target_kind": "class" if self.forecast.comparison else "number",
            "time": AS_OF,
            "group": self.forecast.aggregate.link.own.name,
        }
        for name in (n for n, own in made.items() if getattr(options, n) not in (None, own)):
            raise SqlsqError(
                f"--predict makes the rows itself, so leave out {flag_of(options, name)}."
            )
        return made

    def _with_usable_columns(self, link: Link, columns: Columns, options: Roles) -> Link:
        """A source's own past goes without its target, which may be known only later."""
        assert link.table
        ignored, wanted = ({name.lower() for name in own} for own in (options.ignore, options.use))
        is_own = link.table.name == self.table.name or all(
            link.table.find_column(each.name) for each in (columns.target, link.moment or link.own)
        )
        unknown = {columns.target.name.lower(), *ignored} if is_own and not self.forecast else set()

        def is_usable(column: Attribute) -> bool:
            name = f"{link.name}.{column.name}".lower()
            if self.forecast and not link.time:
                return name in wanted
            return name not in ignored and column.name.lower() not in unknown

        return replace(link, columns=tuple(filter(is_usable, link.columns)))


def linked(
    engine: Engine, table: Table, options: Any, stated: Stated = NOTHING_STATED, splits: bool = True
) -> LinkedSource:
    """`options` are `Relating` and `Labels`. They win over what a rule file has `stated`.

    Unless the command `splits` its rows once, no moments are held out.
    """
    given = [*map(Related.of, options.related)]
    predict, every = options.predict or stated.predict, options.every or stated.every
    if every and not predict:
        raise SqlsqError("--every needs --predict.")
    zone, time = stated.zone or engine.zone, options.time or stated.time
    moment = Attribute(AS_OF, "TIMESTAMP", len(table.columns)) if predict else None
    links, notes = dict[str, Link](), list[str]()
    for each in stated.with_given(given):
        moment = moment or (testable(table, time, "the time") if time else None)
        link, own_notes = new_link(engine, table, each, moment, zone, options)
        if links.setdefault(link.name.lower(), link) is not link:
            example = typed("--related", f"{each.source} AS NAME ON {link.key.name}")
            raise SqlsqError(f"Two related tables are called {link.name}. Rename one: {example}.")
        notes += own_notes
    source = LinkedSource(table, zone, (*links.values(),), None, notes)
    if not predict:
        return source
    forecast = stated_forecast(source.scope, source.links, predict, every)
    holds_out = splits and options.holdout_where is None
    forecast = with_moments(engine, forecast, options.holdout if splits else None, holds_out)
    crowded = at_moments(source.links, len(forecast.moments))
    rows = past_rows(engine, table, forecast, forecast.moments, crowded)
    return LinkedSource(rows, zone, crowded, forecast, [*notes, _on_moments(forecast)])


def at_moments(links: Iterable[Link], moments: int) -> tuple[Link, ...]:
    return tuple(replace(link, crowding=moments) for link in links)


def _on_moments(forecast: Forecast) -> str:
    def span(moments: Sequence[datetime]) -> str:
        ends = map(spell_briefly, (moments[0], moments[-1]))
        return f"{plural(len(moments), 'moment')} ({' to '.join(dict.fromkeys(ends))})"

    trained, held = forecast.moments[: forecast.trained], forecast.moments[forecast.trained :]
    key, tested = forecast.aggregate.link.own.name, f", and tested at {span(held)}" if held else ""
    return f"A row is one {key} at one moment. Learned at {span(trained)}{tested}."


def linked_again(
    engine: Engine,
    table: Table,
    target: Attribute,
    links: Iterable[tuple[Link, Related]],
    moments: WhichMoments,
    as_of: str | date | None = None,
    is_strict: bool = False,
) -> tuple[Table, Sequence[Link]]:
    """Other rows for a run, and its links. Under --predict, `table` has entities, not yet rows."""
    forecast, note = forecast_of(target), engine.session.events.note
    refuse_as_of(as_of, forecast)
    found, notes = links_again(engine, table, links, is_strict, has_moments=not forecast)
    for each in notes:
        note(each)
    if not forecast:
        return table, found
    if moments != "now":
        past = forecast.moments if moments == "own" else later_moments(engine, forecast, found)
        crowded = at_moments(found, len(past))
        return past_rows(engine, table, forecast, past, crowded), crowded
    now = moment_given(as_of, zone_in([target])) if as_of else latest_moment(engine, found)
    if not as_of:
        note(f"As of {spell_briefly(now)}, just after the latest related row.")
    return rows_at(engine, table, now), found


def refuse_as_of(as_of: str | date | None, forecast: Forecast | None) -> None:
    if as_of and not forecast:
        raise SqlsqError("--as-of is for a run with --predict. Here each row has its own moment.")
