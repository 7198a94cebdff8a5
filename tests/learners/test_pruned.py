import random

import pytest
from hypothesis import given

import sqlsq
from tests.support import DATA, execute
from tests.tables import (
    MIXED_COLUMNS,
    classes_of,
    create,
    create_planted,
    mixed_rows,
    recount,
    stored_counts,
    texts,
)

PLANTED = [
    {"tenure", "plan"},
    {"tickets", "rating"},
    {"payment", "spend"},
    {"age", "channel", "usage"},
    {"region", "income"},
    {"campaign", "plan", "spend"},
]


def uniform(name):
    """SQL for a fixed pseudo-random number from 0 to 1 for the row i."""
    return f"(md5_number_lower('{name}' || i) % 100000 / 100000)"


def attributes_by_rule(run):
    return [{c.attribute.name for c in rule.body.conditions} for rule in run.model.rules[:-1]]


def test_a_sampled_search_finds_the_planted_rules_and_counts_them_exactly(db):
    run = db.induce(create_planted(db, 60_000), sample=12_000)
    assert run.record.details["is_sampled"]
    assert sorted(map(sorted, attributes_by_rule(run))) == sorted(map(sorted, PLANTED))
    assert stored_counts(run) == recount(db, run, "planted_rows")
    assert run.evaluate(create_planted(db, 30_000, seed=2, name="fresh")).accuracy > 0.945


def test_no_more_comes_back_to_python_from_a_larger_table(db, monkeypatch):
    fetched, rows = [], db.session.rows
    monkeypatch.setattr(
        db.session, "rows", lambda *a, **k: fetched.extend(got := rows(*a, **k)) or got
    )
    db.induce(create_planted(db, 40_000), sample=3000)
    assert len(fetched) < 2500


def test_a_rare_class_gets_its_clean_rule(db):
    execute(
        db,
        f"""CREATE TABLE t AS SELECT *, if(a > 0.98 AND b <= 0.02, 'rare', 'usual') AS y FROM (
            SELECT {uniform("a")} AS a, {uniform("b")} AS b, {uniform("c")} AS c
            FROM range(200000) r(i))""",
    )
    run = db.induce("t", sample=4000)
    assert attributes_by_rule(run) == [{"a", "b"}]
    assert run.evaluations[0].wrong == 0


def test_weak_rules_for_a_rare_class_are_tiers_and_flag_only_with_balanced_weights(db):
    execute(
        db,
        f"""CREATE TABLE t AS
            SELECT a, b, c, if({uniform("y")} < if(a > 0.8 AND b > 0.75, 0.3, 0.005), 'p', 'n') AS y
            FROM (SELECT i, {uniform("a")} AS a, {uniform("b")} AS b, {uniform("c")} AS c
                  FROM range(100000) r(i))""",
    )
    plain = db.induce("t")
    assert attributes_by_rule(plain) == [{"a", "b"}]
    assert [rule.label for rule in plain.rules] == ["n", "n"]
    assert any("none is flagged" in note and "--budget" in note for note in plain.notes)
    assert classes_of(db.induce("t", tiers=False)) == ["ALWAYS n"]
    balanced = db.induce("t", class_weight="balanced")
    assert attributes_by_rule(balanced) == [{"a", "b"}]
    assert balanced.rules[0].precision == pytest.approx(0.3, abs=0.04)


def test_a_column_of_very_many_texts_is_not_memorised_but_its_common_value_counts(db):
    execute(
        db,
        f"""CREATE TABLE t AS
            SELECT word, x, if((x > 0.7 OR word = 'spam') <> ({uniform("y")} < 0.1), 'p', 'n') AS y
            FROM (SELECT i, if(i % 20 = 0, 'spam', 'w' || i % 9000) AS word, {uniform("x")} AS x
                  FROM range(20000) r(i))""",
    )
    run = db.induce("t")
    assert sorted(map(sorted, attributes_by_rule(run))) == [["word"], ["x"]]
    assert any("word = spam" in text for text in texts(run))


@pytest.mark.parametrize("seed", range(3))
def test_noise_gets_no_rule(db, seed):
    draw = random.Random(seed)
    rows = [(draw.random(), draw.choice("abcde"), draw.choice("ppn")) for _ in range(600)]
    assert classes_of(db.induce(create(db, "x DOUBLE, c VARCHAR, y VARCHAR", rows))) == ["ALWAYS p"]


def test_of_many_noisy_classes_a_rule_needs_only_the_largest_share(db):
    execute(
        db,
        f"""CREATE TABLE t AS SELECT 'v' || i % 6 AS c,
            'k' || if({uniform("k")} < 0.3, i % 6, md5_number_lower('y' || i) % 6)::INT AS y
            FROM range(6000) r(i)""",
    )
    assert db.induce("t").evaluations[0].accuracy > 0.4


def test_equal_rows_do_not_bend_the_sample(db):
    """Half of the table is one row, which a sample by content alone would take or miss whole."""
    execute(
        db,
        f"""CREATE TABLE t AS SELECT x, if(x = 0 OR x > 0.9, 'p', 'n') AS y
            FROM (SELECT if(i % 2 = 0, 0, 0.1 + {uniform("x")}) AS x FROM range(30000) r(i))""",
    )
    for seed in range(3):
        assert db.induce("t", sample=1000, seed=seed).evaluations[0].wrong == 0


@pytest.mark.slow
@given(mixed_rows)
def test_a_list_never_abstains_and_its_counts_are_exact(rows):
    with sqlsq.connect(threads=1) as db:
        run = db.induce(create(db, MIXED_COLUMNS, rows * 6))
        assert run.rules[-1].predicate == "TRUE"
        assert run.evaluations[0].unclassified == 0
        assert stored_counts(run) == recount(db, run, "t")


def test_one_number_tells_more_classes_apart_than_there_are_bins(db):
    execute(db, "CREATE TABLE t AS SELECT i AS x, 'c' || i // 10 AS y FROM range(400) r(i)")
    assert db.induce("t").evaluations[0].accuracy == 1


def test_small_causes_are_found_beside_one_that_explains_nearly_all(db):
    causes = ", ".join(f"i BETWEEN {3000 + 6 * k} AND {3005 + 6 * k} AS c{k}" for k in range(5))
    rows = f"SELECT i < 3000 AS main, {causes}, i < 3030 AS y FROM range(9000) AS r(i)"
    assert db.induce(rows, keep_copies=True).evaluations[0].accuracy == 1


@pytest.mark.parametrize("seed", [1, 3, 4])
def test_no_tier_of_chance_follows_the_planted_rules(db, seed):
    execute(
        db, f"{(DATA / 'planted.sql').read_text()} CREATE TABLE t AS FROM planted(5000, {seed})"
    )
    assert db.induce("t").model.rule_count == 6


def test_the_strongest_attribute_is_among_those_that_tell(db):
    """Its further steps are too weak for the full price."""
    risk = "0.1 + 0.3 * (i % 100 > 49)::INT + 0.085 * (i % 100 > 74)::INT"
    rows = f"SELECT i % 100 AS x, i * 0.6180339887 % 1 < {risk} AS y FROM range(3200) AS r(i)"
    assert db.induce(rows, keep_copies=True).model.rule_count == 2


def test_merged_codes_are_swept_without_a_window(db):
    """Many classes get many bins. Those of noise are merged, and so cost a search no more."""
    noise = ", ".join(f"hash(hash(i, {k})) % 5000 AS x{k}" for k in range(3))
    statements = []
    db.session.events.on_sql = lambda purpose, sql: statements.append((purpose, sql))
    db.induce(
        f"SELECT {noise}, 'c' || i % 300 AS y FROM range(3000) r(i)", only_class="c1", sample=3000
    )
    counting = [sql for purpose, sql in statements if purpose == "score the premises"]
    assert counting and not any("OVER up_to" in sql for sql in counting)


def test_many_classes_share_the_statements_of_their_searches(db):
    purposes = []
    db.session.events.on_sql = lambda purpose, sql: purposes.append(purpose)
    run = db.induce(
        "SELECT i % 6 AS a, i // 6 % 5 AS b, 'c' || i % 30 AS y FROM range(900) r(i)",
        keep_copies=True,
    )
    assert run.evaluations[0].accuracy == 1
    assert purposes.count("score the premises") < run.model.rule_count


@pytest.mark.slow
def test_room_that_settling_makes_under_a_limit_goes_to_another_rule(db):
    assert db.induce(create_planted(db, 5000), max_rules=6).model.rule_count == 6


@pytest.mark.slow
def test_on_few_rows_a_search_for_whole_rules_finds_what_dividing_misses(db, monkeypatch):
    few, fresh = create_planted(db, 1000, seed=4), create_planted(db, 5000, 99, "fresh")
    with_it = db.induce(few).evaluate(fresh).accuracy
    monkeypatch.setattr("sqlsq.learners.lists.has_many_rows", lambda training: True)
    assert with_it > db.induce(few).evaluate(fresh).accuracy + 0.01
