"""Words, parts of times and formulas."""

import pandas as pd
import pytest

import sqlsq
from sqlsq.model.text import condition_text
from sqlsq.sklearn import RuleClassifier
from tests.derived.awkward import create_awkward_parts, exported_predictions, with_awkward_rules
from tests.support import execute

ORDERS = """CREATE TABLE orders AS
SELECT i AS id, TIMESTAMP '2024-01-01' + to_minutes((hash(hash(i, 1)) % 200000)::INT) AS placed,
       'Customer ' || ['Ann', 'Bo', 'Cy'][1 + i % 3] || ' Person' || i AS buyer,
       'please ' || list_aggr(list_transform(range(6), lambda k: 'w' || 10 + hash(hash(i, k, 2))
           % 90), 'string_agg', ' ')
           || if(hash(hash(i, 3)) % 4 = 0, ' a REFUND now', '') AS note,
       (hash(hash(i, 4)) % 100)::INT AS debt, (hash(hash(i, 5)) % 100)::INT AS income,
       if(note LIKE '%REFUND%' AND hour(placed) <= 7, 'yes', 'no') AS fraud
FROM range(1500) AS r(i)"""


@pytest.fixture(scope="module")
def orders():
    with sqlsq.connect(threads=1) as db:
        execute(db, ORDERS)
        yield db, db.induce("orders", holdout="1/3")


def conditions(run):
    return {condition_text(each) for rule in run.model.rules for each in rule.conditions}


@pytest.mark.slow
def test_a_word_and_an_hour_are_found_by_default(orders):
    _, run = orders
    assert conditions(run) == {"note CONTAINS 'refund'", "hour(placed) <= 7"}
    assert run.evaluations[1].accuracy == 1


@pytest.mark.slow
def test_every_command_takes_the_raw_rows(orders, tmp_path):
    db, run = orders
    truth = execute(db, "SELECT id, fraud FROM orders ORDER BY id")
    execute(db, f"COPY orders TO '{tmp_path}/new.csv'")
    for source in ("orders", tmp_path / "new.csv"):
        assert sorted(run.classify(source).select("id, prediction").fetchall()) == truth
    macro = f"SELECT id, prediction FROM sq.classify('{run.name}', 'orders') ORDER BY id"
    assert execute(db, macro) == truth
    [(predicate,)] = execute(
        db, f"SELECT predicate FROM sq.rules WHERE run = '{run.name}' AND rule = 1"
    )
    assert execute(db, f"SELECT id, if({predicate}, 'yes', 'no') FROM orders ORDER BY id") == truth
    [explained] = run.explain("orders", "fraud = 'yes'", limit=1)
    assert explained.derived == {"hour(placed)": explained.row["placed"].hour}
    assert run.evaluate("orders").accuracy == 1
    assert not run.monitor("orders").alarms
    assert db.reproduce(run.name).same_rules
    for text in (run.to_text(), run.to_json()):
        again = db.import_rules(text)
        assert db.diff(run.name, again.name, on="orders").rows.changed == 0
    assert conditions(db.induce("orders", from_=run.name, add=0)) == conditions(run)


def test_a_run_remembers_no_text_and_no_word_but_its_own(orders):
    db, run = orders
    stored = str(
        execute(
            db, f"FROM sq.stored_runs JOIN sq.stored_inputs USING (run) WHERE run = '{run.name}'"
        )
    )
    assert "please" not in stored and "w1" not in stored


def test_the_views_name_what_is_derived(orders):
    db, run = orders
    own = f"WHERE run = '{run.name}'"
    assert execute(db, f"SELECT attribute, expression FROM sq.attributes {own}") == [
        ("hour(placed)", 'HOUR("placed")')
    ]
    stored = execute(db, f"SELECT attribute, operator, value FROM sq.conditions {own}")
    assert ("note", "CONTAINS", "refund") in stored


def test_describe_shows_what_will_be_derived(orders):
    described = orders[0].describe("orders")
    assert described.column("placed").derived == ["hour(placed)", "weekday(placed)", "day(placed)"]
    assert [c.name for c in described.columns if c.role == "text"] == ["note"]


@pytest.mark.parametrize(
    "options",
    [{"derived": False}, {"ignore": ["note", "placed"]}, {"algorithm": "cn2", "max_rules": 1}],
    ids=str,
)
def test_nothing_is_derived_where_it_is_not_wanted(orders, options):
    run = orders[0].induce("orders", **options)
    assert {*run.record.details["attributes"]} <= {"placed", "debt", "income"}


def test_the_role_text_gives_words_to_short_texts(db):
    execute(
        db,
        "CREATE TABLE t AS SELECT ['Dr. P', 'Mr. P', 'Ms. P'][1 + i % 3] || i AS who,"
        " i % 3 = 0 AS y FROM range(90) r(i)",
    )
    db.describe("t", roles={"who": "text"})
    assert conditions(db.induce("t")) == {"who CONTAINS 'dr'"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rows", "group", "is_named"), [(9, None, False), (20, None, True), (20, "g", False)]
)
def test_a_word_needs_ten_rows_and_ten_groups(db, rows, group, is_named):
    execute(
        db,
        f"""CREATE TABLE t AS SELECT i // 4 AS g,
            'we saw item ' || i || if(i < {rows}, ' at smiths', ' at school') AS note,
            i < {rows} AS y FROM range(400) r(i)""",
    )
    run = db.induce("t", group=group, ignore=[] if group else ["g"], algorithm="scorecard")
    assert any("smiths" in each for each in conditions(run)) == is_named


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", ["sq-pruned", "scorecard"])
def test_words_that_are_noise_get_no_rule(db, algorithm):
    words = "list_transform(range(40), lambda k: 'w' || 1000 + hash(hash(i, k)) % 1500)"
    execute(
        db,
        f"CREATE TABLE t AS SELECT array_to_string({words}, ' ') AS note,"
        f" hash(hash(i)) % 2 = 0 AS y FROM range(1500) r(i)",
    )
    assert db.induce("t", algorithm=algorithm).model.rule_count == 0


@pytest.mark.slow
def test_a_text_with_many_telling_words_bears_weaker_ones(db):
    """Of its 30 words with an effect, the 15 weak ones could not pay as lone discoveries."""
    words = "list_distinct(list_transform(range(90), lambda k: 1000 + hash(hash(i, k)) % 1500))"
    execute(
        db,
        f"""CREATE TABLE t AS SELECT 'w' || array_to_string(words, ' w') AS note,
            hash(hash(i)) % 1000 / 1000
            < 1 / (1 + exp(2 - 1.6 * len(list_filter(words, lambda w: w < 1015)) - 0.7 *
                len(list_filter(words, lambda w: w BETWEEN 1015 AND 1029)))) AS y
        FROM (SELECT i, {words} AS words FROM range(4000) r(i))""",
    )
    found = {
        int(text[-5:-1])
        for text in conditions(db.induce("t", algorithm="scorecard"))
        if "'" in text
    }
    assert len(found & {*range(1015, 1030)}) >= 9


def test_a_word_that_is_mostly_inside_others_is_not_named(db):
    note = (
        "'on day ' || i || CASE WHEN i < 15 THEN ' he fell ill'"
        " WHEN i < 100 THEN ' he bill' || i ELSE ' he ' || ['left', 'rang', 'swam'][1 + i % 3] END"
    )
    execute(
        db,
        f"CREATE TABLE t AS SELECT {note} AS note, i < 100 AND i % 9 > 0 AS y FROM range(300) r(i)",
    )
    found = conditions(db.induce("t", algorithm="scorecard"))
    assert found and "note CONTAINS 'ill'" not in found


def test_digits_are_named_though_they_are_mostly_inside_numbers(db):
    number = (
        "CASE WHEN i < 15 THEN '7' WHEN i < 100 THEN i || '7'"
        " ELSE hex(hash(i))[:3].replace('7', 'a') END"
    )
    note = f"'please ring me on ' || {number} || ' at once'"
    execute(db, f"CREATE TABLE t AS SELECT {note} AS note, i < 100 AS y FROM range(300) r(i)")
    assert conditions(db.induce("t")) == {"note CONTAINS '7'"}


def test_under_time_one_year_has_no_month_and_a_later_date_is_left_alone(db):
    execute(
        db,
        """CREATE TABLE t AS SELECT TIMESTAMP '2024-01-01' + to_hours(i * 7) AS seen,
            (seen - to_days(i % 50))::DATE AS joined,
            seen + to_days(1 + i % 2) AS closed, i % 2 = 0 AS y FROM range(1200) r(i)""",
    )
    searched = db.induce("t", time="seen", holdout=0.2).record.details["attributes"]
    assert {"hour(seen)", "weekday(seen)", "days(joined, seen)"} <= {*searched}
    assert not any("month" in name or "closed" in name for name in searched)


def test_a_zoned_time_is_read_in_the_zone_of_training(db):
    execute(db, "SET TimeZone = 'Asia/Tokyo'")
    execute(
        db,
        "CREATE TABLE t AS SELECT to_timestamp(i * 3600) AS seen, hour(seen) > 17 AS y"
        " FROM range(500) r(i)",
    )
    run = db.induce("t")
    execute(db, "SET TimeZone = 'America/Lima'")
    assert "zone: Asia/Tokyo" in run.to_text() and conditions(run) == {"hour(seen) > 17"}
    assert run.evaluate("t").accuracy == 1 and db.reproduce(run.name).same_rules
    with pytest.raises(sqlsq.SqlsqError, match="zone Asia/Tokyo, which the dialect sqlite cannot"):
        run.to_sql("sqlite")


@pytest.mark.slow
@pytest.mark.parametrize(("dialect", "zone"), [("duckdb", "Europe/Paris"), ("sqlite", "UTC")])
def test_exports_agree_on_awkward_texts_times_and_formulas(db, rows_in, dialect, zone):
    create_awkward_parts(db)
    run, expected = with_awkward_rules(db, zone)
    assert [p for _, p in sorted(run.classify("t").select("id, prediction").fetchall())] == expected
    assert exported_predictions(run, dialect, rows_in(dialect)) == expected


@pytest.mark.slow
def test_the_macro_agrees_on_words_and_times_and_declines_a_formula(db):
    create_awkward_parts(db)
    execute(db, "SET TimeZone = 'Asia/Tokyo'")
    run, expected = with_awkward_rules(db, "Europe/Paris", formulas=False)
    query = "SELECT prediction::DOUBLE FROM sq.classify('{}', 't') ORDER BY id"
    assert [prediction for (prediction,) in execute(db, query.format(run.name))] == expected
    with pytest.raises(Exception, match=r"sqlsq export DB .* --view"):
        execute(db, query.format(with_awkward_rules(db, "UTC")[0].name))


@pytest.mark.slow
@pytest.mark.parametrize("dialect", ["snowflake", "bigquery"])
def test_the_exports_that_no_test_runs_are_valid_sql(db, dialect):
    import sqlglot

    create_awkward_parts(db)
    assert sqlglot.parse_one(with_awkward_rules(db, "Europe/Paris")[0].to_sql(dialect), dialect)


@pytest.mark.slow
def test_a_formula_is_learned_stored_and_applied_to_raw_rows(orders):
    db, _ = orders
    rows = "SELECT debt, income, income > 0 AND debt / income > 2 AS bad FROM orders"
    run = db.induce(rows, derive="burden = debt / income", increasing="burden")
    assert [each.name for each in run.model.attributes] == ["burden"]
    assert run.evaluations[0].accuracy == 1 and db.reproduce(run.name).same_rules
    assert "derive: burden = debt / income" in run.to_text()
    new = pd.DataFrame({"DEBT": [9, 9, 1], "income": [1, 0, 9]})
    assert [*run.classify(new).prediction] == [True, False, False]


@pytest.mark.slow
def test_an_argument_names_a_word_and_an_hour(orders):
    db, _ = orders
    [(key,)] = execute(db, "SELECT min(id) FROM orders WHERE fraud = 'yes'")
    argument = f"{key}: yes because note CONTAINS Refund and hour(placed) <= 7"
    db.argue("orders", argument)
    run = db.induce("orders", algorithm="abcn2", max_rules=1, sample=100)
    assert conditions(run) == {"note CONTAINS 'refund'", "hour(placed) <= 7"}
    assert run.model.rules[0].argument and db.reproduce(run.name).same_rules
    with pytest.raises(sqlsq.SqlsqError, match=r"hour\(placed\) > 7 is false there"):
        db.argue("orders", f"{key}: yes because hour(placed) > 7")


def test_aq_gets_a_selector_on_two_columns(db):
    execute(
        db,
        "CREATE TABLE t AS SELECT i % 7 AS length, i % 5 AS width, length <= width AS y"
        " FROM range(35) r(i)",
    )
    run = db.induce("t", algorithm="aq", textbook=True, derive="squat = length <= width")
    assert conditions(run) == {"squat = true", "squat = false"}


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("x = (SELECT 1)", "cannot hold"),
        ("x = read_text('/etc/passwd')", "cannot hold"),
        ("x = random() + debt", "cannot hold"),
        ("x = sum(debt) OVER ()", "cannot hold"),
        ("x = debt; DROP TABLE orders", "not one SQL expression"),
        ("x = fraud = 'yes'", "made from the target"),
        ("x = length(fraud)", "made from the target"),
        ("x = debts / 2", "no column 'debts'"),
        ("x = note + 1", "no number"),
        ("x = 1", "from some column"),
        ("debt = income * 2", "already"),
        ("debt / income", "NAME = SQL"),
        ("x = " + "sqrt(" * 30 + "debt" + ")" * 30, "nested too deeply"),
    ],
)
def test_a_formula_is_refused_in_an_option_and_in_a_rule_file(orders, formula, cause):
    db, _ = orders
    with pytest.raises(sqlsq.SqlsqError, match=cause):
        db.induce("orders", derive=formula)
    with pytest.raises(sqlsq.SqlsqError, match=cause):
        db.import_rules(f"derive: {formula}\nIF x IS NULL THEN yes\n", "orders")


@pytest.mark.slow
def test_the_estimator_takes_raw_texts_and_times(orders):
    frame = orders[0].session.connection.sql("SELECT * EXCLUDE (id, buyer) FROM orders").df()
    x, y = frame.drop(columns="fraud"), frame.fraud
    fitted = RuleClassifier(derive=["burden = debt / income"], n_jobs=1).fit(x, y)
    assert fitted.score(x, y) == 1
    assert [*(fitted.feature_importances_ > 0)] == [True, True, False, False]


@pytest.mark.slow
def test_import_reads_the_printed_rules(cli):
    cli.ok("sql", "a.duckdb", ORDERS)
    for algorithm in ("sq-pruned", "scorecard"):
        own = ("--algorithm", algorithm, "--derive", "burden = debt / income", "--name", algorithm)
        printed = cli.ok("induce", "a.duckdb", "orders", *own).stdout
        with open("rules.txt", "w", encoding="utf-8") as file:
            file.write(printed)
        cli.ok("import", "a.duckdb", "rules.txt", "--name", "again", "--replace")
        assert (
            cli.json("diff", "a.duckdb", algorithm, "again", "--on", "orders")["rows"]["changed"]
            == 0
        )
