"""`connect`, and the `Database` that it returns."""

from collections.abc import Callable
from types import MethodType
from typing import TYPE_CHECKING, Any, Concatenate, Generic, ParamSpec, Self, TypeVar

import sqlsq.runs
from sqlsq.core.events import Events
from sqlsq.db.session import Location, Session

if TYPE_CHECKING:
    import sqlsq.api.ad_hoc
    import sqlsq.api.arguing
    import sqlsq.api.describing
    import sqlsq.api.diff
    import sqlsq.api.exchange
    import sqlsq.api.formulas
    import sqlsq.api.notebook
    import sqlsq.api.reporting
    import sqlsq.api.stored
    import sqlsq.api.tables
    import sqlsq.runs.anomalies
    import sqlsq.runs.associations
    import sqlsq.runs.classifier
    import sqlsq.runs.comparison
    import sqlsq.runs.imported
    import sqlsq.runs.item_rules
    import sqlsq.runs.sequences

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")


class _Method(Generic[Arguments, Returned]):
    """A function of a session, as a method. Its module is imported when it is first used."""

    def __init__(
        self, find: Callable[[], Callable[Concatenate[Session, Arguments], Returned]]
    ) -> None:
        self._find = find

    def __get__(self, database: "Database | None", owner: type) -> Callable[Arguments, Returned]:
        function: Any = self._find()
        method: Callable[Arguments, Returned] = (
            MethodType(function, database.session) if database else function
        )
        return method


class Database:
    """A DuckDB database with its tables and stored runs."""

    load = _Method(lambda: sqlsq.api.tables.load)
    save = _Method(lambda: sqlsq.api.tables.save)
    sql = _Method(lambda: sqlsq.api.ad_hoc.run_statements)
    describe = _Method(lambda: sqlsq.api.describing.describe_source)
    argue = _Method(lambda: sqlsq.api.arguing.argue)
    suggest = _Method(lambda: sqlsq.api.arguing.suggest_rows)
    objects = _Method(lambda: sqlsq.api.formulas.objects)

    induce = _Method(lambda: sqlsq.runs.classifier.induce)
    import_rules = _Method(lambda: sqlsq.runs.imported.import_rules)
    compare = _Method(lambda: sqlsq.runs.comparison.compare)
    associate = _Method(lambda: sqlsq.runs.associations.associate)
    sequences = _Method(lambda: sqlsq.runs.sequences.sequences)
    anomalies = _Method(lambda: sqlsq.runs.anomalies.anomalies)

    runs = _Method(lambda: sqlsq.api.notebook.runs)
    diff = _Method(lambda: sqlsq.api.diff.diff)
    note = _Method(lambda: sqlsq.api.notebook.note)
    run = _Method(lambda: sqlsq.runs.base.open_run)
    classifier = _Method(lambda: sqlsq.runs.classifier.classifier)
    monitor = _Method(lambda: sqlsq.runs.classifier.monitor)
    recommend = _Method(lambda: sqlsq.runs.item_rules.recommend)
    drop = _Method(lambda: sqlsq.api.stored.drop)
    reproduce = _Method(lambda: sqlsq.api.stored.reproduce)
    export = _Method(lambda: sqlsq.api.exchange.export)
    report = _Method(lambda: sqlsq.api.reporting.report)

    def __init__(self, session: Session) -> None:
        self.session = session

    def close(self) -> None:
        """Releases the file. A connection that the caller opened stays open."""
        self.session.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def connect(
    database: Location = None,
    *,
    read_only: bool = False,
    threads: int | None = None,
    memory_limit: str | None = None,
    events: Events | None = None,
) -> Database:
    """Opens a DuckDB file, wraps an open DuckDB connection, or with neither works in memory."""
    return Database(
        Session(
            database, read_only=read_only, threads=threads, memory_limit=memory_limit, events=events
        )
    )
