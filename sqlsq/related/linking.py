"""Finds related tables, and checks that their keys and times fit the source's."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from sqlsq.columns.choosing import testable
from sqlsq.columns.options import Labels
from sqlsq.core.advice import typed
from sqlsq.core.errors import SqlsqError, listing, plural
from sqlsq.db.catalog import Table, find_table
from sqlsq.db.statements import statement
from sqlsq.dialects.aggregates import key_and_time, time_of_day
from sqlsq.engines.base import Engine
from sqlsq.engines.remote import RemoteEngine
from sqlsq.engines.sources import learning_table, reading_table
from sqlsq.model.attributes import (
    CALENDAR,
    NUMBERS,
    TEXTS,
    WEIGHTS,
    Attribute,
    Family,
    attribute_of,
    family_of,
)
from sqlsq.model.derivations import Link
from sqlsq.model.text import name_text
from sqlsq.related.naming import Related, keys_of, time_of
from sqlsq.related.widening import bound_link, relation_of

# Of the keys of the table that has fewer.
_LEAST_MATCHED = 0.05
# With fewer keys, new rows may well be of entities without a history.
_KEYS_TO_DOUBT = 100
# A few rows with a time of day do not make it safe to trust the midnights of the others.
_DAILY = 0.95


class _Survey(NamedTuple):
    own_keys: int
    keys: int
    matched: int
    pairs: int
    paired: int  # the moments and related rows of the keys that match
    most_rows: int
    untimed: int
    rows: int
    midnights: int
    utc_midnights: int

    @property
    def crowding(self) -> float:
        return round(self.pairs / max(1, self.paired), 1)


def new_link(
    engine: Engine,
    source: Table,
    given: Related,
    moment: Attribute | None,
    zone: str,
    taken: Labels,
) -> tuple[Link, list[str]]:
    """With notes. `taken` are the source's columns that have a job."""
    table = _located(engine, given, None)
    name = given.name or table.stem.rpartition(".")[2]
    jobs = {own.lower() for role in ("target", *WEIGHTS) if (own := getattr(taken, role))}
    key_name, own_name = keys_of(given, table, source, jobs)
    key, own = testable(table, key_name, "a key"), testable(source, own_name, "a key")
    time_name = time_of(given, table, key.name)
    time = testable(table, time_name, "a time", nominal=False) if time_name else None
    _check_types(name, key, own, time, moment)
    usable = (each for each in table.columns if family_of(each.type) not in (None, *CALENDAR))
    columns = tuple(attribute_of(table, each) for each in usable if each.name != key.name)
    is_zoned = any(each and each.family is Family.INSTANT for each in (time, time and moment))
    link = Link(name, key, own, time, time and moment, zone=zone if is_zoned else None)
    link = replace(link, source=_source_of(table), columns=columns, table=table)
    found = _surveyed(engine, source, link)
    notes = _findings(link, found, is_strict=True)
    if not given.key or (time and not given.time):
        at = f" AT {name_text(time.name)}" if time else ""
        ours = f" = {name_text(own.name)}" * (own.name != key.name)
        notes.insert(0, f"Took {name} ON {name_text(key.name)}{ours}{at}.")
    return _with_clock(replace(link, crowding=found.crowding), found), notes


def links_again(
    engine: Engine,
    source: Table,
    links: Iterable[tuple[Link, Related]],
    is_strict: bool,
    has_moments: bool,
) -> tuple[list[Link], list[str]]:
    """A run's links for other rows, each with where it is now. Returns notes too."""
    found, notes = [], []
    for link, given in links:
        needed = (link.key, *filter(None, [link.time]), *link.columns)
        table = _located(engine, given, {each.name: each.type for each in needed})
        fresh = bound_link(link if has_moments else replace(link, moment=None), source, table)
        fresh = replace(fresh, moment=fresh.moment or link.moment, table=table)
        survey = _surveyed(engine, source, fresh)
        is_telling = not survey.keys or min(survey.keys, survey.own_keys) >= _KEYS_TO_DOUBT
        notes += _findings(fresh, survey, is_strict and is_telling, " or add --force")
        found.append(replace(fresh, crowding=survey.crowding))
    return found, notes


def with_newer(links: Sequence[Link], newer: Sequence[str]) -> Iterator[tuple[Link, Related]]:
    """Each link with where it is now. A newer table is known by its name, or as the only one."""
    by_name = {link.name.lower(): Related(link.source) for link in links}
    for given in map(Related.of, newer):
        stem = given.stem.lower()
        alike = [stem] if stem in by_name else [name for name in by_name if name in stem]
        alike = alike or ([] if given.name else [*by_name])
        if len(alike) != 1 and not links:
            raise SqlsqError("The run has no related table that --related could stand in for.")
        if len(alike) != 1:
            example = typed("--related", f"{given.source} AS {links[0].name}")
            names = listing(link.name for link in links)
            raise SqlsqError(f"The run has {names}. Say which one {given.source} is: {example}.")
        by_name[alike[0]] = given
    for link in links:
        given = by_name[link.name.lower()]
        key, own = replace(link.key, name=given.key or link.key.name), link.own
        time = link.time and replace(link.time, name=given.time or link.time.name)
        yield replace(link, key=key, own=replace(own, name=given.own or own.name), time=time), given


def _located(engine: Engine, given: Related, types: Mapping[str, str] | None) -> Table:
    """A file is loaded, or with `types` only read."""
    if isinstance(engine, RemoteEngine):
        return engine.table(given.source) if given.is_table else engine.source(given.source)
    if given.is_table and not find_table(engine.session, given.source):
        raise SqlsqError(
            f"The rules need the table '{given.source}'. Load it, or name it with --related."
        )
    if types is None:
        return learning_table(engine.scratch, given.source)
    return reading_table(engine.scratch, given.source, types=types)


def _source_of(table: Table) -> str:
    return table.folder or table.query or table.name


def _check_types(
    name: str, key: Attribute, own: Attribute, time: Attribute | None, moment: Attribute | None
) -> None:
    families = {key.family, own.family}
    if len(families) > 1 and not (families <= NUMBERS or families <= TEXTS):
        raise SqlsqError(
            f"The key '{key.name}' of {name} is a {key.type}, but the source's '{own.name}' is a"
            f" {own.type}. Cast one in a view."
        )
    if time and time.family not in CALENDAR:
        raise SqlsqError(f"The time '{time.name}' of {name} is a {time.type}, not a date or time.")
    if time and not moment:
        raise SqlsqError(
            f"{name} has times, so its later rows could give the target away. Give each row its"
            f" moment with --time, or use --predict. To look {name} up, name a view of it without"
            " times."
        )
    if time and moment and moment.family not in CALENDAR:
        raise SqlsqError(f"For {name}, --time must be a date or time, not a {moment.type}.")


def _surveyed(engine: Engine, source: Table, link: Link) -> _Survey:
    rows, related = relation_of(engine, source), relation_of(engine, link.table)
    key, at = key_and_time(link, related)
    has_moments = link.moment and source.find_column(link.moment.name)
    now = rows.cells.micros(link.moment, link.zone) if link.moment and has_moments else None

    def at_midnight(zone: str | None) -> str:
        own = key_and_time(replace(link, zone=zone), related)[1]
        return f"{time_of_day(engine.dialect, own)} = 0" if link.time else "1 = 0"

    query = statement(
        "related/survey",
        rows=rows.sql,
        own=rows.cells.comparable(link.own),
        now=now or "0",
        related=related.sql,
        key=key,
        is_untimed=f"{at} IS NULL" if link.time else "1 = 0",
        # What comes after the last moment must decide nothing.
        is_past=f"{at} < (SELECT MAX({now}) FROM {rows.sql} AS sq_rows)"
        if now
        else f"{at} IS NOT NULL",
        is_midnight=at_midnight(link.zone),
        is_utc_midnight=at_midnight("UTC"),
    )
    [found] = engine.fetch(query, f"match the keys of {link.name}")
    return _Survey(*(int(each or 0) for each in found))


def _findings(link: Link, found: _Survey, is_strict: bool, remedy: str = "") -> list[str]:
    if not link.time and found.most_rows > 1:
        raise SqlsqError(
            f"{link.name} has no time, so it is looked up, but one {link.key.name} has"
            f" {found.most_rows:,} rows. Keep one for each in a view, or say when each became"
            " known, with AT."
        )
    notes = []
    if found.matched < _LEAST_MATCHED * max(1, min(found.keys, found.own_keys)):
        notes.append(
            f"Only {found.matched:,} of {plural(found.own_keys, 'value')} of '{link.own.name}' are"
            f" among the {found.keys:,} of {link.name}.{link.key.name}."
        )
        if is_strict:
            raise SqlsqError(f"{notes[0]} Name the right key with ON{remedy}.")
    if found.untimed:
        notes.append(f"Left out {plural(found.untimed, 'row')} of {link.name} without a time.")
    return notes


def _with_clock(link: Link, found: _Survey) -> Link:
    if not (link.time and link.moment):
        return link
    least = _DAILY * max(1, found.rows)
    if link.time.family is Family.DATE or found.midnights >= least:
        return replace(link, is_daily=True)
    if link.time.family is Family.INSTANT and found.utc_midnights >= least:
        return replace(link, is_daily=True, zone="UTC")
    are_instants = link.time.family is link.moment.family is Family.INSTANT
    return replace(link, zone=None) if are_instants else link
