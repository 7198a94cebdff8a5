"""Guards the writing of a user's table: nothing is overwritten unasked, and no source ever."""

from collections.abc import Iterable

from sqlsq.core.errors import SqlsqError
from sqlsq.db.catalog import Table, describe_table, new_table_path
from sqlsq.db.session import Session
from sqlsq.db.statements import identifier, statement


def write_table(
    session: Session, name: str, query: str, *, replace: bool, sources: Iterable[Table]
) -> Table:
    """Stores the result of `query`, which reads `sources`, as the table `name`."""
    path = new_table_path(session, name)
    with session.transaction():
        clear_destination(session, path, replace=replace, sources=sources)
        session.execute(f"CREATE TABLE {identifier(*path)} AS {query}", f"write the table {name}")
    return describe_table(session, ".".join(path[1:]).removeprefix("main."), path)


def clear_destination(
    session: Session, path: tuple[str, ...], *, replace: bool, sources: Iterable[Table] = ()
) -> None:
    """Drops the table or view at `path`, if that is allowed. Call it inside a transaction."""
    _, schema, name = path
    purpose = f"replace {name}"
    kind = session.value(statement("catalog/kind"), purpose, {"schema": schema, "name": name})
    if kind is None:
        return
    if any(_reads(session, source, name) for source in sources):
        raise SqlsqError(f"Cannot write to {name}: the rows come from it. Choose another name.")
    if not replace:
        raise SqlsqError(f"The {kind.lower()} {name} exists. Add --replace to overwrite it.")
    session.execute(f"DROP {kind} {identifier(*path)}", purpose)


def _reads(session: Session, source: Table, name: str) -> bool:
    """Whether the source is a table of that name, or a view over one at any depth."""
    from sqlglot import exp, parse_one
    from sqlglot.errors import SqlglotError

    views = session.rows(statement("catalog/views"), "read the views")
    reached, pending = set(), [source.path[-1].lower()]
    while pending:
        table = pending.pop()
        reached.add(table)
        for definition in (sql for view, sql in views if view == table):
            try:
                nodes = parse_one(definition, read="duckdb").find_all(exp.Identifier, exp.Literal)
            except SqlglotError:
                # A view that cannot be followed may read anything.
                return True
            pending.extend({node.name.lower() for node in nodes} - reached)
    return name.lower() in reached
