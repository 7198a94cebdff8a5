import gzip
import io
import zipfile

import pytest

import sqlsq
from sqlsq import SqlsqError
from sqlsq.db.scratch import Scratch
from sqlsq.engines.sources import learning_table
from sqlsq.files import ReadOptions, limits, read_temporary
from sqlsq.store.roles import declarations

TEXT = "x,y\n1,p\n2,n\n"


def learn_from(db, path):
    with db.session.writing():
        return learning_table(Scratch(db.session), path)


def test_the_same_file_again_changes_nothing_and_is_not_read(db, write):
    path = write(TEXT, "my.data.csv")
    assert db.load(path).table.name == "my.data"
    statements = []
    db.session.events.on_sql = lambda purpose, sql: statements.append(sql)
    assert not db.load(path).changed
    assert not any("read_csv" in sql or "CREATE" in sql for sql in statements)


def test_the_same_table_in_other_bytes_changes_nothing(db, write):
    db.load(write(TEXT))
    assert not db.load(write(TEXT.replace(",", ";"))).changed


def test_other_content_under_a_taken_name_needs_replace(db, write):
    db.load(write(TEXT))
    path = write(TEXT + "3,p\n")
    with pytest.raises(SqlsqError, match="Add --replace"):
        db.load(path)
    with pytest.raises(SqlsqError, match=r"sqlsq load .*t\.csv --replace"):
        learn_from(db, path)
    assert len(db.sql("FROM t").rows) == 2
    assert db.load(path, replace=True).rows == 3


def test_other_options_are_other_content(db, write):
    path = write(TEXT)
    db.load(path)
    with pytest.raises(SqlsqError, match="--replace"):
        db.load(path, text=["x"])


def test_a_failed_replacement_keeps_the_table(db, write):
    db.load(write(TEXT))
    with pytest.raises(SqlsqError, match="line 4"):
        db.load(write(TEXT + "3\n"), replace=True)
    assert db.sql("FROM t").rows == ((1, "p"), (2, "n"))


def test_an_edit_is_neither_lost_nor_learned_from_as_the_file(db, write):
    path = write(TEXT)
    db.load(path)
    db.sql("UPDATE t SET y = if(y = 'p', 'n', 'p')")
    assert "was edited" in db.load(path).notes[0]
    with pytest.raises(SqlsqError, match="was edited"):
        learn_from(db, path)
    assert db.sql("FROM t").rows == ((1, "n"), (2, "p"))


def test_learning_reuses_a_table_that_was_loaded_with_options(db, write):
    path = write("x\nŁódź\n".encode("cp1250"))
    loaded = db.load(path, encoding="cp1250")
    assert learn_from(db, path) == loaded.table


def test_a_dropped_tables_roles_do_not_pass_to_its_namesake(db, write):
    table = db.load(write("cD#x\ty\n1\t2\n", "t.tab")).table
    assert declarations(db.session, table)["x"].role == "target"
    db.sql("DROP TABLE t")
    db.sql("CREATE TABLE t AS SELECT 1 AS x, 2 AS y")
    assert declarations(db.session, table) == {}


def test_a_link_follows_its_file(db, tmp_path, write):
    path = tmp_path / "d[1].parquet"
    db.sql(f"COPY (SELECT 1::TINYINT AS n) TO '{path}'")
    report = db.load(path, link=True)
    assert (report.linked, report.columns[0].type) == (True, "TINYINT")
    db.sql(f"COPY (SELECT 2::TINYINT AS n) TO '{path}'")
    assert not db.load(path, link=True).changed
    assert db.sql(f"FROM {learn_from(db, path).sql}").rows == ((2,),)
    with pytest.raises(SqlsqError, match="--link needs a Parquet file"):
        db.load(write(TEXT), link=True)


def test_a_read_only_database_reads_a_file_in_order_and_keeps_no_copy(tmp_path, write):
    with sqlsq.connect(tmp_path / "d.duckdb") as db:
        db.sql("CREATE TABLE other (n INTEGER)")
    path = write("n\n" + "".join(f"{n}\n" for n in range(5000)))
    with sqlsq.connect(tmp_path / "d.duckdb", read_only=True) as db:
        table = read_temporary(Scratch(db.session), path, options=ReadOptions(), types={})
        assert db.sql(f"FROM {table.sql}").rows == tuple((n,) for n in range(5000))
        assert table.path[0] == "temp"


def test_what_is_no_data_file_is_refused(tmp_path):
    with sqlsq.connect(tmp_path / "d.duckdb") as db:
        for name, cause in (("d.duckdb", "database itself"), (".", "folder"), ("x", "no file")):
            with pytest.raises(SqlsqError, match=cause):
                db.load(tmp_path / name)


def test_too_many_columns_are_refused(refusal):
    names = [f"c{n}" for n in range(limits.MOST_COLUMNS + 1)]
    assert "5,000 columns" in refusal(",".join(names) + "\n")
    assert "5,000 columns" in refusal("{" + ",".join(f'"{n}":1' for n in names) + "}", "t.jsonl")


@pytest.mark.parametrize("name", ["t.csv", "t.jsonl"])
def test_a_cell_may_be_long_up_to_the_limit(load, refusal, monkeypatch, name):
    monkeypatch.setattr(limits, "LONGEST_ROW", limits.MEGABYTE)
    row = '{{"a": "{}"}}\n' if name == "t.jsonl" else "a\n{}\n"
    assert len(load(row.format("x" * 900_000), name).first[0]) == 900_000
    assert "longer than 1 MB" in refusal(row.format("x" * 5_000_000), name)


def test_a_gzip_bomb_is_refused(refusal, monkeypatch):
    monkeypatch.setattr(limits, "GZIP_ALLOWANCE", limits.MEGABYTE)
    assert "250 times its size" in refusal(gzip.compress(b"1\n" * 2_000_000), "t.csv.gz")


def test_a_workbook_that_unpacks_too_far_is_refused(refusal, monkeypatch):
    monkeypatch.setattr(limits, "LARGEST_WORKBOOK", limits.MEGABYTE)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("[Content_Types].xml", b" " * 2_000_000)
    assert "unpacks to more than 1 MB" in refusal(packed.getvalue(), "t.xlsx")
