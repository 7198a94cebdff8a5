"""Tells rows that were copied, as by a bad join or a repeated load, from rows that are equal by
nature.
"""

from sqlglot import exp

from sqlsq.db import trees
from sqlsq.db.statements import statement
from sqlsq.db.trees import column, grouped, named, select
from sqlsq.rows.population import Population

_ROWS_LOOKED_AT = 2000
_FEWEST_DISTINCT_ROWS = 30
# Copies are equal though the columns leave room for this many times as many different rows.
_ROOM = 20
# Among rows that are equal by nature, some that agree in all else differ in their target.
_MOST_TWINS = 0.1


def are_copies(population: Population) -> bool:
    """Judged on some of the different rows, with how often each is repeated."""
    engine, target = population.engine, population.columns.target.name
    every = sorted(population.every_column, key=lambda attribute: attribute.name == target)
    if len(every) < 2:
        return False
    names = [f"c{at}" for at in range(len(every))]
    # The whole table, so that every run on it comes to the same verdict.
    hashes = (
        named(engine.row_hash([column(each.name)]), name)
        for each, name in zip(every, names, strict=True)
    )
    cells = select(hashes, trees.table(*(population.original or population.table).path))
    distinct = exp.Window(this=exp.Count(this=exp.Star()))
    counts = [named(exp.Count(this=exp.Star()), "repeats"), named(distinct, "different")]
    groups = grouped(select([*map(column, names), *counts], cells), len(names))
    # Rows that differ only in their target come together.
    order = [engine.row_hash([*map(column, names[:-1])]), column(names[-1])]
    query = select([exp.Star()], groups).order_by(*order).limit(_ROWS_LOOKED_AT)
    purpose = "look for copied rows"
    looked_at = engine.scratch.create(
        "repeats", engine.local_query(engine.render(query), purpose), purpose
    )
    summary = statement(
        "rows/copies", rows=looked_at, columns=", ".join(names), others=", ".join(names[:-1])
    )
    different, repeated_share, twin_share, chance_of_equality = engine.scratch.row(summary, purpose)
    engine.scratch.drop(looked_at)
    return bool(
        different >= _FEWEST_DISTINCT_ROWS
        and repeated_share > 0.5
        and twin_share <= _MOST_TWINS
        and different * chance_of_equality * _ROOM < 1
    )
