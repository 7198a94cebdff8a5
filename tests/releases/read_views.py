"""Reads every sq view and macro with DuckDB alone, of any version: python read_views.py DATABASE"""

import sys

import duckdb

with duckdb.connect(sys.argv[1], read_only=True) as client:
    views = client.sql("SELECT view_name FROM duckdb_views() WHERE schema_name = 'sq'").fetchall()
    assert views
    for (view,) in views:
        rows = client.sql(f"SELECT COLUMNS(*)::VARCHAR FROM sq.{view}").fetchall()
        print(f"DuckDB {duckdb.__version__}, sq.{view}: {len(rows)} rows")

    classifiers = client.sql("SELECT run, source FROM sq.runs WHERE kind = 'classifier'").fetchall()
    for run, source in classifiers:
        found = client.execute(
            "SELECT count(*), count(prediction) FROM sq.classify(?, ?)", [run, source]
        ).fetchall()
        counted = client.execute(
            "SELECT sum(rows), sum(rows - coalesce(unclassified, 0)) FROM sq.evaluations"
            " WHERE run = ?",
            [run],
        ).fetchall()
        assert found == counted, (run, found, counted)
        assert client.execute("FROM sq.matches(?, ?)", [run, source]).fetchall()
