"""Guards the writing of a user's table: nothing is overwritten unasked, and no source ever."""

from collections.abc import Iterable
from typing import Literal

from sqlsq.core.errors import SqlsqError
from sqlsq.db.catalog import Table, describe_table, kind_at, new_table_path
from sqlsq.db.lineage import lineages, lineages_of_runs, reading_of
from sqlsq.db.session import Session
from sqlsq.db.statements import identifier, statement


def write_table(
    session: Session,
    name: str,
    query: str,
    *,
    replace: bool,
    sources: Iterable[Table],
    kind: Literal["TABLE", "VIEW"] = "TABLE",
) -> Table:
    """Stores `query`, which reads `sources`, as the table or view `name`."""
    path, purpose = new_table_path(session, name), f"write the {kind.lower()} {name}"
    with session.transaction():
        old = kind_at(session, path)
        if old:
            _refuse_source(session, path, sources)
            _refuse_loss(session, path, old, kind)
            _require_replace(path, old, replace)
        if old and old != kind:
            _drop_for(session, path, old, query)
        session.execute(f"CREATE OR REPLACE {kind} {identifier(*path)} AS {query}", purpose)
    return describe_table(session, ".".join(path[1:]).removeprefix("main."), path)


def clear_for_load(
    session: Session, path: tuple[str, ...], query: str, *, replace: bool, link: bool
) -> None:
    """Drops what is at `path`, if that is allowed. Call it inside the transaction that loads.

    A table that came from a file is only a copy of it, so it may be loaded anew under any run.
    """
    old = kind_at(session, path)
    if old is None:
        return
    name = ".".join(path[1:]).removeprefix("main.")
    if not session.rows(statement("files/origin"), f"look for {name}", {"source": name}):
        _refuse_loss(session, path, old, "VIEW" if link else "TABLE")
    _require_replace(path, old, replace)
    if run := _run_on(session, path):
        session.events.note(f"The run '{run}' learned from {name} as it was. Its rules stay.")
    _drop_for(session, path, old, query)


def learned_from(name: object, run: str) -> SqlsqError:
    return SqlsqError(
        f"Cannot write to {name}: the run '{run}' learned from it. Choose another name, or drop"
        " the run."
    )


def read_now(name: object) -> SqlsqError:
    return SqlsqError(f"Cannot write to {name}: the rows come from it. Choose another name.")


def _refuse_source(session: Session, path: tuple[str, ...], sources: Iterable[Table]) -> None:
    if any(read.has(*path[1:]) for read in lineages(session, map(reading_of, sources))):
        raise read_now(path[2])


def _refuse_loss(session: Session, path: tuple[str, ...], old: str, new: str) -> None:
    if (old, new) == ("TABLE", "VIEW"):
        raise SqlsqError(
            f"{path[2]} is a table, and a view never replaces one. Choose another name."
        )
    if run := _run_on(session, path):
        raise learned_from(path[2], run)


def _run_on(session: Session, path: tuple[str, ...]) -> str | None:
    return next((run for run, read in lineages_of_runs(session) if read.has(*path[1:])), None)


def _require_replace(path: tuple[str, ...], old: str, replace: bool) -> None:
    if not replace:
        raise SqlsqError(f"The {old.lower()} {path[2]} exists. Add --replace to overwrite it.")


def _drop_for(session: Session, path: tuple[str, ...], old: str, query: str) -> None:
    # A query that fails while it runs undoes the drop. One that cannot even be planned would leave
    # the caller's transaction open, with the drop in it.
    session.execute(f"DESCRIBE {query}", f"replace {path[2]}")
    session.execute(f"DROP {old} {identifier(*path)}", f"replace {path[2]}")
