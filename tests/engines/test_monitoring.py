"""New rows, checked by the engine that holds them."""

import pytest

from tests.support import execute


@pytest.mark.parametrize(("target", "algorithm"), [("y", "sq-pruned"), ("amount", "scorecard")])
def test_an_engine_finds_what_duckdb_finds(db, backend, target, algorithm):
    then, now = f"watched_{target}", f"watched_{target}_now"
    execute(
        db,
        f"CREATE TABLE {then} AS SELECT ['Basic', 'basic', 'Pro', NULL][i % 4 + 1] AS tier,"
        " nullif(i % 7, 0)::DOUBLE AS k, i % 5 = 0 AS vip, DATE '2026-01-01' + (i % 59)::INT"
        " AS day,"
        " i % 4 = 0 AND i % 7 > 2 OR i % 5 = 0 AS y, y::INT * 9 + i / 1e3 AS amount FROM"
        " range(840) t(i);"
        f"CREATE TABLE {now} AS SELECT * EXCLUDE (vip) REPLACE (upper(tier) AS tier,"
        f" CASE WHEN k = 1 THEN 'NaN' ELSE k * 100 END AS k) FROM {then}",
    )
    backend.copy(db.session.connection, now)
    other = "amount" if target == "y" else "y"
    run = db.induce(then, target=target, algorithm=algorithm, ignore=["day", other])
    there = run.monitor(now, by="extract(month FROM day)::int", engine=backend.url)
    here = run.monitor(now, by="extract(month FROM day)::int")
    assert [vars(c) for c in there.checks] == [pytest.approx(vars(c)) for c in here.checks]
    assert there.causes[1:] == here.causes[1:]
    assert {"tier", "k", "vip"} <= {check.subject for check in there.alarms}


def test_an_engine_finds_the_rows_that_change(db, backend):
    execute(db, "CREATE TABLE moved AS SELECT i AS k, i % 5 = 0 AS y FROM range(100) t(i)")
    backend.copy(db.session.connection, "moved")
    runs = [db.import_rules(f"IF k > {k} THEN true\n", "moved").name for k in (89, 79)]
    found = db.diff(*runs, on="moved", engine=backend.url).rows
    assert found.moves == db.diff(*runs, on="moved").rows.moves == [(None, "true", 10, 0, 2)]
    assert {row["k"] for row in found.examples} == set(range(80, 90))
