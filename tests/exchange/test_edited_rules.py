"""Edited rules are tested on the rows that their run held out."""

import gzip
import json

import pytest

import sqlsq
from tests.support import DATA, ROOT, execute


@pytest.fixture
def shop(db):
    execute(
        db,
        "CREATE TABLE t AS SELECT i AS id, i % 37 AS x, i % 11 AS z, i // 6 AS customer,"
        " DATE '2020-01-01' + i::INT AS day, 1 + i % 3 AS w, i % 37 > 20 OR i % 13 = 0 AS y"
        " FROM range(240) r(i)",
    )
    return db


def held_out(run, table="t"):
    return sorted(row[:4] for row in run.classify(table, part="holdout").fetchall())


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [
        {"holdout": "1/3", "seed": 7, "where": "id > 10", "weight": "w"},
        {"holdout": 50, "group": "customer"},
        {"holdout": "1/4", "time": "day"},
        {"holdout_where": "id % 5 = 0"},
    ],
    ids=str,
)
def test_the_same_rows_are_held_out_whatever_the_edit_tests(shop, options):
    run = shop.induce("t", ignore="z", **options)
    edited = shop.import_rules(run.to_text().replace("\nIF ", "\nIF z <> 3 AND ", 1))
    assert "z" in edited.importances
    assert held_out(edited) == held_out(run) != []
    assert f"held-out rows of '{run.name}'" in edited.notes[-1]
    assert shop.reproduce(edited.name)


@pytest.mark.slow
def test_every_form_of_the_rules_names_their_run(cli):
    first = cli.json("induce", "a.duckdb", DATA / "iris.tab", "--holdout", "1/3", "--name", "a: b")
    for command in (["export", "--format", "text"], ["export", "--format", "json"], ["rules"]):
        with open("rules", "w") as file:
            file.write(cli.ok(command[0], "a.duckdb", "a: b", *command[1:]).stdout)
        again = cli.json("import", "a.duckdb", "rules")
        unaudited = {"only_covered": None, "only_correct": None}
        assert [[rule | unaudited for rule in e["rules"]] for e in again["evaluations"]] == [
            e["rules"] for e in first["evaluations"]
        ]


@pytest.mark.slow
def test_other_rows_or_another_split_are_taken_as_given(shop):
    run = shop.induce("t", holdout="1/3")
    execute(shop, "CREATE TABLE copy AS FROM t; CREATE TABLE other AS FROM t LIMIT 100")

    def parts(*source, **options):
        return [e.rows for e in shop.import_rules(run.to_text(), *source, **options).evaluations]

    assert parts("copy") == [160, 80]
    assert parts("other") == [100]
    assert parts(holdout=40) == [200, 40]
    assert parts(where="true") == [240]


def test_typed_rules_and_changed_data(shop):
    run, typed = shop.induce("t", holdout="1/3"), "IF x > 20 THEN true\nELSE false"
    assert held_out(shop.import_rules(typed, like=run.name)) == held_out(run)
    with pytest.raises(sqlsq.SqlsqError, match="--source"):
        shop.import_rules(typed)
    with pytest.raises(sqlsq.SqlsqError, match="either --like or --seed"):
        shop.import_rules(typed, like=run.name, seed=3)
    execute(shop, "DELETE FROM t WHERE id = 0")
    assert "have changed" in shop.import_rules(run.to_text()).notes[-1]


def test_a_run_of_an_earlier_release(tmp_path):
    path = tmp_path / "old.duckdb"
    path.write_bytes(gzip.decompress((ROOT / "tests/releases/0.1.0.duckdb.gz").read_bytes()))
    with sqlsq.connect(path, threads=1) as db:
        [old, *_] = (r for r in db.runs() if r.kind == "classifier" and r.parameters["holdout"])
        rules = json.loads(db.run(old.run).to_json())
        edited = db.import_rules(json.dumps(rules | {"rules": rules["rules"][1:]}) + "\n")
        assert held_out(edited, old.source) == held_out(db.run(old.run), old.source)
