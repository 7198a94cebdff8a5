"""Learning and classifying inside PostgreSQL and Spark, against DuckDB and their own counts."""

import math
import os
import re
import socket
import subprocess

import pytest
import sqlglot

import sqlsq
from sqlsq.engines.postgres import PostgresEngine
from tests.exchange.engines import more_by_classify
from tests.learners.test_pruned import PLANTED, attributes_by_rule
from tests.support import SQLSQ, documented_commands, execute
from tests.tables import classes_of, create_planted, recount, stored_counts

# SQLSQ_PLANTED_ROWS=5000000 checks the same at full size.
PLANTED_ROWS = int(os.environ.get("SQLSQ_PLANTED_ROWS", "150000"))

AWKWARD = r"""
CREATE TABLE awkward AS
SELECT *, CASE WHEN "Mixed Case" = 'O''Neil' AND price > 3 THEN 'it''s'
               WHEN isnan("say ""hi"" %s") OR "Mixed Case" = '${x}' THEN 'back\slash'
               WHEN "order" > DATE '2026-01-20' AND ratio <= 0.5 OR "Mixed Case" = 'a\b' THEN 'Zed'
               ELSE 'plain' END AS "Class"
FROM (
    SELECT i AS id,
           ['O''Neil', 'a\b', '${x}', 'Zed', 'é', '', NULL][1 + i % 7] AS "Mixed Case",
           [0.1e0, 0.30000000000000004e0, 'NaN', NULL, 1e300][1 + i % 5] AS "say ""hi"" %s",
           DATE '2026-01-01' + (i * 7 % 31)::INT AS "order",
           (i * 13 % 600 / 100)::DECIMAL(6, 2) AS price,
           (i * 3 % 11 / 10)::FLOAT AS ratio,
           TIMESTAMP '2026-01-01' + INTERVAL (i * 37 % 101) MINUTE AS seen,
           nullif(i % 3, 2) = 1 AS flag
    FROM range(400) r(i)
)
"""


@pytest.fixture
def awkward(db, backend):
    execute(db, AWKWARD)
    backend.copy(db.session.connection, "awkward")
    return "awkward"


def verdicts(relation):
    """Each row's id and added columns."""
    added = relation.columns.index("prediction")
    return sorted(
        (row[0], *(round(c, 9) if isinstance(c, float) else c for c in row[added:]))
        for row in relation.fetchall()
    )


@pytest.mark.parametrize(
    "options",
    [
        {"algorithm": "sq-pruned", "holdout": "1/4"},
        {"algorithm": "sq", "ignore": "price", "approximation": "upper", "max_rules": 12},
        {"algorithm": "boost", "max_rules": 6, "weight": "price"},
        {"algorithm": "cn2-unordered", "max_rules": 6},
        {"algorithm": "iwp", "max_iterations": 1},
    ],
    ids=lambda options: options["algorithm"],
)
def test_the_same_rules_and_verdicts_as_in_duckdb(db, backend, awkward, options):
    local = db.induce(awkward, **options)
    remote = db.induce(awkward, engine=backend.url, **options)
    assert remote.model == local.model
    assert remote.evaluations == local.evaluations
    expected = verdicts(local.classify(awkward, probabilities=True))
    assert verdicts(remote.classify(awkward, probabilities=True, engine=backend.url)) == expected
    exported = sorted((row[0], row[-1]) for row in backend.rows(remote.to_sql(backend.dialect)))
    assert exported == [row[:2] for row in expected]
    with_, more = more_by_classify(local, awkward)
    rows = backend.rows(remote.to_sql(backend.dialect, with_=with_))
    assert [tuple(row[-len(with_) :]) for row in sorted(rows, key=lambda row: row[0])] == more


@pytest.mark.parametrize(
    "options",
    [
        {"target": "flag", "budget": "20%", "group": "Mixed Case", "holdout": 100},
        {"target": "flag", "algorithm": "scorecard", "time": "seen", "holdout": "1/4"},
        {"target": "amount", "weight": "ratio", "holdout": "1/4"},
        {"target": "amount", "algorithm": "sq-pruned"},
    ],
    ids=["tiers", "points", "amounts", "segments"],
)
def test_events_and_numbers_are_as_in_duckdb(db, backend, options):
    execute(db, AWKWARD)
    amount = """price::DOUBLE * 7 + if("Class" = 'Zed', 20, 0) + id % 9 / 10 AS amount"""
    flag = "price > 4.5 AND id % 3 > 0 OR ratio > 0.8 AND id % 4 = 0 AS flag"
    execute(db, f"CREATE TABLE amounts AS SELECT * REPLACE ({flag}), {amount} FROM awkward")
    backend.copy(db.session.connection, "amounts")
    local, remote = (db.induce("amounts", engine=url, **options) for url in (None, backend.url))
    assert remote.to_text().splitlines()[1:] == local.to_text().splitlines()[1:]
    assert remote.model.rule_count
    # Engines round a double's last digit in their own ways, so a mean may differ by that much.
    figures = (
        "SELECT coalesce(auc, r2), coalesce(recall, mae) FROM sq.evaluations WHERE run = ? ORDER"
        " BY part"
    )
    assert execute(db, figures, [remote.name]) == [
        pytest.approx(row, rel=1e-9) for row in execute(db, figures, [local.name])
    ]
    expected = verdicts(local.classify("amounts"))
    assert verdicts(remote.classify("amounts", engine=backend.url)) == expected
    exported = sorted((row[0], row[-1]) for row in backend.rows(remote.to_sql(backend.dialect)))
    classified = local.classify("amounts").select("id, prediction").fetchall()
    assert exported == sorted(classified)


def test_covered_rows_resolve_as_in_duckdb(db, backend, awkward):
    rules = (
        "resolution: covered-rows\nIF price > 3 OR flag = true THEN plain\nIF ratio <= 0.5 THEN"
        " Zed\n"
    )
    local, remote = (db.import_rules(rules, awkward, engine=url) for url in (None, backend.url))
    assert (remote.model, remote.evaluations) == (local.model, local.evaluations)
    expected = verdicts(local.classify(awkward, probabilities=True))
    assert verdicts(remote.classify(awkward, probabilities=True, engine=backend.url)) == expected


def test_the_grid_of_a_plane_is_counted_as_in_duckdb(db, backend, awkward):
    rules = "IF price - 2 * ratio >= 1 THEN plain\nELSE Zed\n"
    local, remote = (db.import_rules(rules, awkward, engine=url) for url in (None, backend.url))
    assert remote.record.details["plane"] == local.record.details["plane"]


def test_every_command_works_on_the_engine(cli, db, backend, awkward, monkeypatch):
    monkeypatch.setenv("SQLSQ_ENGINE", backend.url)
    store = "runs.duckdb"
    run = cli.json("induce", store, awkward, "--holdout", "1/4")
    assert "Mixed Case" in cli.ok("describe", store, awkward).stdout
    assert cli.json("evaluate", store, awkward)["correct"] == sum(
        e["correct"] for e in run["evaluations"]
    )
    cli.ok("reproduce", store, run["run"])

    backend.rows("DROP TABLE IF EXISTS scored")
    assert cli.json("classify", store, awkward, "--into", "scored")["rows"] == 400
    assert "--replace" in cli.refused("classify", store, awkward, "--into", "scored")
    cli.ok("classify", store, awkward, "--into", "scored", "--replace", "--part", "holdout")
    assert backend.rows("SELECT count(prediction) FROM scored") == [(100,)]

    backend.rows("CREATE OR REPLACE VIEW over_scored AS SELECT * FROM scored")
    for source, into in ((awkward, "AWKWARD"), ("over_scored", "scored")):
        cli.refused("classify", store, source, "--into", into, "--replace")
        assert backend.rows(f"SELECT count(*) > 0 FROM {into}") == [(True,)]
    backend.rows("DROP VIEW over_scored")
    assert "no table 'nothing'" in cli.refused("induce", store, "nothing")
    cli.refused("induce", store, awkward, "--where", "nothing > 1")
    assert len(cli.json("runs", store)["runs"]) == 1


def test_a_query_is_a_source_there_too(db, backend, awkward):
    query = f"SELECT price * 2 AS twice, price > 3 AS dear FROM {awkward}"
    run = db.induce(query, engine=backend.url, name="joined")
    assert db.reproduce(engine=backend.url)
    right = f"SELECT count(*) FROM ({run.to_sql(backend.dialect)}) t WHERE prediction = dear"
    assert backend.rows(right) == [(run.evaluations[0].correct,)]
    with pytest.raises(sqlsq.SqlsqError, match="'joined' learned from it"):
        run.classify("SELECT 1 AS twice", engine=backend.url, into=awkward, replace=True)
    tossed = f"SELECT id, random() < 0.5 AS y FROM {awkward} WHERE random() < 0.5"
    run = db.induce(tossed, engine=backend.url, algorithm="sq", use="id", max_rules=200)
    assert run.evaluations[0].correct == run.evaluations[0].rows


def test_the_manuals_commands_run(cli, backend, monkeypatch):
    monkeypatch.setenv("SQLSQ_ENGINE", backend.url)
    digits = "FROM (VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9))"
    rows = f"SELECT a, b, a > 6 AS churned {digits} x(a) CROSS JOIN (SELECT * {digits} z(b)) y"
    backend.rows("CREATE SCHEMA sales")
    for table in ("sales.customers", "sales.prospects", "my_table"):
        backend.rows(f"CREATE TABLE {table} AS {rows}")
    for words in documented_commands("docs/engines.md"):
        cli.ok(*(backend.url if "://" in word else word for word in words))
    assert backend.rows("SELECT count(*) FROM sales.scored WHERE prediction = churned") == [(100,)]


def test_a_large_table_takes_few_scans_and_little_travels(backend):
    statements = []
    with sqlsq.connect(events=sqlsq.Events(on_sql=lambda *shown: statements.append(shown))) as db:
        table = create_planted(db, PLANTED_ROWS)
        backend.copy(db.session.connection, table)
        execute(db, f"DROP TABLE {table}")
        run = db.induce(table, engine=backend.url)

        def count(where):
            query = sqlglot.parse_one(f"SELECT count(*) FROM {table} WHERE {where}", "duckdb")
            # isnan is not portable, and these rows hold no NaN.
            for test in list(query.find_all(sqlglot.exp.IsNan)):
                test.replace(sqlglot.exp.false())
            return backend.rows(query.sql(backend.dialect))[0][0]

        assert sorted(map(sorted, attributes_by_rule(run))) == sorted(map(sorted, PLANTED))
        assert stored_counts(run) == recount(db, run, table, count)
        assert math.isclose(
            run.record.details["searched_rows"], run.record.parameters["sample"], rel_tol=0.05
        )
    remote = [
        sql for purpose, sql in statements if ", in " in purpose and "describe" not in purpose
    ]
    assert len(re.findall(rf"FROM \S*{table}", " ".join(remote))) == 5


def test_an_exact_learner_refuses_past_its_size(db, backend, awkward, monkeypatch):
    monkeypatch.setattr("sqlsq.rows.sampling.MOST_EXACT_ROWS", 100)
    with pytest.raises(sqlsq.SqlsqError, match="at most 100 distinct rows"):
        db.induce(awkward, algorithm="sq", engine=backend.url)


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:hunter2@127.0.0.1:{port}/db",
        "postgresql://127.0.0.1:{port}/db?password=hunter2",
        "postgresql://me:hunter2@x@127.0.0.1:{port}/db",
        "postgresql://me@corp:hunter2@127.0.0.1:{port}/db",
        "postgresql://me:hunter2/x@127.0.0.1:{port}/db",
        "postgresql://me:%zzhunter2@127.0.0.1:{port}/db",
        "sc://127.0.0.1:{port}/;token=hunter2",
        "sc://127.0.0.1:{port}/hunter2",
        "oracle://me:hunter2@127.0.0.1:{port}",
    ],
)
def test_an_unreachable_server_gets_one_line_without_the_secret(cli, tmp_path, url):
    # The port is ours for as long as the test runs, and takes no connection.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = url.format(port=closed.getsockname()[1])
        line = cli.refused("induce", "runs.duckdb", "t", "--engine", url)
    assert "hunter2" not in line
    assert list(tmp_path.iterdir()) == []


def test_the_driver_adds_no_line_to_an_error(backend, tmp_path):
    command = [*SQLSQ, "induce", tmp_path / "runs.duckdb", "nothing", "--engine", backend.url]
    [line] = subprocess.run(command, capture_output=True, text=True).stderr.splitlines()
    assert "no table 'nothing'" in line


def test_a_session_of_the_callers_serves_and_stays_open(db, spark):
    spark.rows(
        "CREATE OR REPLACE TEMP VIEW mine AS SELECT id % 5 AS a, id % 5 > 2 AS y FROM range(60)"
    )
    assert classes_of(db.induce("mine", engine=spark.session))[0] == "IF a > 2 THEN true"
    assert spark.rows("SELECT count(*) FROM mine") == [(60,)]


class TestPostgres:
    def test_select_is_the_only_right_needed_and_no_secret_is_kept(
        self, cli, db, postgres, tmp_path
    ):
        postgres.rows(
            """CREATE TYPE mood AS ENUM ('low', 'high'); CREATE SCHEMA shop;
               CREATE TABLE shop."Own" AS SELECT (ARRAY['low', 'high'])[1 + i % 2]::mood AS m,
                   (i % 3)::text::char(4) AS code,
                   CASE WHEN i % 7 = 0 THEN 'NaN' ELSE i / 7.0 END AS n,
                   '{}'::jsonb AS extra, i % 2 = 0 AND i % 3 = 1 OR i % 7 = 0 OR i > 3500 AS y
               FROM generate_series(1, 4000) i;
               CREATE ROLE reader LOGIN PASSWORD 'hunter2';
               ALTER ROLE reader SET default_transaction_read_only = on;
               GRANT USAGE ON SCHEMA shop TO reader; GRANT SELECT ON shop."Own" TO reader"""
        )
        url = re.sub("//.*@", "//reader:hunter2@", postgres.url)
        result = cli.ok("induce", "runs.duckdb", "shop.own", "--engine", url, "--show-sql")
        assert cli.json("rules", "runs.duckdb")["evaluations"][0]["wrong"] == 0
        assert "extra (jsonb)" in result.stderr
        assert "hunter2" not in result.output + cli.ok("runs", "runs.duckdb", "--json").output
        refusal = cli.refused(
            "induce", "runs.duckdb", "shop.own", "--engine", url.replace("r2", "r3")
        )
        assert "authentication failed" in refusal and "hunter3" not in refusal

    def test_a_dropped_connection_stores_nothing(self, db, postgres, monkeypatch):
        postgres.rows(
            "CREATE TABLE steady AS SELECT i % 2 AS a, i % 2 AS y FROM generate_series(1, 50) i"
        )
        local_query = PostgresEngine.local_query

        def then_drop(*arguments):
            result = local_query(*arguments)
            postgres.rows(
                "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity"
                " WHERE application_name = 'sqlsq'"
            )
            return result

        monkeypatch.setattr(PostgresEngine, "local_query", then_drop)
        with pytest.raises(sqlsq.SqlsqError, match="in PostgreSQL: terminating connection"):
            db.induce("steady", engine=postgres.url)
        assert db.runs() == []
