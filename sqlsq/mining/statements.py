"""Short ways to the miners' statements."""

from collections.abc import Sequence

from sqlsq.db.catalog import Column, Table
from sqlsq.db.scratch import Scratch
from sqlsq.db.statements import identifier, statement


def sql(name: str, /, **slots: object) -> str:
    return statement(f"mining/{name}", **slots)


def subquery(name: str, /, **slots: object) -> str:
    return f"({sql(name, **slots)})"


def condition_sql(text: str, option: str) -> str:
    from sqlsq.db.expressions import user_condition

    return user_condition(text, option).sql(dialect="duckdb")


def where_sql(where: str | None) -> str | None:
    return None if where is None else condition_sql(where, "--where")


def chosen_rows(table: Table, where: str | None) -> str:
    """The rows that --where leaves, as SQL for a FROM clause."""
    return rows_meeting(table, where_sql(where))


def rows_meeting(table: Table, condition: str | None, columns: Sequence[Column] = ()) -> str:
    """SQL for a FROM clause. Naming the needed `columns` saves planning for all of a wide table."""
    if condition is None:
        return table.sql
    names = ", ".join(identifier(column.name) for column in columns) or "*"
    return f"(SELECT {names} FROM {table.sql} WHERE {condition}) AS {identifier(table.path[-1])}"


def count_and_checksum(work: Scratch, rows: str, cells: str) -> tuple[int, int]:
    """The checksum of those cells is the same in any order of the rows."""
    select = f"SELECT count(*), coalesce(sum(hash(hash({cells}))), 0) FROM {rows}"
    return work.row(select, "count the rows")
