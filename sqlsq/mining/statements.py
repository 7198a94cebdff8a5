"""Short ways to the miners' statements."""

from sqlsq.db.catalog import Table
from sqlsq.db.statements import identifier, statement


def sql(name: str, /, **slots: object) -> str:
    return statement(f"mining/{name}", **slots)


def subquery(name: str, /, **slots: object) -> str:
    return f"({sql(name, **slots)})"


def condition_sql(text: str, option: str) -> str:
    from sqlsq.db.expressions import user_condition

    return user_condition(text, option).sql(dialect="duckdb")


def chosen_rows(table: Table, where: str | None) -> str:
    """The rows that --where leaves, as SQL for a FROM clause."""
    if where is None:
        return table.sql
    condition = condition_sql(where, "--where")
    return f"(FROM {table.sql} WHERE {condition}) AS {identifier(table.path[-1])}"
