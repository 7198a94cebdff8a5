"""What a source reads, through views and macros at any depth, and so what a run stands on."""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlsq.db.catalog import Table, find_table
from sqlsq.db.session import Session
from sqlsq.db.statements import statement

_QUOTED = re.compile(r"""(['"])((?:(?!\1).|\1\1)*)\1""", re.DOTALL)


class RunSource(NamedTuple):
    run: str
    name: str
    query: str | None


@dataclass
class Lineage:
    """`names` are a schema, which is empty if none was written, and a name, in lower case."""

    names: set[tuple[str, str]] = field(default_factory=set)
    statements: list[str] = field(default_factory=list)

    def has(self, schema: str, name: str) -> bool:
        return bool({("", name.lower()), (schema.lower(), name.lower())} & self.names)


def run_sources(session: Session, engine: str = "duckdb") -> list[RunSource]:
    """Of the stored runs that learned in that engine."""
    if not session.has_store:
        return []
    rows = session.rows(statement("catalog/run_sources"), "list the runs", {"engine": engine})
    return [RunSource(*row) for row in rows]


def reading_of(table: Table) -> str:
    return table.query or f"FROM {table.sql}"


def lineages(session: Session, queries: Iterable[str]) -> Iterator[Lineage]:
    definitions = session.rows(statement("catalog/definitions"), "read the views")
    for query in queries:
        found = Lineage(statements=[query])
        # The list grows while it is walked.
        for sql in found.statements:
            found.names |= _names_in(sql, session.catalog)
            found.statements += [
                definition
                for schema, name, definition in definitions
                if found.has(schema, name) and definition not in found.statements
            ]
        yield found


def lineages_of_runs(session: Session) -> Iterator[tuple[str, Lineage]]:
    """Of several runs on one source, the latest speaks for all."""
    runs = {}
    for (name, query), run in {source[1:]: source.run for source in run_sources(session)}.items():
        if query:
            runs[query] = run
        elif table := find_table(session, name):
            runs[reading_of(table)] = run
    return zip(runs.values(), lineages(session, runs), strict=True)


def _names_in(sql: str, catalog: str) -> set[tuple[str, str]]:
    from sqlglot import exp, parse_one
    from sqlglot.errors import SqlglotError

    try:
        tree = parse_one(sql, read="duckdb")
    except SqlglotError:
        tree = None
    if tree is None or isinstance(tree, exp.Command):
        # Any word of it may be a table.
        words = [*re.findall(r"\w+", sql), *(text for _, text in _QUOTED.findall(sql))]
        return {("", word.lower()) for word in words}
    names = {
        ("main" if table.db == catalog else table.db.lower(), table.name.lower())
        for table in tree.find_all(exp.Table)
        if table.catalog.lower() in ("", "temp", catalog.lower())
    }
    for call in tree.find_all(exp.Anonymous):
        # A macro, and what it or query_table is given.
        parts = (call, *call.find_all(exp.Literal, exp.Identifier))
        names |= {("", part.name.lower().rpartition(".")[2]) for part in parts}
    return names


def files_in(sql: str) -> Iterator[str]:
    """The files that its quoted texts name, as paths or as patterns."""
    for quote, text in _QUOTED.findall(sql):
        pattern = os.path.expanduser(text.replace(quote * 2, quote))
        if "." in pattern or os.sep in pattern:
            yield from glob.iglob(pattern, recursive=True, include_hidden=True)
