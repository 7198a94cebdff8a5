"""The dbt model, built by dbt-duckdb, against `classify`."""

import os
import subprocess
from pathlib import Path

import duckdb

import sqlsq
from tests.exchange.engines import classified, more_by_classify
from tests.support import execute, program

TEMPLATES = ["{{ x }}", "{% endraw %}", "{# gone #}", "{{{ 1 + 1 }}}", "{%- if", "plain"]
PROJECT = "{name: shop, profile: shop, flags: {send_anonymous_usage_stats: false}}"
PROFILES = "shop: {target: dev, outputs: {dev: {type: duckdb, path: shop.duckdb}}}"


def test_dbt_builds_the_model_and_templates_in_the_rules_stay_text(cli):
    dbt = program("dbt")
    with sqlsq.connect("shop.duckdb") as db:
        execute(
            db,
            'CREATE TABLE raw AS SELECT i AS id, $1[1 + i % 6] AS "{{ c }}", $1[1 + i % 2] AS y'
            " FROM range(60) r(i)",
            [TEMPLATES],
        )
        run = db.induce("raw", algorithm="cn2-unordered", significance=1)
        predictions, (with_, more) = classified(run, "raw"), more_by_classify(run, "raw")
    assert set(predictions) == set(TEMPLATES[:2])
    Path("models").mkdir()
    Path("dbt_project.yml").write_text(PROJECT)
    Path("profiles.yml").write_text(PROFILES)
    Path("models/orders.sql").write_text("SELECT * FROM raw")
    how = ["--format", "dbt", "--table", "orders", "--with", ",".join(with_)]
    cli.ok("export", "shop.duckdb", *how, "--output", "models/scored.sql")
    assert Path("models/scored.sql").read_text().endswith("FROM {{ ref('orders') }}\n")
    silent = {"DO_NOT_TRACK": "1", "DBT_SEND_ANONYMOUS_USAGE_STATS": "0", "DBT_VERSION_CHECK": "0"}
    built = subprocess.run(
        [dbt, "build", "--profiles-dir", "."],
        env=os.environ | silent,
        capture_output=True,
        text=True,
    )
    assert built.returncode == 0, built.stdout
    with duckdb.connect("shop.duckdb", read_only=True) as client:
        rows = client.sql("FROM scored ORDER BY id").fetchall()
    assert [row[3] for row in rows] == predictions
    assert [row[4:] for row in rows] == more
