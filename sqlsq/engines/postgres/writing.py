"""Makes or replaces a table in PostgreSQL, within the command's transaction."""

from collections.abc import Mapping
from contextlib import suppress

import psycopg

from sqlsq.core.errors import SqlsqError
from sqlsq.db.destinations import learned_from, read_now
from sqlsq.db.scratch import unique_name
from sqlsq.db.session import Row
from sqlsq.db.statements import identifier, literal, statement
from sqlsq.engines.postgres.catalog import Relation


def refuse_source(
    connection: psycopg.Connection[Row], old: Relation, readings: Mapping[str, str]
) -> None:
    """`readings` has a query over each run's source.

    To plan a query, the server locks each table that it reads, through views at any depth.
    """
    locked = f"SELECT FROM pg_locks WHERE pid = pg_backend_pid() AND relation = {old.oid}"
    if connection.execute(locked).rowcount or old.inherits:
        raise read_now(old.title)
    for run, query in readings.items():
        # A source may be gone, or be of another server.
        with suppress(psycopg.Error), connection.transaction(force_rollback=True):
            connection.execute(f"SELECT FROM ({query}) AS source LIMIT 0")
            if connection.execute(locked).rowcount:
                raise learned_from(old.title, run)


def replace_table(connection: psycopg.Connection[Row], old: Relation, query: str) -> int:
    """The old table is locked only once the new rows are all there. Returns their number."""
    draft = identifier(old.schema, unique_name("draft"))
    rows = connection.execute(f"CREATE TABLE {draft} AS {query}").rowcount
    compare = statement("postgres/compare_tables", old=old.oid, new=literal(draft))
    [(same_columns, has_belongings)] = connection.execute(compare)
    steps: tuple[str, ...]
    if not has_belongings:
        kind = "VIEW" if old.kind == "v" else "TABLE"
        steps = f"DROP {kind} {old.sql}", f"ALTER TABLE {draft} RENAME TO {identifier(old.name)}"
    elif same_columns and old.kind == "r":
        steps = f"TRUNCATE {old.sql}", f"INSERT INTO {old.sql} TABLE {draft}", f"DROP TABLE {draft}"
    else:
        raise SqlsqError(
            f"Cannot replace {old.title}: its grants, indexes, policies or views would be lost, as"
            " it is no table with the same columns. Drop it yourself, or choose another name."
        )
    connection.execute(";\n".join(steps))
    return rows
