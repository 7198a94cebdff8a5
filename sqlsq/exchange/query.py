"""A model as one SELECT that adds a prediction to a table's rows."""

from sqlsq.applying.classification import free_names
from sqlsq.applying.flat_votes import FlatVotes
from sqlsq.db.catalog import Table
from sqlsq.db.trees import verbatim
from sqlsq.dialects.base import Dialect
from sqlsq.dialects.predicates import Predicates
from sqlsq.exchange.layout import SqlLayout, between, indented
from sqlsq.model.rules import Model
from sqlsq.model.text import RESOLUTION_TEXT


def select_sql(model: Model, table: Table, dialect: Dialect) -> str:
    """The query reads `table.path`, and its new column has a name that no other column has."""
    predicates = Predicates(dialect, lambda attribute: verbatim(dialect.identifier(attribute.name)))
    votes = FlatVotes(model, predicates, readable=True)
    [name] = free_names(table, ["prediction"])
    # The name stays bare so that it follows the engine's own letter case.
    added = between("", SqlLayout(dialect).lines(votes.prediction()), f" AS {name}")
    remarks = [f"/* {text} */" for text in (RESOLUTION_TEXT[model.resolution], *votes.remarks)]
    # Some clients split a script at every semicolon, even inside a comment.
    remarks = [remark.replace(";", ",") for remark in remarks]
    source = ".".join(map(dialect.identifier, table.path))
    return "\n".join(["SELECT *,", *indented([*remarks, *added]), f"FROM {source}"])
