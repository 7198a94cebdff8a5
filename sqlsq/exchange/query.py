"""A model as one SELECT that adds a prediction to a table's rows."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import reduce

import sqlglot
from sqlglot import ErrorLevel, exp
from sqlglot.errors import SqlglotError

from sqlsq.applying.classification import free_names
from sqlsq.core.errors import SqlsqError
from sqlsq.db.catalog import Table
from sqlsq.db.scratch import unique_name
from sqlsq.dialects.aggregates import RowSource, Widening
from sqlsq.dialects.base import Dialect
from sqlsq.dialects.layout import Lines, between, indented
from sqlsq.dialects.predicates import Predicates
from sqlsq.model.derivations import Link, aggregates_in, forecast_of, zone_in
from sqlsq.model.rules import Model
from sqlsq.model.text import resolution_text
from sqlsq.related.moments import AS_OF, timestamp
from sqlsq.related.widening import bound_aggregate
from sqlsq.targets import target_of
from sqlsq.voting.flat import FlatVotes

_JINJA_OPENING = re.compile(r"\{(?=[{%#])")


@dataclass(frozen=True)
class History:
    """The related tables as an export finds them. Without `as_of`, it predicts as of now."""

    links: Sequence[Link] = ()
    as_of: datetime | None = None


NO_HISTORY = History()


def select_sql(
    model: Model,
    table: Table,
    dialect: Dialect,
    more: Sequence[str] = (),
    history: History = NO_HISTORY,
) -> str:
    """It reads `table.query` or else `table.path`, and adds the prediction and `more` columns."""
    return _query(model, table, dialect, more, history, lambda own: _source(own, dialect))


def dbt_model(
    model: Model,
    table: Table,
    dialect: Dialect,
    more: Sequence[str] = (),
    history: History = NO_HISTORY,
) -> str:
    """The same query over dbt models of the tables' names. Jinja leaves the rules alone."""
    references: dict[str, str] = {}

    def marked(own: Table) -> str:
        references[mark := unique_name("model")] = f"{{{{ ref({own.path[-1]!r}) }}}}"
        return mark

    query = _JINJA_OPENING.sub("{{ '{' }}", _query(model, table, dialect, more, history, marked))
    return reduce(lambda text, pair: text.replace(*pair), references.items(), query)


def _query(
    model: Model,
    table: Table,
    dialect: Dialect,
    more: Sequence[str],
    history: History,
    source_of: Callable[[Table], str],
) -> str:
    links, steps, source = {link.name: link for link in history.links}, [], source_of(table)
    wanted = [bound_aggregate(a, links[a.link.name]) for a in aggregates_in(model.attributes)]

    def spelled(own: Table | None, sql: str | None = None) -> RowSource:
        assert own
        for_it = type(dialect)(dialect.names, dialect.exported_to and own.path)
        return RowSource(sql or source_of(own), Predicates(for_it, for_it.exported_column))

    def step(name: str, lines: Lines) -> str:
        steps.append("\n".join([f"{name} AS (", *indented(lines), ")"]))
        return name

    if forecast_of(model.target):
        now = _now(dialect, history.as_of, zone_in([model.target]))
        source = step(
            "sq_entities", [f"SELECT *, {now} AS {dialect.identifier(AS_OF)}", f"FROM {source}"]
        )
    elif wanted and table.query:
        source = step("sq_source", [f"SELECT * FROM {source}"])
    if wanted:
        widening = Widening(spelled(table, source), wanted, lambda link: spelled(link.table))
        source = step("sq_aggregated", ["/* Times are in microseconds. */", *widening.lines()])
    start = f"WITH {', '.join(steps)}\n" if steps else ""
    return f"{start}{_select_list(model, table, dialect, more)}\nFROM {source}"


def _now(dialect: Dialect, given: datetime | None, zone: str | None) -> str:
    if given:
        return timestamp(dialect, given)
    return (
        dialect.in_zone(dialect.spelled("instant_now"), zone, None)
        if zone
        else dialect.spelled("now")
    )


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
