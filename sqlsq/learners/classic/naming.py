"""Names the rows of a small table, so that a trace can show sets of objects such as {1, 2, 4}."""

from sqlglot import exp

from sqlsq.db import trees
from sqlsq.db.statements import statement
from sqlsq.model.attributes import work_name
from sqlsq.training.workspace import Training

_MOST_NAMED_ROWS = 100


class ObjectSets:
    """An object goes by its identifier, or else by its place in the table."""

    def __init__(self, training: Training) -> None:
        self._training = training
        self._names = _create_names(training)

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
        if attribute not in training.attributes and variety.distinct_values == training.sample.rows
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
