"""DuckDB reads a table of one row group on one thread, but each part of a union on its own."""

from sqlsq.db.session import Session

_ROWS_OF_A_VECTOR, _ROWS_OF_A_GROUP = 2048, 122_880
_MOST_PARTS = 4
# A second thread adds a millisecond or two to every statement, which fewer cells do not repay.
CELLS_OF_LIGHT_WORK = 600_000


def parts_for(session: Session, rows: int) -> int:
    """Into how many parts to cut a table. A large one is read on several threads anyway."""
    if rows > 2 * _ROWS_OF_A_GROUP:
        return 1
    return max(1, min(session.threads(), rows // _ROWS_OF_A_VECTOR, _MOST_PARTS))


def in_parts(select: str, place: str, parts: int) -> str:
    """The same rows, of a SELECT without a WHERE. `place` counts the rows in their stored order."""
    if parts == 1:
        return select
    tests = (f"({place}) // {_ROWS_OF_A_VECTOR} % {parts} = {at}" for at in range(parts))
    return " UNION ALL ".join(f"{select} WHERE {test}" for test in tests)
