"""Figures on held-out rows can be trusted, and only observations count as evidence."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sqlsq
from tests.support import execute
from tests.tables import added, create_drawn, notes, texts

NUMBERS = "round(u(i, 'a') * 100) AS a, round(u(i, 'b') * 100) AS b"
NOISE = f"{NUMBERS}, 'c' || (u(i, 'c') * 5)::INT AS c, if(u(i, 'y') < 0.4, 'yes', 'no') AS y"
RARE = f"{NUMBERS}, if(u(i, 'y') < if(a > 90, 0.3, 0.01), 'fraud', 'ok') AS y"


def held_out(run, column, source="t"):
    return sorted(added(run, source, column, part="holdout"))


@pytest.mark.slow
@settings(max_examples=12)
@given(
    algorithm=st.sampled_from(["cn2-unordered", "sq-pruned", "boost"]),
    repeats=st.sampled_from(["none", "copies", "groups"]),
    mix=st.sets(st.sampled_from(["weight", "count", "sample", "import"])),
    seed=st.integers(0, 99),
)
def test_random_labels_stay_near_chance(algorithm, repeats, mix, seed):
    with sqlsq.connect(threads=1) as db:
        helpers = f"1000 + round(u(i, 'w{seed}') * 4000) AS weight, 1 + i % 2 AS count"
        create_drawn(db, f"i AS person, {helpers}, {NOISE}", 240, "people")
        left_out = [name for name in ("weight", "count") if name not in mix]
        left_out += [] if repeats == "groups" else ["person"]
        columns = f"p.* EXCLUDE ({', '.join(left_out)})" if left_out else "p.*"
        visit = "visit, " if repeats == "groups" else ""
        times = 1 if repeats == "none" else 4
        execute(
            db, f"CREATE TABLE t AS SELECT {visit}{columns} FROM people p, range({times}) v(visit)"
        )
        options = {name: name for name in ("weight", "count") if name in mix}
        options |= {"holdout": "1/2", "seed": seed, "group": "person" if visit else None}
        run = db.induce("t", algorithm=algorithm, sample=80 if "sample" in mix else None, **options)
        if "import" in mix:
            run = db.import_rules(run.to_text(), "t", **options)
        holdout = run.evaluations[1]
        # Learning by heart would be right on most rows. 120 people give a standard error of 0.045.
        assert holdout.balanced_accuracy < 0.64


def test_the_split_belongs_to_the_table(db):
    create_drawn(db, f"i AS id, {NOISE}", 300)
    one = db.induce("t", algorithm="cn2", max_rules=3, ignore="a", holdout="1/3")
    others = [db.induce("t", holdout="1/3"), db.import_rules(one.to_text(), "t", holdout="1/3")]
    assert [held_out(other, "id") for other in others] == [held_out(one, "id")] * 2
    filtered = db.induce("t", where="a > 50", holdout="1/3")
    assert set(held_out(filtered, "id")) < set(held_out(one, "id"))


def test_a_holdout_of_rows_groups_or_the_latest(db):
    days = "DATE '2026-01-01' + (i // 10)::INT AS day"
    create_drawn(db, f"i % 60 AS patient, {days}, i % 7 AS a, i >= 150 AS y", 300)
    assert db.induce("t", holdout=50).evaluations[1].rows == 50

    grouped = db.induce("t", group="patient", holdout="1/3")
    trained = added(grouped, "t", "patient", part="train")
    assert len(set(held_out(grouped, "patient")) - set(trained)) == 20
    assert len(trained) == 200

    latest = db.induce("t", time="day", holdout="1/3")
    assert max(added(latest, "t", "day", part="train")) < min(held_out(latest, "day"))
    assert latest.evaluations[1].rows == 100
    assert "day" not in " ".join(texts(latest))


def test_compare_keeps_groups_apart(db):
    own = "round(u(i % 90, 'a'), 3) AS a, round(u(i % 90, 'b'), 3) AS b"
    create_drawn(db, f"i % 90 AS who, i % 4 AS visit, {own}, u(i % 90, 'y') < 0.5 AS y", 540)
    db.compare("t", algorithms=["sq"], folds=3, group="who", name="apart")
    [(right,)] = execute(db, "SELECT avg(accuracy) FROM sq.comparisons")
    assert right < 0.65


def test_weights_are_no_evidence_and_their_scale_changes_nothing(db):
    create_drawn(db, f"round(1000 + u(i, 'w') * 4000) AS w, {NOISE}", 1500)
    assert db.induce("t", weight="w").model.rule_count == 0
    create_drawn(db, f"1 + i % 5 / 2 AS w, w * 1e6 AS large, w / 1e6 AS small, {RARE}", 3000)
    scales = ("w", "large", "small")
    runs = [db.induce("t", weight=own, ignore=[s for s in scales if s != own]) for own in scales]
    assert texts(runs[0]) == texts(runs[1]) == texts(runs[2])
    assert runs[0].model.rule_count


def test_counts_stand_for_rows(db):
    create_drawn(db, "i % 4 AS a, i % 3 AS b, u(i, 'y') < if(a = 0, 0.8, 0.2) AS y", 900)
    execute(db, "CREATE TABLE counted AS SELECT count(*) AS n, * FROM t GROUP BY ALL")
    run, counted = db.induce("t"), db.induce("counted", count="n")
    assert texts(counted) == texts(run)
    assert added(counted, "t", "risk") == pytest.approx(added(run, "t", "risk"))
    assert "--count" in notes(db.induce("counted", weight="n"))


def test_weighted_figures_stand_beside_the_counts(db):
    execute(
        db, "CREATE TABLE t AS FROM (VALUES (1, 90, 'p'), (1, 10, 'n'), (2, 5, 'n')) v(a, w, y)"
    )
    score = db.import_rules("IF a <= 1 THEN p\nELSE n", "t", weight="w").evaluations[0].rules[0]
    assert (score.precision, score.weighted_precision) == (0.5, pytest.approx(0.9))


def test_copies_count_once_unless_they_are_kept(db):
    create_drawn(db, NOISE, 300, "once")
    execute(db, "CREATE TABLE t AS SELECT once.* FROM once, range(10)")
    run = db.induce("t", holdout="1/3")
    assert run.model.rule_count == 0
    assert "--keep-copies" in notes(run)
    assert db.induce("t", keep_copies=True, max_rules=3).model.rule_count


def test_a_source_that_changes_while_it_is_read_is_refused(db):
    create_drawn(db, NOISE, 3000)
    execute(db, "CREATE VIEW shaky AS FROM t WHERE random() < 0.9")
    with pytest.raises(sqlsq.SqlsqError, match="changed"):
        db.induce("shaky", holdout="1/3")


@pytest.mark.parametrize("name", ["customer_id", "InvoiceNo", "order_number"])
def test_a_nearly_unique_key_is_an_identifier(db, name):
    create_drawn(db, f"if(i = 1, 1000, 1000 + i) AS {name}, {NUMBERS}, i < 500 AS y", 1000)
    assert db.induce("t").model.rule_count == 0


def test_what_classify_added_is_left_out_and_a_leak_is_questioned(db):
    create_drawn(db, f"{NUMBERS}, a + b > 100 AS y", 1200)
    db.induce("t").classify("t", into="scored")
    used = db.induce("scored", target="y").model.attributes
    assert {attribute.name for attribute in used} == {"a", "b"}
    execute(db, "CREATE TABLE leaky AS SELECT if(y, 'closed', 'open') AS status, * FROM t")
    assert "status alone gives the class" in notes(db.induce("leaky"))


@pytest.mark.parametrize("algorithm", ["sq-pruned", "scorecard", "boost"])
def test_class_weights_move_the_prediction_and_not_the_probability(db, algorithm):
    run = db.induce(create_drawn(db, RARE, 6000), algorithm=algorithm, class_weight="balanced")
    run.classify("t", into="scored")
    flagged = (
        "SELECT avg(probability), avg((y = 'fraud')::INT) FROM scored WHERE prediction = 'fraud'"
    )
    [(said, actual)] = execute(db, flagged)
    assert said == pytest.approx(actual, abs=0.04)
    assert actual < 0.4


def test_edited_votes_are_not_reproduced(cli, tmp_path):
    with sqlsq.connect(tmp_path / "d.duckdb") as db:
        db.induce(create_drawn(db, RARE, 2000), name="r")
        db.sql("UPDATE sq.stored_votes SET weight = weight + 1")
    assert cli("reproduce", "d.duckdb", "r").exit_code == 1


@pytest.mark.slow
def test_a_file_is_known_by_its_content_and_not_its_name(cli, tmp_path):
    for folder, rows in (("may", 40), ("june", 30)):
        (tmp_path / folder).mkdir()
        lines = (f"{at % 10},{'p' if at % 10 > 4 else 'n'}\n" for at in range(rows))
        (tmp_path / folder / "sales.csv").write_text("a,y\n" + "".join(lines))
    cli.ok("induce", "d.duckdb", "may/sales.csv")
    assert "flatter" not in cli.ok("evaluate", "d.duckdb", "june/sales.csv").output
    assert "flatter" in cli.ok("evaluate", "d.duckdb", "may/sales.csv").output


def test_an_option_with_one_value_is_not_taken_twice(cli):
    result = cli("induce", "d.duckdb", "t", "--beam", "1", "--beam", "5")
    assert result.exit_code == 2
    assert "--beam" in result.output
