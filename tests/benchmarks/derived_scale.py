"""Texts and related tables at scale, each in a process of its own.

    python -m tests.benchmarks.derived_scale texts [--rows 1000000]
    python -m tests.benchmarks.derived_scale related [--rows 1000000]

- texts: so many texts of about 200 characters, beside as many planted rows.
- related: so many entities with 2 and with 20 related rows each, under a memory limit of 2 GB. In
  the skewed tables one key holds a third of the related rows.
"""

import argparse
import tempfile
from pathlib import Path

from tests.benchmarks.harness import alone, measured, run_sql, warm_up

TEXTS = """CREATE TABLE texts AS
SELECT 'w' || array_to_string(words, ' w') AS note,
       (list_has_any(words, [1003, 1020]) OR list_has_all(words, [1001, 1009])) <>
           (hash(hash(i)) % 20 = 0) AS y
FROM (
    SELECT i, list_transform(range(33), lambda k: 999 + floor(8000 ** (hash(hash(i, k)) % 9973 /
        9973))::INT) AS words
    FROM range({rows}) AS r(i)
);
CREATE TABLE planted AS FROM planted({rows}, 1)"""
RELATED = """CREATE OR REPLACE TABLE orders AS
SELECT if({is_skewed} AND i % 3 = 0, 0, hash(hash(i, 1)) % {rows})::INT AS customer,
       TIMESTAMP '2022-01-01' + to_minutes((hash(hash(i, 2)) % 1000000)::INT) AS placed,
       hash(hash(i, 3)) % 10000 / 100 AS dollars,
           if(hash(hash(i, 4)) % 9 = 0, 'late', 'fine') AS status
FROM range({rows} * {each}) AS r(i);
CREATE OR REPLACE TABLE customers AS
SELECT i::INT AS customer, TIMESTAMP '2023-06-01' + to_days((i % 100)::INT) AS moment,
       (i IN (SELECT customer FROM orders WHERE status = 'late' AND placed BETWEEN '2023-03-01'
           AND '2023-06-01'))
           <> (hash(hash(i)) % 20 = 0) AS y
FROM range({rows}) AS r(i)"""


def learned(database, source, options):
    import sqlsq

    warm_up()
    with sqlsq.connect(database, memory_limit="2GB") as db:
        return measured(lambda: db.induce(source, **options).evaluations[0].score[1])


def shown(label, run, beside):
    score, seconds, megabytes = run
    print(
        f"{label:44} {score:.3f} {seconds:6.1f} s {seconds / beside[1]:5.1f}x {megabytes:6.0f} MB"
    )


def texts(database, rows):
    alone(run_sql, database, TEXTS.format(rows=rows))
    planted = alone(learned, database, "planted", {})
    shown("planted", planted, planted)
    for algorithm in ("sq-pruned", "scorecard"):
        shown(
            f"texts, {algorithm}",
            alone(learned, database, "texts", {"algorithm": algorithm}),
            planted,
        )


def related(database, rows):
    predicted = {"predict": "count(orders, next 90 days) = 0"}
    for is_skewed in (False, True):
        first = {}
        for each in (2, 20):
            alone(run_sql, database, RELATED.format(rows=rows, each=each, is_skewed=is_skewed))
            for label, options in {"--time": {"time": "moment"}, "--predict": predicted}.items():
                run = alone(learned, database, "customers", {"related": "orders", **options})
                name = f"{label}, {rows * each:,} related rows{', skewed' * is_skewed}"
                shown(name, run, first.setdefault(label, run))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["texts", "related"])
    parser.add_argument("--rows", type=int, default=1_000_000)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        measure = texts if given.kind == "texts" else related
        measure(str(Path(folder, "scale.duckdb")), given.rows)


if __name__ == "__main__":
    main()
