"""Spark's catalogs, settings and types. A stand-in refuses what a stricter server would."""

import pytest

from sqlsq import SqlsqError
from tests.support import execute


class SparkSession:
    """The real session, but for the statements and settings that `refuses` picks."""

    def __init__(self, real, refuses):
        self._real, self._refuses, self.conf = real, refuses, self

    def __getattr__(self, name):
        return getattr(self._real, name)

    def sql(self, statement):
        if self._refuses(statement):
            raise RuntimeError("not allowed")
        return self._real.sql(statement)

    def get(self, key):
        if self._refuses(key):
            raise RuntimeError("not available")
        return self._real.conf.get(key)


@pytest.fixture
def run(db, spark):
    rows = "SELECT id % 5 AS a, id % 5 > 2 AS y FROM range(20) t(id)"
    execute(db, f"CREATE TABLE local AS {rows}")
    spark.rows(f"CREATE OR REPLACE TEMP VIEW fresh AS {rows}")
    return db.import_rules("IF a > 2 THEN true\nELSE false", "local")


def test_the_old_table_survives_a_failure_at_any_step(spark, run):
    name = "spark_catalog.default.kept"
    spark.rows(f"CREATE TABLE {name} AS SELECT 7 AS mine")
    for refuses in (
        lambda sql: sql.startswith("CREATE"),
        lambda sql: "RENAME" in sql,
        lambda sql: "`kept` RENAME" in sql,
        lambda sql: "draft" in sql and "RENAME" in sql and sql.endswith("`kept`"),
    ):
        with pytest.raises(SqlsqError):
            run.classify(
                "fresh", engine=SparkSession(spark.session, refuses), into=name, replace=True
            )
        assert spark.rows("SELECT * FROM kept") == [(7,)]
        assert spark.rows("SHOW TABLES LIKE 'sqlsq*'") == []
    no_long_names = SparkSession(spark.session, lambda sql: "TO `spark_catalog`" in sql)
    assert run.classify("fresh", engine=no_long_names, into=name, replace=True) == 20


def test_settings_that_cannot_be_read_stop_only_what_they_endanger(db, spark, run):
    strict = SparkSession(spark.session, lambda key: key.startswith("spark.sql."))
    spark.session.conf.set("spark.sql.variable.substitute", "true")
    try:
        assert run.evaluate("fresh", engine=strict).correct == 20
        with pytest.raises(SqlsqError, match="refuses to set"):
            run.evaluate("SELECT a, y, '${x}' AS note FROM fresh", engine=strict)
    finally:
        spark.session.conf.set("spark.sql.variable.substitute", "false")


def test_a_collation_and_a_float_do_not_bend_the_rules(db, spark):
    spark.rows(
        """CREATE OR REPLACE TEMP VIEW t AS
           SELECT if(id % 2 = 0, 'red', 'Red') COLLATE UTF8_LCASE AS c,
           float(if(id % 2 = 0, 0.1, 0.7)) AS x, id % 2 = 0 AS y FROM range(60)"""
    )
    assert db.induce("t", engine=spark.session, ignore="x").evaluations[0].correct == 60
    execute(db, "CREATE TABLE t AS SELECT 0.1::DOUBLE AS x, unnest([true, false]) AS y")
    sql = db.import_rules("IF x <= 0.1 THEN true\nELSE false", "t").to_sql("spark")
    assert spark.rows(f"SELECT count(*) FROM ({sql}) WHERE prediction = y") == [(60,)]
