import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tests.support import DATA, execute
from tests.tables import create, texts

BROWN = "Mrs. Brown: yes because Rich = yes"


def argued(run):
    return {
        rule.argument: text
        for rule, text in zip(run.model.rules, texts(run), strict=True)
        if rule.argument
    }


def test_the_credit_example(db):
    alone = db.induce(DATA / "credit.csv", algorithm="cn2-unordered", significance=1)
    assert texts(alone)[0] == "IF HairColor = blond THEN yes"
    db.argue("credit", BROWN)
    run = db.induce("credit", algorithm="abcn2")
    assert argued(run) == {BROWN: "IF Rich = yes THEN yes"}
    [explanation] = run.explain("credit", "Name = 'Mrs. Brown'")
    assert [rule.argument for rule in explanation.rules if rule.voted] == [BROWN]


def test_a_run_keeps_its_own_copy_of_the_arguments(db):
    db.argue(DATA / "credit.csv", BROWN)
    run = db.induce("credit", algorithm="abcn2")
    db.argue("credit", remove=1)
    copy = run.record.parameters["arguments"]
    assert copy == [{"key_column": "Name", "text": BROWN}]
    assert argued(db.induce("credit", algorithm="abcn2")) == {}
    for given_again in (copy, BROWN):
        assert texts(db.induce("credit", algorithm="abcn2", arguments=given_again)) == texts(run)


def test_arguments_come_from_an_orange_column(db, tmp_path):
    (tmp_path / "a.tab").write_text(
        "eggs\tage\tlegs\ty\tArguments\nd\tc\td\td\tstring\n\t\t\tclass\tmeta\n"
        "1\t60\t4\told\t{age>=50},~{eggs}\n1\t70\t2\told\n0\t20\t4\tyoung\t{age<=,legs}\n"
        "0\t30\t2\tyoung\n0\t45\t4\told\n"
    )
    assert argued(db.induce(tmp_path / "a.tab", algorithm="abcn2")) == {
        "on row 1: old because age >= 50": "IF age > 49 THEN old",
        "on row 3: young because age is low and legs = 4": "IF age <= 37 AND legs = 4 THEN young",
    }


rows = st.lists(
    st.tuples(
        st.sampled_from(["r", "g", "b", None]),
        st.sampled_from("uv"),
        st.integers(0, 4),
        st.sampled_from("pnq"),
    ),
    min_size=3,
    max_size=12,
)
# For each of some rows: the columns of its positive argument, and that of a negative one.
plans = st.dictionaries(
    st.integers(0, 2),
    st.tuples(
        st.sets(st.sampled_from(["a", "b", "x is high"]), min_size=1, max_size=2),
        st.sampled_from(["a", "b", "x is low"]),
    ),
    min_size=1,
)


@pytest.mark.slow
@settings(max_examples=settings().max_examples // 3)
@given(rows, plans)
def test_argued_rows_are_ab_covered_and_their_rules_avoid_their_negatives(db, rows, plans):
    assume(len({row[-1] for row in rows}) > 1)
    create(
        db, "id INT, a VARCHAR, b VARCHAR, x INT, y VARCHAR", [(i, *r) for i, r in enumerate(rows)]
    )
    claims = [
        f"{at}: {rows[at][-1]} because {' and '.join(sorted(because))}"
        + ("" if despite in because else f" despite {despite}")
        for at, (because, despite) in plans.items()
    ]
    model = db.induce("t", algorithm="abcn2", arguments=claims, ignore="id", use=["a", "b"]).model

    def says(rule, reason, row):
        own = [c for c in rule.body.conditions if c.attribute.name == reason[0]]
        if reason[0] == "x":
            return any(c.operator.value == (">" if "high" in reason else "<=") for c in own)
        return any(c.operator.value in ("=", "IS NULL") for c in own)

    for at, (because, despite) in plans.items():
        row = (at, *rows[at])
        covering = [
            rule
            for rule in model.rules
            if model.classes[rule.label] == row[-1]
            and all(c.holds(row[c.attribute.position]) for c in rule.body.conditions)
            and all(says(rule, reason, row) for reason in because)
            and (despite in because or not says(rule, despite, row))
        ]
        built = [rule for rule in model.rules if (rule.argument or "").startswith(f"on id {at}:")]
        assert covering
        assert all(rule in covering for rule in built)


def test_a_negative_argument_alone_steers_the_rows_rule(db):
    db.argue(DATA / "credit.csv", "Miss White: yes despite HairColor = blond")
    assert list(argued(db.induce("credit", algorithm="abcn2")).values()) == [
        "IF PaysRegularly = yes THEN yes"
    ]


def test_no_later_rule_explains_a_row_by_its_negative_argument(db):
    rows = [(f"r{at}", *row) for at, row in enumerate(["uxp", "uyp", "uzp", "vwn", "vwn", "vwn"])]
    create(db, "id VARCHAR, a VARCHAR, b VARCHAR, y VARCHAR", rows)
    options = {"algorithm": "abcn2", "significance": 1, "negation": False, "only_class": "p"}
    assert "IF a = u THEN p" in texts(db.induce("t", arguments="r0: p because b", **options))
    run = db.induce("t", arguments="r0: p because b despite a", **options)
    assert texts(run)[:-1] == [f"IF b = {value} THEN p" for value in "xyz"]


@pytest.mark.parametrize(
    ("type_", "values", "reason", "condition"),
    [
        ("INT", (10, 50, 60), "x >= 50", "x > 49"),
        ("INT", (10, 50, 60), "x is high", "x > 30"),
        ("INT", (10, 50, 60), "x in (50, 60)", "x IN (50, 60)"),
        ("INT", (10, 50, 60), "x between 40 and 70", "x > 39 AND x <= 70"),
        ("DOUBLE", (10, 50, 60), "x >= 50", "x > 49.99999999999999"),
        ("DOUBLE", (49.99999, 50, 60), "x >= 50", "x > 49.99999999999999"),
        ("FLOAT", (0.3, 0.1, 0.05), "x <= 0.1", "x <= 0.1"),
        ("DECIMAL(5,2)", (60, 10, 5), "x < 50", "x <= 49.99"),
        ("DATE", ("2020-01-01", "2021-01-01", "2022-01-01"), "x >= 2021-01-01", "x > 2020-12-31"),
    ],
)
def test_bounds_and_directions_become_thresholds(db, type_, values, reason, condition):
    create(db, f"id VARCHAR, x {type_}, y VARCHAR", list(zip("abc", values, "npp", strict=True)))
    db.argue("t", f"b: p because {reason}")
    assert list(argued(db.induce("t", algorithm="abcn2")).values()) == [f"IF {condition} THEN p"]


@pytest.mark.parametrize("option", ["holdout_where", "where"])
def test_an_argument_outside_the_training_rows_is_not_used(db, option):
    db.argue(DATA / "credit.csv", BROWN)
    test = f"Name {'<>' if option == 'where' else '='} 'Mrs. Brown'"
    run = db.induce("credit", algorithm="abcn2", **{option: test})
    assert argued(run) == {}
    assert any("not training rows" in note for note in run.notes)


def test_in_compare_an_argument_reaches_only_the_folds_that_train_on_its_row(db):
    rows = [(f"r{i}", "uv"[i % 2], i % 3, "pn"[i % 2]) for i in range(6)]
    create(db, "id VARCHAR, a VARCHAR, fold INT, y VARCHAR", rows)
    db.argue("t", "r0: p because a = u")
    folds = db.compare("t", "abcn2", fold_column="fold").folds
    assert [fold.rules for fold in folds] == [0, 1, 1]


def test_an_argued_row_counts_though_the_sample_misses_it(db):
    execute(
        db,
        "CREATE TABLE t AS SELECT 'r' || i AS id, if(i = 7, 'odd', 'v' || i % 3) AS a,"
        " i * 7 % 3001 AS x, if(i % 3 = 0 OR i = 7, 'p', 'n') AS y FROM range(3000) r(i)",
    )
    db.argue("t", "r7: p because a = odd and x is low")
    run = db.induce("t", algorithm="abcn2", sample=40)
    [rule] = [rule for rule in run.model.rules if rule.argument]
    assert run.record.details["is_sampled"]
    assert (rule.covered, rule.correct) == (1, 1)


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        ("UPDATE credit SET Rich = 'no'", {}, "Rich = yes is false there"),
        ("SELECT 1", {"ignore": "Rich"}, "does not use Rich"),
        ("SELECT 1", {"min_coverage": 2}, "--min-coverage"),
        ("SELECT 1", {"max_conditions": 1}, "--max-conditions 1"),
    ],
)
def test_an_argument_that_cannot_be_followed_is_named(db, change, options, cause):
    db.argue(DATA / "credit.csv", f"{BROWN} and HairColor = blond")
    execute(db, change)
    run = db.induce("credit", algorithm="abcn2", **options)
    assert argued(run) == {}
    assert any(BROWN in note and cause in note for note in run.notes)
