"""The stored macros sq.classify and sq.matches, against `classify` and the stored predicates."""

import gzip
import random
import shutil

import duckdb
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sqlsq
from sqlsq.db.statements import identifier
from sqlsq.learners.registry import LEARNERS
from sqlsq.model.attributes import spell
from sqlsq.model.rules import Resolution
from tests.exchange.engines import nearly
from tests.exchange.models import OF_CLASSES, create_awkward, models, stored
from tests.support import DATA, ROOT, execute


def added_by_macro(client, run, table, macro="sq.classify(?, ?)"):
    return [row[-4:] for row in client.execute(f"FROM {macro}", [run, table]).fetchall()]


def added_by_classify(run, table):
    width = len(execute(run, f"DESCRIBE {identifier(table)}"))
    relation = run.classify(table, force=True)
    names = [name.removeprefix("sq_") for name in relation.columns[width:]]
    rows = [dict(zip(names, row[width:], strict=True)) for row in relation.fetchall()]
    return [
        (
            None if row["prediction"] is None else spell(row["prediction"]),
            nearly(row.get("probability")),
            nearly(row.get("risk")),
            row["rules"],
        )
        for row in rows
    ]


def agreed(run, table):
    """The macro's predictions, once all that it adds has been seen to equal `classify`."""
    found = added_by_macro(run.session.connection, run.name, identifier(table))
    assert found == added_by_classify(run, table)
    return [row[0] for row in found]


@pytest.fixture(scope="module")
def awkward():
    with sqlsq.connect(threads=1) as db:
        create_awkward(db)
        yield db


@pytest.mark.slow
@pytest.mark.parametrize("resolution", OF_CLASSES)
@settings(max_examples=settings().max_examples // 10)
@given(st.data())
def test_any_model_on_any_type(awkward, resolution, data):
    run = stored(awkward, data.draw(models(resolution)), "odd table")
    agreed(run, "odd table")
    predicates = execute(awkward, "SELECT rule, predicate FROM sq.rules WHERE run = ?", [run.name])
    by_predicate = " UNION ALL ".join(
        f'SELECT id, {rule} FROM "odd table" WHERE {predicate}' for rule, predicate in predicates
    )
    matches = execute(awkward, """SELECT id, rule FROM sq.matches(?, '"odd table"')""", [run.name])
    assert sorted(matches) == sorted(execute(awkward, by_predicate))


@pytest.fixture(scope="module")
def flowers():
    with sqlsq.connect(threads=1) as db:
        db.load(DATA / "iris.tab")
        execute(db, "CREATE TABLE two AS FROM iris WHERE species <> 'setosa' LIMIT 90")
        execute(db, "CREATE TABLE gaps AS FROM iris")
        execute(
            db,
            "UPDATE gaps SET petal_width = [NULL, 'nan'::DOUBLE][1 + rowid % 9] WHERE rowid"
            " % 9 < 2",
        )
        yield db


@pytest.mark.parametrize("algorithm", LEARNERS)
def test_every_algorithm(flowers, algorithm):
    limits = {"max_rules": 6, "max_iterations": 2}
    limits = {name: limits[name] for name in limits.keys() & LEARNERS[algorithm].defaults}
    run = flowers.induce("two", algorithm=algorithm, **limits)
    assert len(set(agreed(run, "gaps"))) >= 2


@pytest.mark.slow
@pytest.mark.parametrize("options", [{"max_rules": 8}, {"algorithm": "sq-pruned"}])
def test_a_number_to_its_last_digit(flowers, options):
    flowers_times = "SELECT * REPLACE (sepal_length * 12345.678 AS sepal_length) FROM iris"
    run = flowers.induce(flowers_times, target="sepal_length", **options)
    assert len(set(agreed(run, "gaps"))) > 2


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "values"),
    [
        ("HUGEINT", [-(2**100) - 1, -(2**100), 2**100, 2**100 + 1]),
        ("UHUGEINT", [0, 2**127 - 1, 2**127, 2**127 + 1]),
        ("DECIMAL(38, 30)", ["-1." + "0" * 29 + "2", "-1." + "0" * 29 + "1", "-0.5", "0.5"]),
        ("TIMESTAMP_NS", [f"2020-01-01 00:00:00.{n}" for n in ("0", "000000001", "0000009", "1")]),
        ("DATE", ["-infinity", "0044-03-15 (BC)", "12000-01-01", "infinity"]),
        ("TIME", ["00:00:00", "08:00:00.5", "08:00:01", "24:00:00"]),
    ],
)
def test_neighbouring_values_are_told_apart(db, kind, values):
    cells = [*map(str, values)]
    execute(db, f"CREATE TABLE t AS SELECT unnest(?)::{kind} AS x, unnest(range(4)) AS y", [cells])
    rules = (
        f"IF x <= '{cells[0]}' THEN 0\nIF x = '{cells[1]}' THEN 1\nIF x > '{cells[2]}' THEN"
        f" 3\nELSE 2"
    )
    assert agreed(db.import_rules(rules, "t"), "t") == ["0", "1", "2", "3"]


@pytest.mark.slow
@pytest.mark.parametrize("terms", [33])
def test_a_long_sum_rounds_alike_on_its_boundary(db, terms):
    draw = random.Random(terms)
    tenths = [draw.choice([1, 2, 3, 7]) for _ in range(terms)]
    cells = ", ".join(f"(md5_number(i || ':{at}') % 2)::INT AS x{at}" for at in range(terms))
    execute(db, f"CREATE TABLE t AS SELECT {cells}, i % 2 AS y FROM range(600) r(i)")
    body = " + ".join(f"0.{tenth} * x{at}" for at, tenth in enumerate(tenths))
    steps = (sum(tenths) // 2 + step for step in range(6, -6, -1))
    rules = [f"IF {body} >= {step / 10} THEN {step % 2}" for step in steps]
    assert {"0", "1"} <= set(agreed(db.import_rules("\n".join(rules), "t"), "t"))


@pytest.mark.slow
def test_columns_are_found_by_name_whatever_else_the_source_has(db):
    execute(db, "CREATE TABLE t AS FROM (VALUES (1, 'a', 'p'), (5, 'b', 'n')) v(run, value, y)")
    run = db.import_rules("IF run <= 2 AND value = a THEN p\nELSE n", "t", name="it's")
    execute(
        db,
        "CREATE VIEW cells AS SELECT [1] AS source, 'a'::ENUM('a') AS VALUE, {'a': 1} AS store,"
        " 1 AS names, unnest([1.5, 2.01]) AS RUN",
    )
    assert agreed(run, "cells") == ["p", "n"]
    execute(db, "CREATE VIEW empty AS FROM t LIMIT 0")
    assert added_by_macro(db.session.connection, run.name, "empty") == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("collation", "equal"), [("NOCASE", "1100"), ("NOACCENT", "1010"), ("NOCASE.NOACCENT", "1111")]
)
def test_text_is_compared_by_its_collation(db, collation, equal):
    execute(db, f"CREATE TABLE t (c VARCHAR COLLATE {collation}, y INT)")
    execute(db, "INSERT INTO t VALUES ('e', 1), ('E', 0), ('é', 0), ('É', 0)")
    assert "".join(agreed(db.import_rules("IF c = e THEN 1\nELSE 0", "t"), "t")) == equal


@pytest.mark.slow
@pytest.mark.parametrize("resolution", OF_CLASSES)
def test_a_default_rule_and_no_rule_at_all(db, resolution):
    execute(db, "CREATE TABLE t AS FROM (VALUES (1, 'p'), (5, 'n'), (6, 'n')) v(x, y)")
    two, one = (" +2", " +1") if resolution is Resolution.SUMMED_WEIGHTS else ("", "")
    for rules in (f"IF x <= 2 THEN p{two}\nALWAYS n{one}", ""):
        agreed(db.import_rules(f"resolution: {resolution.value}\n{rules}", "t"), "t")


@pytest.mark.slow
def test_an_edited_vote_shows_at_once(db):
    execute(db, "CREATE TABLE t AS FROM (VALUES (1, 'p'), (5, 'n')) v(x, y)")
    run = db.import_rules("IF x <= 2 THEN p +2\nALWAYS n +1", "t")
    assert agreed(run, "t") == ["p", "n"]
    execute(db, "UPDATE sq.stored_votes SET weight = 3 WHERE rule = 2 AND class = 'n'")
    assert agreed(run, "t") == ["n", "n"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("run", "source", "cause"),
    [
        ("other", "FROM t", "no classifier 'other'"),
        ("r", "SELECT y FROM t", "no column 'x'"),
        ("r", "SELECT x::VARCHAR AS x FROM t", "is VARCHAR, but was INTEGER"),
    ],
)
def test_what_does_not_fit_is_refused(db, run, source, cause):
    execute(db, "CREATE TABLE t AS FROM (VALUES (1, 'p'), (5, 'n')) v(x, y)")
    db.import_rules("IF x <= 2 THEN p\nELSE n", "t", name="r")
    for macro in ("classify", "matches"):
        with pytest.raises(duckdb.Error, match=cause):
            execute(db, f"WITH new AS ({source}) SELECT count(*) FROM sq.{macro}('{run}', new)")


@pytest.mark.slow
def test_a_migrated_file_under_another_name(tmp_path):
    path = tmp_path / "old.duckdb"
    path.write_bytes(gzip.decompress((ROOT / "tests/releases/0.1.0.duckdb.gz").read_bytes()))
    with sqlsq.connect(path, threads=1) as db:
        db.induce("iris")
        runs = execute(db, "SELECT run, source FROM sq.runs WHERE kind = 'classifier'")
        expected = {(run, table): added_by_classify(db.run(run), table) for run, table in runs}
    with duckdb.connect(config={"threads": 1}) as client:
        client.execute(f"ATTACH '{path}' AS other (READ_ONLY)")
        for (run, table), rows in expected.items():
            from_outside = "other.sq.classify(?, ?, store := 'other.sq')"
            assert added_by_macro(client, run, f"other.{identifier(table)}", from_outside) == rows
        client.execute("USE other")
        assert added_by_macro(client, run, identifier(table)) == rows


@pytest.mark.slow
@pytest.mark.parametrize(
    "setting",
    [
        "default_order = 'desc'",
        "default_null_order = 'nulls_first'",
        "integer_division = true",
        "default_collation = 'nocase'",
    ],
)
def test_the_callers_settings_change_nothing(db, setting):
    classes = "['a', 'A', 'b'][1 + i // 4]"
    execute(db, f"CREATE TABLE t AS SELECT nullif(i, 5) AS x, {classes} AS y FROM range(12) r(i)")
    db.import_rules("IF x <= 3 THEN a\nIF x <= 7 THEN A\nELSE b", "t", name="list")
    sums = "IF 2 * x >= 7 THEN A +2\nIF x > 7 THEN b +3\nALWAYS a +1"
    db.import_rules(sums, "t", name="sums")
    client = db.session.connection
    usual = [added_by_macro(client, run, "t") for run in ("list", "sums")]
    client.execute(f"SET {setting}")
    assert [added_by_macro(client, run, "t") for run in ("list", "sums")] == usual


@pytest.fixture
def two_files(tmp_path):
    """A client of new.duckdb. Both files have a run m, which predicts its file's name."""
    for name in ("old", "new"):
        with sqlsq.connect(tmp_path / f"{name}.duckdb", threads=1) as db:
            execute(db, f"CREATE TABLE t AS FROM (VALUES (1, '{name}'), (5, 'no')) v(x, y)")
            db.import_rules(f"IF x <= 2 THEN {name}\nELSE no", "t", name="m")
    shutil.copy(tmp_path / "new.duckdb", tmp_path / "twin.duckdb")
    with duckdb.connect(tmp_path / "new.duckdb", config={"threads": 1}) as client:
        yield client


@pytest.mark.slow
def test_a_macro_never_takes_the_run_of_another_file(two_files, tmp_path):
    def predicted(macro):
        return added_by_macro(two_files, "m", "t", macro)[0][0]

    two_files.execute(f"ATTACH '{tmp_path}/old.duckdb'")
    for macro in ("classify", "matches"):
        with pytest.raises(duckdb.Error, match=r"store := 'old\.sq'"):
            predicted(f"old.sq.{macro}(?, ?)")
    assert predicted("old.sq.classify(?, ?, store := 'old.sq')") == "old"
    assert predicted("sq.classify(?, ?)") == "new"
    two_files.execute("USE old")
    assert predicted("sq.classify(?, ?)") == "old"
    two_files.execute(f"USE new; ATTACH '{tmp_path}/twin.duckdb'")
    with pytest.raises(duckdb.Error, match="store := "):
        predicted("twin.sq.classify(?, ?)")
    assert predicted("sq.classify(?, ?, store := 'sq')") == "new"


@pytest.mark.slow
def test_nor_does_the_macro_of_an_earlier_release(two_files, tmp_path):
    path = tmp_path / "archive.duckdb"
    path.write_bytes(gzip.decompress((ROOT / "tests/releases/0.2.0.duckdb.gz").read_bytes()))
    two_files.execute(f"ATTACH '{path}' (READ_ONLY)")
    with pytest.raises(duckdb.Error, match="store := "):
        added_by_macro(two_files, "m", "t", "archive.sq.classify(?, ?)")
    assert added_by_macro(two_files, "m", "t")[0][0] == "new"
