"""A model as one SELECT that adds a prediction to a table's rows."""

import sqlglot
from sqlglot import ErrorLevel, exp
from sqlglot.errors import SqlglotError

from sqlsq.applying.classification import free_names
from sqlsq.applying.flat_votes import FlatVotes
from sqlsq.core.errors import SqlsqError
from sqlsq.db.catalog import Table
from sqlsq.dialects.base import Dialect
from sqlsq.dialects.predicates import Predicates
from sqlsq.exchange.layout import SqlLayout, between, indented
from sqlsq.model.rules import Model
from sqlsq.model.text import RESOLUTION_TEXT


def select_sql(model: Model, table: Table, dialect: Dialect) -> str:
    """It reads `table.query` or else `table.path`. No other column has its new column's name."""
    predicates = Predicates(dialect, dialect.exported_column)
    votes = FlatVotes(model, predicates, readable=True)
    [name] = free_names(table, ["prediction"])
    # The name stays bare so that it follows the engine's own letter case.
    added = between("", SqlLayout(dialect).lines(votes.prediction()), f" AS {name}")
    remarks = [f"/* {text} */" for text in (RESOLUTION_TEXT[model.resolution], *votes.remarks)]
    # Some clients split a script at every semicolon, even inside a comment.
    remarks = [remark.replace(";", ",") for remark in remarks]
    return "\n".join(
        ["SELECT *,", *indented([*remarks, *added]), f"FROM {_source(table, dialect)}"]
    )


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
