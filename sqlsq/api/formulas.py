"""Training rows for SQ's four functions."""

from dataclasses import dataclass

from sqlsq.core.options import picked, takes
from sqlsq.db.scratch import Scratch
from sqlsq.db.session import Session
from sqlsq.engines.locating import located
from sqlsq.learners.classic.objects import Objects
from sqlsq.rows.options import DataOptions
from sqlsq.rows.population import population_of
from sqlsq.runs.base import OnSource
from sqlsq.training.options import Settings
from sqlsq.training.preparing import prepare


@dataclass(kw_only=True)
class ObjectsOf(DataOptions, OnSource):
    pass


@takes(ObjectsOf)
def objects(session: Session, options: ObjectsOf) -> Objects:
    """A source's training rows, for `satisfied_set` and the other functions of SQ."""
    with located(session, options.source, None, options.reading, types={}) as (engine, table):
        population, _ = population_of(engine, table, picked(DataOptions, options))
        # The work table outlives this call, so its scratch space is never closed.
        return Objects(prepare(population, Settings(), None, Scratch(session)))
