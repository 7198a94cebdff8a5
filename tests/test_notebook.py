import pytest

from sqlsq import SqlsqError
from tests.support import DATA, execute


def test_runs_shows_score_size_options_and_note(cli):
    options = ("--holdout", "1/3", "--beam", 6, "--max-rules", 2, "--no-negation")
    run = cli.json("induce", "db.duckdb", DATA / "iris.tab", *options, "--note", "a first try")
    [listed] = cli.json("runs", "db.duckdb")["runs"]
    # The beam is the algorithm's default.
    assert listed["options"] == {"holdout": "1/3", "max_rules": 2, "negation": False}
    assert listed["score"] == run["evaluations"][1]["accuracy"]
    assert listed["rules"] == len(run["rules"]) - 1
    line = cli.ok("runs", "db.duckdb").stdout.splitlines()[1]
    assert f"right {listed['score']:.1%}" in line
    assert line.endswith("--holdout 1/3 --max-rules 2 --no-negation  a first try")


def test_every_kind_of_run_takes_a_note_and_has_a_size(db):
    execute(db, "CREATE TABLE v AS SELECT i % 9 who, i // 9 AS day, i % 2 what FROM range(90) r(i)")
    rules = db.induce(DATA / "flu.csv", algorithm="sq", note="n")
    db.import_rules(rules.to_text(), "flu", note="n")
    db.compare("flu", folds=2, note="n")
    mined = db.associate("flu", min_count=3, note="n")
    db.sequences("v", entity="who", time="day", item="what", note="n")
    db.anomalies("v", time="day", since=8, note="n")
    assert execute(db, "SELECT note FROM sq.runs") == [("n",)] * 6
    assert execute(db, "SELECT rules, conditions FROM sq.runs LIMIT 4") == [
        *[(rules.model.rule_count, rules.model.condition_count)] * 2,
        (None, None),
        (len(mined.records()), None),
    ]
    assert [run.options for run in db.runs()[:4]] == [{}, {}, {"folds": 2}, {"min_count": 3}]


def test_a_note_is_set_and_removed(db):
    name = db.induce(DATA / "flu.csv").name
    db.note(name, "it's '$run'")
    assert db.run(name).record.note == "it's '$run'"
    db.note(name, "")
    assert db.run(name).record.note is None
    with pytest.raises(SqlsqError, match="There is no run 'other'"):
        db.note("other", "text")
