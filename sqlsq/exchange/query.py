"""A model as one SELECT that adds a prediction to a table's rows."""

import re
from collections.abc import Sequence

import sqlglot
from sqlglot import ErrorLevel, exp
from sqlglot.errors import SqlglotError

from sqlsq.applying.classification import free_names
from sqlsq.core.errors import SqlsqError
from sqlsq.db.catalog import Table
from sqlsq.dialects.base import Dialect
from sqlsq.dialects.layout import between, indented
from sqlsq.dialects.predicates import Predicates
from sqlsq.model.rules import Model
from sqlsq.model.text import resolution_text
from sqlsq.targets import target_of
from sqlsq.voting.flat import FlatVotes

_JINJA_OPENING = re.compile(r"\{(?=[{%#])")


def select_sql(model: Model, table: Table, dialect: Dialect, more: Sequence[str] = ()) -> str:
    """It reads `table.query` or else `table.path`, and adds the prediction and `more` columns."""
    return f"{_select_list(model, table, dialect, more)}\nFROM {_source(table, dialect)}"


def dbt_model(model: Model, table: Table, dialect: Dialect, more: Sequence[str] = ()) -> str:
    """The same query over the dbt model of the table's name. Jinja leaves the rules as they are."""
    select_list = _JINJA_OPENING.sub("{{ '{' }}", _select_list(model, table, dialect, more))
    return f"{select_list}\nFROM {{{{ ref({table.path[-1]!r}) }}}}"


def _select_list(model: Model, table: Table, dialect: Dialect, more: Sequence[str]) -> str:
    votes = FlatVotes(model, Predicates(dialect, dialect.exported_column), readable=True)
    target = target_of(model)
    prediction = target.prediction(votes)
    # Some clients split a script at every semicolon, even inside a comment.
    remarks = [resolution_text(model), *votes.remarks]
    lines = [f"/* {remark.replace(';', ',')} */" for remark in remarks]
    values = [prediction, *(target.exported(name, votes) for name in more)]
    # The names stay bare so that they follow the engine's own letter case.
    for value, name in zip(values, free_names(table, ["prediction", *more]), strict=True):
        lines += between("", dialect.lines(value), f" AS {name},")
    return "\n".join(["SELECT *,", *indented(lines)]).removesuffix(",")


def _source(table: Table, dialect: Dialect) -> str:
    if table.query:
        return f"(\n{table.query}\n) AS source"
    return ".".join(map(dialect.identifier, table.path))


def translated(query: str, written_in: str, dialect: Dialect) -> str:
    """A user's query for another engine, with its names spelled as the rules spell them."""
    try:
        tree = sqlglot.parse_one(query, read=written_in)
        for name in tree.find_all(exp.Identifier):
            name.set("quoted", dialect.identifier(name.name) != name.name)
        return tree.sql(dialect.name, comments=False, unsupported_level=ErrorLevel.RAISE)
    except SqlglotError:
        raise SqlsqError(
            f"The run's query cannot be written in the dialect {dialect.name}. Make a view of it"
            " there, and name that with --table."
        ) from None
