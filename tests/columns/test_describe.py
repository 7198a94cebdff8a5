import pytest
from hypothesis import given, settings

from sqlsq import SqlsqError
from sqlsq.columns.allowed import outside_notes
from sqlsq.db.catalog import find_table
from sqlsq.db.scratch import Scratch
from sqlsq.engines.local import LocalEngine
from sqlsq.store.roles import Declaration
from tests.support import DATA, execute
from tests.tables import MIXED_COLUMNS, create, mixed_rows, texts


@pytest.fixture
def table(db):
    rows = [
        (1, 30, "red", 1.5, "x", None, [1], "p"),
        (2, 130, "red", float("nan"), "x", None, None, "n"),
        (3, None, "blue", 2.5, "x", None, [2], "p"),
        (4, 30, "pink", None, "other", None, [3], None),
    ]
    columns = (
        "n INT, age INT, colour VARCHAR, load DOUBLE, same VARCHAR, none INT, l INT[], y VARCHAR"
    )
    return create(db, columns, rows)


def roles(description):
    return {column.name: column.role for column in description.columns}


def test_roles_values_and_missing_counts(db, table):
    description = db.describe(table)
    assert [(c.name, c.role, c.why, c.missing) for c in description.columns] == [
        ("n", "ignore", "identifier", 0),
        ("age", "numeric", None, 1),
        ("colour", "nominal", None, 0),
        ("load", "numeric", None, 2),
        ("same", "ignore", "constant", 0),
        ("none", "ignore", "always missing", 4),
        ("l", "ignore", "type", 1),
        ("y", "target", "last column", 1),
    ]
    colours = [(each.value, each.rows) for each in description.column("colour").values]
    assert colours == [("red", 2), ("blue", 1), ("pink", 1)]
    assert (description.column("load").least, description.column("load").greatest) == (1.5, 2.5)
    assert [(each.value, each.rows) for each in description.classes] == [("p", 2), ("n", 1)]


@pytest.mark.slow
@settings(max_examples=settings().max_examples // 3)
@given(mixed_rows)
def test_the_roles_are_those_that_a_run_uses(db, rows):
    create(db, MIXED_COLUMNS, [*rows, ("green", 9, 9.5, None)])
    used = [
        name for name, role in roles(db.describe("t")).items() if role in ("nominal", "numeric")
    ]
    assert used == db.induce("t", algorithm="sq", max_rules=1).record.details["attributes"]


def test_roles_are_stored_used_by_runs_and_unset(db):
    create(
        db,
        "y VARCHAR, k INT, leak VARCHAR",
        [("pnp"[i % 3], i % 3, "pnp"[i % 3]) for i in range(9)],
    )
    db.describe("t", roles={"Y": "target", "k": "nominal"})
    db.describe("t", roles={"leak": "ignore"})
    assert "IF k = 1 THEN n" in texts(db.induce("t", algorithm="sq"))
    assert roles(db.describe("t", roles={"leak": "target", "k": "auto"})) == {
        "y": "nominal",
        "k": "numeric",
        "leak": "target",
    }


def test_rows_outside_the_allowed_values_are_reported(db, table):
    allowed = {"age": "0..120", "colour": ["red", "blue", "a,b"], "load": "1.5, 2.5.."}
    description = db.describe(table, allowed=allowed)
    assert {c.name: c.outside for c in description.columns if c.allowed} == {
        "age": 1,
        "colour": 1,
        "load": 0,
    }
    assert description.notes[0] == "age is outside its allowed values in 1 row, such as 130."
    assert len(db.describe(table, allowed={"age": None}).notes) == 1


def test_without_allowed_values_the_check_runs_no_statement(db, table):
    found, statements = find_table(db.session, table), []
    db.session.events.on_sql = lambda *statement: statements.append(statement)
    assert (
        outside_notes(LocalEngine(Scratch(db.session)), found, {"age": Declaration("numeric")})
        == []
    )
    assert statements == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"roles": {"agee": "ignore"}}, "Did you mean 'age'"),
        ({"roles": {"age": "big"}}, "not 'big'"),
        ({"roles": {"colour": "numeric"}}, "cannot be numeric"),
        ({"roles": {"l": "target"}}, "cannot be target"),
        ({"roles": {"age": "target", "colour": "target"}}, "one target"),
        ({"roles": {"age": "ignore"}, "allowed": {"age": "old"}}, "'old' is no value of age"),
        ({"allowed": {"age": "9..1"}}, "is empty"),
        ({"from_file": "nowhere.csv"}, "no file"),
        ({"from_file": DATA / "flu.csv"}, "needs a header"),
    ],
)
def test_a_bad_description_is_refused_and_nothing_is_stored(db, table, changes, cause):
    before = db.describe(table)
    with pytest.raises(SqlsqError, match=cause):
        db.describe(table, **changes)
    assert db.describe(table) == before


def test_descriptions_come_from_a_file(db, table, tmp_path):
    (tmp_path / "roles.csv").write_text('column,role,allowed\nage,nominal,\ncolour,,"red,blue"\n')
    description = db.describe(table, from_file=tmp_path / "roles.csv")
    assert description.column("age").role == "nominal"
    assert description.column("colour").allowed == ("red", "blue")


def test_an_empty_table_and_a_wide_one(db):
    assert db.describe(create(db, "a INT, y VARCHAR", [])).rows == 0
    columns = ", ".join(f"'v' || i % {k + 2} AS c{k}" for k in range(35))
    execute(db, f"CREATE TABLE wide AS SELECT {columns} FROM range(80) r(i)")
    assert [len(c.values) for c in db.describe("wide").columns] == [
        min(k + 2, 30) for k in range(35)
    ]


def test_a_wide_table_is_read_in_batches_with_progress(db):
    cells = ", ".join(f"i % {n + 2} + {n} AS c{n}" for n in range(90))
    execute(db, f"CREATE TABLE wide AS SELECT {cells} FROM range(200) t(i)")
    shares = []
    db.session.events.on_progress = lambda label, share: shares.append(share)
    found = [(c.distinct, c.least, c.greatest) for c in db.describe("wide").columns]
    assert found == [(n + 2, n, 2 * n + 1) for n in range(90)]
    assert shares == [None, 0, 40 / 90, 80 / 90]
