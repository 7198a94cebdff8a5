"""Keeps 1.1 and 1.10 apart in a loaded column that turns out to hold classes or items."""

from collections.abc import Sequence

from sqlsq.core.errors import SqlsqError
from sqlsq.db.catalog import Table
from sqlsq.db.lineage import run_sources
from sqlsq.db.scratch import Scratch
from sqlsq.db.session import Session
from sqlsq.db.statements import identifier
from sqlsq.files.loading import load_file, read_temporary, reload_command
from sqlsq.files.options import ReadOptions
from sqlsq.files.origins import unchanged_origin
from sqlsq.model.attributes import Family, family_of
from sqlsq.store.readings import file_readings

# A column of more numbers than this may be a measure, in which 2.5 and 2.50 are one value.
MOST_CODES = 50


def with_items_apart(session: Session, table: Table, items: str | Sequence[str] | None) -> Table:
    """Where no column is named, the last one may hold the items."""
    if not items:
        most = MOST_CODES if len(table.columns) > 2 else None
        return with_spellings_apart(session, table, table.columns[-1].name, most)
    for item in [items] if isinstance(items, str) else items:
        table = with_spellings_apart(session, table, item)
    return table


def with_spellings_apart(
    session: Session, table: Table, name: str, most: int | None = None
) -> Table:
    """The table, loaded again with this column as text if reading numbers has united any cells.

    With more than `most` values, the column is taken for a measure. Needs `writing()`.
    """
    column, reading = table.find_column(name), file_readings(session).get(table.name.lower())
    if not column or family_of(column.type) not in (Family.DOUBLE, Family.DECIMAL):
        return table
    if not reading or column.name.lower() not in reading.columns:
        return table
    numbers = _distinct(session, table, column.name)
    if (most and numbers > most) or not (path := unchanged_origin(session, table)):
        return table
    options, texts = ReadOptions(**reading.options), {column.name: "VARCHAR"}
    with Scratch(session) as scratch, session.events.collecting([]):
        spelled = read_temporary(scratch, path, options=options, types=texts)
        if _distinct(session, spelled, column.name) <= numbers:
            return table
        cause = (
            f"{column.name} has two spellings of one number in {path.name}, such as 1.1 and 1.10"
        )
        if any(run.name == table.name for run in run_sources(session)):
            more = ("--table", table.name, "--text", column.name)
            raise SqlsqError(
                f"{cause}, and other runs have read them as one. Keep them apart with:"
                f" {reload_command(session, path, options, *more)}"
            )
        report = load_file(
            session, path, options=options, table=table.name, replace=True, types=texts
        )
    session.events.note(f"{cause}. They stay apart, as text.")
    return report.table


def _distinct(session: Session, table: Table, name: str) -> int:
    """Of the cells with a digit: as text, NA is a value too."""
    cell = identifier(name)
    query = f"SELECT count(DISTINCT {cell}) FROM {table.sql} WHERE {cell}::VARCHAR ~ '.*\\d.*'"
    return int(session.value(query, f"count the values of {name}"))
