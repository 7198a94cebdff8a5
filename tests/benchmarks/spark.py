"""sq-pruned beside Spark MLlib's decision tree, on one local Spark and the same Parquet files.

    python tests/benchmarks/spark.py [--rows 5000000] [--repeats 3]

Both are timed from the files to the model, after a warm-up on a small table, and the run of median
time counts. MLlib's includes indexing the text columns, which it cannot do without. The tree is
fitted at its default depth, and at the depth that it needs to come near the planted rules.
"""

import argparse
import os
import tempfile
from pathlib import Path

from harness import measured, median_of, run_sql
from pyspark.ml import Pipeline
from pyspark.ml.classification import DecisionTreeClassifier
from pyspark.ml.feature import StringIndexer, VectorAssembler
from pyspark.sql import SparkSession

import sqlsq


def tree_pipeline(rows, depth):
    texts = [name for name, type_ in rows.dtypes if type_ == "string" and name != "class"]
    numbers = [name for name, type_ in rows.dtypes if type_ != "string"]
    codes = [f"{name}_code" for name in texts]
    return Pipeline(
        stages=[
            StringIndexer(inputCols=[*texts, "class"], outputCols=[*codes, "label"]),
            VectorAssembler(inputCols=numbers + codes, outputCol="features"),
            DecisionTreeClassifier(maxDepth=depth, maxBins=64),
        ]
    )


def filled(spark, table):
    """MLlib's tree takes no missing values."""
    return spark.table(table).fillna(-1).fillna("missing")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=5_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()

    def median(work):
        return median_of(measured(work) for _ in range(given.repeats))

    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    with tempfile.TemporaryDirectory() as folder, sqlsq.connect() as db:
        settings = {
            "spark.driver.memory": "8g",
            "spark.sql.shuffle.partitions": 2 * os.cpu_count(),
            "spark.sql.warehouse.dir": folder,
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
        }
        spark = SparkSession.builder.master("local[*]").config(map=settings).getOrCreate()
        spark.sparkContext.setLogLevel("ERROR")
        for table, size, seed in (("train", given.rows, 1), ("fresh", 200_000, 2)):
            file = Path(folder, f"{table}.parquet")
            run_sql(":memory:", f"COPY (FROM planted({size}, {seed})) TO '{file}'")
            spark.read.parquet(str(file)).createTempView(table)
        train, fresh = filled(spark, "train"), filled(spark, "fresh")
        db.induce("fresh", engine=spark)
        tree_pipeline(fresh, 5).fit(fresh)

        run, ours, _ = median(lambda: db.induce("train", engine=spark))
        right = run.evaluate("fresh", engine=spark).accuracy
        print(f"sq-pruned: {ours:.1f} s, {right:.2%} right, {run.model.rule_count} rules")
        for depth in (5, 12):
            model, seconds, _ = median(lambda depth=depth: tree_pipeline(train, depth).fit(train))
            right = model.transform(fresh).where("prediction = label").count() / fresh.count()
            print(f"Depth {depth}: {seconds:.1f} s, {right:.2%} right, ratio {seconds / ours:.1f}")
        spark.stop()


if __name__ == "__main__":
    main()
