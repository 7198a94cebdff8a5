"""What --related says, and the key and the time where it does not say them."""

import os
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Self

from sqlsq.columns.scope import unquoted
from sqlsq.core.advice import typed
from sqlsq.core.errors import SqlsqError, listing
from sqlsq.db.catalog import Table, name_parts
from sqlsq.model.attributes import CALENDAR, TEXTS, Family, family_of, is_named_like_an_id
from sqlsq.model.derivations import Link
from sqlsq.model.text import name_text

_NAME = r"""(?:"(?:[^"]|"")+"|(?:(?!\s(?:on|at)\s)[^="/\\()'])+?)"""
_RELATED = re.compile(
    rf"\s*(?P<source>.+?)(?:\s+AS\s+(?P<name>\w+))?"
    rf"(?:\s+ON\s+(?P<key>{_NAME})(?:\s*=\s*(?P<own>{_NAME}))?)?(?:\s+AT\s+(?P<time>{_NAME}))?\s*",
    re.IGNORECASE | re.DOTALL,
)


@dataclass(frozen=True)
class Related:
    source: str
    name: str | None = None
    key: str | None = None
    own: str | None = None
    time: str | None = None
    is_table: bool = False  # a rule file, which is data, may name no file and no query

    @classmethod
    def of(cls, text: str) -> Self:
        """
        >>> found = Related.of("data on disk/orders.csv ON buyer = id AT placed at")
        >>> found.source, found.key, found.own, found.time
        ('data on disk/orders.csv', 'buyer', 'id', 'placed at')
        """
        found = _RELATED.fullmatch(text)
        if not found or not text.strip():
            raise SqlsqError(f"--related is SOURCE ON KEY [= COL] [AT TIME], not {text!r}.")
        source, *names = found.groups()
        name, key, own, time = (each and unquoted(each) for each in names)
        return cls(source, name, key, own, time)

    @classmethod
    def behind(cls, link: Link) -> Self:
        return cls(
            link.source,
            link.name,
            link.key.name,
            link.own.name,
            link.time.name if link.time else None,
        )

    @property
    def stem(self) -> str:
        """What rules call it, as far as that shows without finding it."""
        path = PurePath(self.source)
        is_file = len(path.parts) > 1 or os.path.exists(self.source)
        return self.name or (
            path.name.partition(".")[0] if is_file else name_parts(self.source)[-1]
        )


def keys_of(
    given: Related, related: Table, source: Table, taken: Collection[str]
) -> tuple[str, str]:
    """The related table's column, and the source's. `taken` are the source's with another job."""
    if given.key:
        return given.key, given.own or given.key

    def possible(table: Table) -> dict[str, str]:
        kinds = {Family.INTEGER, Family.DECIMAL, Family.DOUBLE, *TEXTS}
        return {c.name.lower(): c.name for c in table.columns if family_of(c.type) in kinds}

    theirs = possible(related)
    ours = {name: own for name, own in possible(source).items() if name not in taken}
    pairs = [
        *((theirs[n], ours["id"]) for n in _references(source) if n in theirs and "id" in ours),
        *((theirs["id"], ours[n]) for n in _references(related) if n in ours and "id" in theirs),
    ]
    shared = [(theirs[name], ours[name]) for name in ours if name in theirs]
    named = [pair for pair in shared if is_named_like_an_id(pair[0]) and pair[0].lower() != "id"]
    pairs = pairs or (named if len(named) == 1 else shared)
    if len(pairs) != 1:
        count = f"share {listing(key for key, _ in pairs)}" if pairs else "share no column"
        example = f"{given.source} ON {pairs[0][0] if pairs else 'KEY = COL'}"
        raise SqlsqError(
            f"{related.name} and {source.name} {count}."
            f" Name the key: {typed('--related', example)}."
        )
    return pairs[0]


def _references(table: Table) -> list[str]:
    """What other tables call its column id."""
    name = table.stem.rpartition(".")[2].lower()
    nouns = dict.fromkeys([name, name.removesuffix("s"), re.sub("ies$", "y", name)])
    return [f"{noun}{ending}" for noun in nouns for ending in ("_id", "id", "")]


def time_of(given: Related, related: Table, key: str) -> str | None:
    times = [each.name for each in related.columns if family_of(each.type) in CALENDAR]
    if given.time or len(times) <= 1:
        return given.time or next(iter(times), None)
    example = typed("--related", f"{given.source} ON {name_text(key)} AT {name_text(times[0])}")
    raise SqlsqError(
        f"{related.name} has the times {listing(times)}. Say when a row became known: {example}."
    )


@dataclass(frozen=True)
class Stated:
    """What a rule file says of its source, which is needed before its rules can be read."""

    related: tuple[Related, ...] = ()
    time: str | None = None
    predict: str | None = None
    every: str | None = None
    zone: str | None = None

    def with_given(self, given: Sequence[Related]) -> list[Related]:
        """A table that the user names takes the place of the stated one of that name."""
        stated = {each.stem.lower(): each for each in self.related}

        def completed(own: Related) -> Related:
            then = stated.pop(own.stem.lower(), own)
            return (
                own
                if own.key or then is own
                else replace(then, source=own.source, name=then.stem, is_table=False)
            )

        return [*map(completed, given), *stated.values()]


NOTHING_STATED = Stated()
