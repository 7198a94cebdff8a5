"""Single rows of a table: finds those that a user names, and names them in a trace."""

from collections.abc import Iterable, Mapping
from functools import cached_property

from sqlglot import exp

from sqlsq.db import trees
from sqlsq.db.statements import statement
from sqlsq.model.attributes import Attribute, Value, attribute_of, family_of, work_name
from sqlsq.model.conditions import Condition, Operator
from sqlsq.rows.population import Population
from sqlsq.training.workspace import Training

Cells = Mapping[str, Value]

_MOST_NAMED_ROWS = 100


def fetch_rows(
    population: Population, wanted: Iterable[exp.Expr], most: int, order: Attribute | None = None
) -> list[Cells]:
    """The cells of the labelled rows that meet the tests."""
    table, predicates = population.table, population.engine.predicates
    attributes = [attribute_of(table, c) for c in table.columns if family_of(c.type)]
    attributes += population.columns.derived
    query = population.having(attributes).select(
        map(predicates.cell, attributes), wanted, whole_rows=True
    )
    if order:
        query = query.order_by(trees.column(order.name))
    rows = population.engine.rows(query.limit(most), "read the named rows")
    return [{a.name: cell for a, cell in zip(attributes, row, strict=True)} for row in rows]


def is_training_row(population: Population) -> list[exp.Expr]:
    """Tests for `fetch_rows`."""
    has_weight = exp.GT(this=population.weight(), expression=trees.number(0))
    return [population.in_part("train"), has_weight]


def work_id(training: Training, row: Cells) -> int | None:
    """The row's id in the work table, unless the sample has missed it."""
    columns = training.population.columns
    cells = ((each, row[each.name]) for each in (*columns.attributes, columns.target))
    itself = training.where(
        Condition(attribute, Operator.MISSING if value is None else Operator.EQUAL, value)
        for attribute, value in cells
    )
    query = f"SELECT id FROM {training.table} WHERE {itself}"
    found = training.session.value(query, "find a named row")
    return None if found is None else int(found)


class ObjectSets:
    """Spells sets such as {1, 2, 4}. An object goes by its identifier, or else by its place."""

    def __init__(self, training: Training) -> None:
        self._training = training

    @cached_property
    def _names(self) -> str | None:
        return _create_names(self._training)

    def text(self, condition: str) -> str:
        """The rows of the work table that meet a condition. Of a large table, just their number."""
        training, purpose = self._training, "list the objects"
        rows = f"(FROM {training.table} WHERE {condition})"
        if self._names is None:
            count = training.session.value(f"SELECT sum(copies) FROM {rows}", purpose) or 0
            return f"{{{count:,} {'object' if count == 1 else 'objects'}}}" if count else "{}"
        query = f"SELECT name FROM {self._names} JOIN {rows} USING (id) ORDER BY place"
        return f"{{{', '.join(name for (name,) in training.session.rows(query, purpose))}}}"


def _create_names(training: Training) -> str | None:
    population, purpose = training.population, "name the objects"
    engine, columns = population.engine, population.columns
    # Only DuckDB's tables have an order.
    if not engine.holds_votes or engine.count(population.table) > _MOST_NAMED_ROWS:
        return None
    attributes = [*columns.candidates, columns.target]
    cells = (trees.named(engine.predicates.cell(a), work_name(a)) for a in attributes)
    place = trees.named(exp.Window(this=exp.RowNumber()), "place")
    varieties = training.codebook.varieties
    identifiers = (
        work_name(attribute)
        for attribute, variety in varieties.items()
        if attribute in attributes
        and attribute not in training.attributes
        and variety.distinct_values == training.sample.rows
    )
    query = statement(
        "search/object_names",
        source=engine.render(trees.select([place, *cells], trees.table(*population.table.path))),
        work=training.table,
        name=next(identifiers, "place"),
        cells=", ".join(map(work_name, attributes)),
    )
    names = training.scratch.create("names", query, purpose)
    # A row that is held out or filtered away may equal a training row, and would pass for it.
    return names.name if names.rows == training.sample.rows else None
