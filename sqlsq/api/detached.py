"""A classifier apart from any database, which can be pickled, and classifies frames quickly."""

import os
import weakref
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from sqlglot import exp

from sqlsq.applying.classification import Classification
from sqlsq.db import trees
from sqlsq.db.catalog import Column, Table
from sqlsq.db.scratch import Scratch
from sqlsq.db.session import Session
from sqlsq.db.statements import identifier
from sqlsq.engines.frames import with_empty_columns_as
from sqlsq.engines.local import LocalEngine
from sqlsq.engines.sources import reading_table
from sqlsq.model.binding import bind
from sqlsq.model.derivations import columns_read
from sqlsq.model.rules import Model
from sqlsq.runs.classifier import ClassifierRun
from sqlsq.store.classifiers import store_model
from sqlsq.store.evaluations import store_evaluations
from sqlsq.store.runs import RunRecord, add_run
from sqlsq.targets.figures import Evaluation

# Making a database costs as much as classifying thousands of rows, so the latest few stay open.
_KEPT_OPEN = 4
_ROWS = "data"


@dataclass(frozen=True, eq=False)
class Detached:
    record: RunRecord
    model: Model
    evaluations: list[Evaluation]
    names: list[str]  # of a frame's columns, which count by position
    threads: int | None

    @property
    def run(self) -> ClassifierRun:
        """In a database of its own, in memory."""
        return _restored(self, os.getpid())

    def classified(self, frame: Any, wanted: slice) -> list[Any]:
        """Some of the columns that `classify --fallback majority --probabilities` adds, as
        arrays.
        """
        run, types = (
            self.run,
            {each.name: each.type for each in columns_read(self.model.attributes)},
        )
        with Scratch(run.session) as scratch:
            copy = reading_table(scratch, frame)
            pairs = zip(copy.columns, self.names, strict=True)
            own_types = {column.name: types[name] for column, name in pairs if name in types}
            copy = with_empty_columns_as(run.session, copy, own_types)
            query, added = _query(self, tuple(column.type for column in copy.columns))
            query = (
                f"WITH {_ROWS}({', '.join(map(identifier, self.names))}) AS (FROM {copy.sql})"
                f" SELECT {', '.join(map(identifier, added[wanted]))} FROM ({query})"
            )
            connection = run.session.connection
            found = run.session.run(
                query, "classify", lambda: connection.execute(query).fetchnumpy()
            )
        return list(found.values())


@lru_cache(maxsize=_KEPT_OPEN)
def _restored(detached: Detached, process: int) -> ClassifierRun:
    """A forked `process` cannot use its parent's."""
    session, record = Session(threads=detached.threads), detached.record
    run = ClassifierRun(session, record)
    weakref.finalize(run, lambda: session.close() if os.getpid() == process else None)
    with session.writing():
        store_model(session, record.run, detached.model)
        store_evaluations(session, record.run, detached.evaluations)
        add_run(session, record)
    return run


@lru_cache(maxsize=_KEPT_OPEN)
def _query(detached: Detached, types: tuple[str, ...]) -> tuple[str, list[str]]:
    """For rows with columns of these types, and the names of the columns that it adds."""
    run, model = detached.run, detached.model
    table = Table(_ROWS, (_ROWS,), tuple(map(Column, detached.names, types)))
    rows = trees.select([exp.Star()], trees.table(_ROWS))
    classification = Classification(
        LocalEngine(Scratch(run.session)),
        run.name,
        bind(model, table),
        table,
        rows,
        run.priors,
        True,
    )
    return classification.sql(), classification.added_names
