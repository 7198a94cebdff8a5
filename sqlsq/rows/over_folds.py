"""Does some work on each fold: side by side where there are threads to spare, and else in turn."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

from sqlsq.db.catalog import Table
from sqlsq.db.scratch import Scratch
from sqlsq.db.session import Session
from sqlsq.db.side_by_side import side_by_side
from sqlsq.engines.local import LocalEngine
from sqlsq.model.attributes import family_of
from sqlsq.rows.folds import Fold

T = TypeVar("T")

# In the copies of all threads together.
_MOST_COPIED_CELLS = 100_000_000


def over_folds(jobs: Sequence[tuple[Callable[[Fold], T], Fold]]) -> Generator[T, None, None]:
    """The results in order, and the same either way. The folds are of one table."""
    population = jobs[0][1].population
    engine, session = population.engine, population.engine.session
    tables = [population.table, *filter(None, [population.original])]
    # Dealt folds are past --where, which may read anything in the user's database.
    stands_alone = population.original or population.options.where is None
    is_plain = all(family_of(column.type) for column in population.table.columns)
    may_move = stands_alone and is_plain and not population.columns.links
    at_once = min(session.threads(), len(jobs)) if session.may_branch and may_move else 1
    if at_once > 1:
        cells = sum(engine.count(table) * len(table.columns) for table in tables)
        at_once = min(at_once, _MOST_COPIED_CELLS // cells)
    if at_once > 1:
        moved = [partial(_on_copies, work, fold) for work, fold in jobs]
        yield from side_by_side(session, tables, moved, at_once)
    else:
        yield from (work(fold) for work, fold in jobs)


def _on_copies(work: Callable[[Fold], T], fold: Fold, session: Session, tables: list[Table]) -> T:
    original = tables[1] if fold.population.original else None
    with Scratch(session) as scratch:
        engine = LocalEngine(scratch)
        population = replace(fold.population, engine=engine, table=tables[0], original=original)
        return work(replace(fold, population=population))
