"""Checks the SQL that a user gives to an option such as --where."""

from sqlglot import exp, parse
from sqlglot.errors import SqlglotError

from sqlsq.core.errors import SqlsqError


def user_condition(sql: str, option: str, dialect: str = "duckdb") -> exp.Expr:
    return user_expression(sql, option, dialect, "condition", "age > 30")


def user_expression(sql: str, option: str, dialect: str, noun: str, example: str) -> exp.Expr:
    """One expression, in parentheses: never a statement, nor a second one after it."""
    try:
        trees = parse(sql, read=dialect)
    except (SqlglotError, RecursionError) as error:
        cause = str(error).splitlines()[0]
        raise SqlsqError(f"{option} is not a valid SQL {noun}: {cause}") from error
    if len(trees) != 1 or not isinstance(trees[0], exp.Condition):
        raise SqlsqError(f'{option} takes one SQL {noun}, such as "{example}", not: {sql}')
    for node in trees[0].walk():
        node.comments = None
    return exp.paren(trees[0], copy=False)
