"""The check of new rows, counted by the engine that holds them."""

import pytest

from sqlsq import SqlsqError
from tests.support import execute


def test_a_broken_column_is_refused_in_an_engine(db, backend):
    execute(
        db,
        "CREATE TABLE tiers AS SELECT ['Basic', 'basic', 'Pro', NULL][i % 4 + 1] AS tier,"
        " nullif(i % 7, 0)::DOUBLE AS k, i % 5 = 0 AS vip,"
        " i % 4 = 0 AND i % 7 > 2 OR i % 5 = 0 AS y FROM range(420) t(i);"
        "CREATE TABLE tiers_upper AS SELECT * REPLACE (upper(tier) AS tier) FROM tiers",
    )
    for table in ("tiers", "tiers_upper"):
        backend.copy(db.session.connection, table)
    run = db.induce("tiers", engine=backend.url)
    assert run.input == db.induce("tiers").input
    assert [census.missing for census in run.input.columns.values()] == [105, 60, 0]
    with pytest.raises(SqlsqError, match=r"'tier' has a value .* 315 of 420 rows"):
        run.classify("tiers_upper", engine=backend.url)
