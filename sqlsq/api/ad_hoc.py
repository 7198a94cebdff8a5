"""A user's own SQL statements, run as one transaction."""

import re
from dataclasses import dataclass
from typing import Any

import duckdb
from duckdb import StatementType

from sqlsq.core.errors import SqlsqError
from sqlsq.db.failures import first_line
from sqlsq.db.session import Row, Session
from sqlsq.db.statements import statement

_PURPOSE = "run the statement"
_COMMENTS = r"(?:\s|--[^\n]*+|/\*.*?\*/)*+"
_EXPLAINED = re.compile(rf"(?is){_COMMENTS}EXPLAIN\s+(?:ANALY[SZ]E\s+|\(.*?\))?(.*)")
_TEMPORARY = re.compile(rf"(?is){_COMMENTS}CREATE\s+(OR\s+REPLACE\s+)?TEMP(ORARY)?\s")
# DuckDB gives a query with a PIVOT the type MULTI, and a PRAGMA or CALL may do anything.
_LOOKS = re.compile(
    rf"(?is){_COMMENTS}(\(|(UN)?PIVOT|SELECT|FROM|(PRAGMA|CALL)\s+(pragma_|duckdb_|show|\w+_info))"
)
_READING = (StatementType.SELECT, StatementType.SET, StatementType.TRANSACTION)


@dataclass(frozen=True)
class SqlResult:
    """What a statement gave: rows, a count of the rows that it changed, or neither."""

    columns: tuple[str, ...] = ()
    rows: tuple[Row, ...] = ()
    truncated: bool = False
    changed: int | None = None
    earlier: tuple["SqlResult", ...] = ()  # of the statements before it

    def records(self) -> list[dict[str, Any]]:
        return [dict(zip(self.columns, row, strict=True)) for row in self.rows]


def only_reads(sql: str) -> bool:
    """Whether the statements surely leave the database file as it is."""
    with duckdb.connect(config={"enable_external_access": False}) as parser:
        try:
            return all(map(_only_reads, parser.extract_statements(sql)))
        except duckdb.Error as error:
            if isinstance(error, duckdb.ParserException):
                raise _invalid(error) from error
            return False


def _only_reads(parsed: duckdb.Statement) -> bool:
    if parsed.type == StatementType.EXPLAIN:
        explained = _EXPLAINED.match(parsed.query)
        return explained is not None and only_reads(explained[1])
    return parsed.type in _READING or any(p.match(parsed.query) for p in (_TEMPORARY, _LOOKS))


def _invalid(error: duckdb.Error) -> SqlsqError:
    return SqlsqError(f"The SQL is not valid: {first_line(error)}")


def run_statements(session: Session, statements: str, *, max_rows: int | None = None) -> SqlResult:
    """Runs the statements as one transaction, and returns what the last one gave."""
    try:
        with session.turn():
            each = _without_own_transaction(session.connection.extract_statements(statements))
    except duckdb.Error as error:
        raise _invalid(error) from error
    if not each:
        raise SqlsqError("There is no SQL statement to run.")
    with session.transaction():
        may_drop = any(s.type in (StatementType.DROP, StatementType.ALTER) for s in each)
        before = _table_names(session) if may_drop else set()
        *earlier, last = (_run(session, parsed, max_rows) for parsed in each)
        if may_drop:
            _forget(session, before - _table_names(session))
    return SqlResult(last.columns, last.rows, last.truncated, last.changed, tuple(earlier))


def _without_own_transaction(statements: list[duckdb.Statement]) -> list[duckdb.Statement]:
    controls = [s for s in statements if s.type == StatementType.TRANSACTION]
    if not controls:
        return statements
    wrapped = controls == [statements[0], statements[-1]] and len(statements) > 1
    if not wrapped or not re.match(rf"(?is){_COMMENTS}(COMMIT|END)\b", statements[-1].query):
        raise SqlsqError(
            "The statements run as one transaction. Leave out BEGIN, COMMIT and ROLLBACK."
        )
    return statements[1:-1]


def _run(session: Session, parsed: duckdb.Statement, max_rows: int | None) -> SqlResult:
    def fetch() -> tuple[tuple[str, ...], list[Row]]:
        cursor = session.connection.execute(parsed)
        columns = tuple(column[0] for column in cursor.description or ())
        return columns, cursor.fetchall() if max_rows is None else cursor.fetchmany(max_rows + 1)

    columns, rows = session.run(parsed.query, _PURPOSE, fetch)
    is_query = parsed.type == StatementType.SELECT or _LOOKS.match(parsed.query)
    if not is_query and columns in (("Count",), ("Success",), ()):
        return SqlResult(changed=rows[0][0] if rows and columns == ("Count",) else None)
    shown = rows[:max_rows]
    return SqlResult(columns, tuple(shown), truncated=len(shown) < len(rows))


def _table_names(session: Session) -> set[str]:
    rows = session.rows(statement("catalog/tables"), "list the tables")
    return {f"{schema}.{name}".lower().removeprefix("main.") for _, schema, name in rows}


def _forget(session: Session, dropped: set[str]) -> None:
    """So that a new table does not inherit the origin and the roles of an old one of its name."""
    if dropped and session.has_store:
        for table in {"sq.loaded_files", "sq.column_roles"} - dropped:
            query = f"DELETE FROM {table} WHERE list_contains($sources, lower(source))"
            session.execute(query, "forget dropped tables", {"sources": sorted(dropped)})
