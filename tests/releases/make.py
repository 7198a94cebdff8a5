"""Writes this release's database fixture: python -m tests.releases.make

Run it once, for a release. Fixtures of earlier releases are never made again.
"""

import gzip
import json
import os
import tempfile
from pathlib import Path

import duckdb

import sqlsq
from sqlsq.core.presentation import plain_data
from sqlsq.learners.registry import LEARNERS
from tests.tables import predictions

HERE = Path(__file__).resolve().parent
VISITS = """CREATE TABLE visits AS
    SELECT i % 40 AS patient, i // 10 AS day, if(i >= 250 OR i % 3 = 0, 'fever', 'cough') AS symptom
    FROM range(300) r(i)"""

ORDERS = """CREATE TABLE orders AS
    SELECT i % 60 AS buyer, TIMESTAMP '2024-01-01' + to_hours(i * (3 + buyer % 5)) AS placed,
           i * 7 % 6 AS items, 5 + i * 13 % 90 AS dollars_listed,
           'parcel ' || i || ' ' || ['was fragile', 'came by air', 'is the usual']
               [1 + i // 7 % 3] AS note,
           round(dollars_listed / (1 + items), 1) AS dollars,
           contains(note, 'fragile') OR hour(placed) > 19 AS is_late
    FROM range(900) r(i)"""


def fill(db):
    db.load("data/iris.tab")
    db.sql(VISITS)
    db.argue("data/credit.csv", add=["Mrs. Brown: yes because Rich = yes"])
    for algorithm in LEARNERS:
        source = "credit" if algorithm == "abcn2" else "iris"
        size = {"max_rules": 6} if algorithm == "boost" else {}
        db.induce(source, algorithm=algorithm, name=algorithm, **size)
    db.induce("iris", holdout="1/3", name="held out").evaluate("iris")
    with tempfile.TemporaryDirectory() as folder:
        typed = Path(folder, "typed.txt")
        typed.write_text("IF petal_length <= 2.5 THEN setosa\nELSE virginica\n")
        db.import_rules(typed, source="iris", name="typed")
    db.induce("iris", target="sepal_length", weight="sepal_width", name="number", note="A note")
    db.induce("iris", only_class="virginica", budget="20%", holdout=50, name="event").monitor(
        "iris"
    )
    fill_with_scores(db)
    db.compare("iris", folds=2, name="comparison")
    baskets = sqlsq.ReadOptions(baskets=True)
    db.associate("data/nine-baskets.csv", reading=baskets, min_count=2, name="baskets")
    db.sequences("visits", entity="patient", time="day", item="symptom", name="sequences")
    db.anomalies("visits", time="day", since=25, ignore=["patient"], name="anomalies")
    db.anomalies("visits", time="day", since=25, metric="avg(patient)", name="changes")


def fill_with_scores(db):
    db.sql(ORDERS)
    card = {"algorithm": "scorecard", "target": "is_late", "ignore": "dollars"}
    scaled = {"pdo": 20, "special": "items=0", "stability": 2, "holdout": "1/3", "group": "buyer"}
    db.induce("orders", **card, **scaled, name="credit scale").evaluate("orders", by="items > 2")
    db.induce("orders", from_="credit scale", tune=True, name="tuned")
    db.induce("orders", target="dollars", derive="each = dollars_listed / items", name="factors")
    db.sql("CREATE TABLE buyers AS SELECT DISTINCT buyer FROM orders ORDER BY buyer")
    db.induce("buyers", related="orders", predict="count(orders, next 30 days) = 0", name="leaves")


def observed(db):
    """What must stay the same: every public view's rows, and every classifier's predictions."""
    views = db.sql("SELECT view_name FROM duckdb_views() WHERE schema_name = 'sq' ORDER BY 1").rows
    classifiers = [run for run in db.runs() if run.kind == "classifier"]
    return plain_data(
        {
            "views": {
                view: db.session.records(f"FROM sq.{view} ORDER BY ALL", "read a view")
                for (view,) in views
            },
            "predictions": {
                run.run: predictions(db.classifier(run.run), run.source) for run in classifiers
            },
        }
    )


def main():
    os.chdir(HERE.parent.parent)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "release.duckdb")
        with sqlsq.connect(path) as db:
            fill(db)
            # A loaded file is recorded by its absolute path, which is the maker's own business.
            db.sql("UPDATE sq.loaded_files SET file = parse_filename(file)")
            expected = json.dumps(observed(db)).encode()
        # Copied, so that no freed block keeps anything old.
        with duckdb.connect() as client:
            client.execute(
                f"ATTACH '{path}' AS old; ATTACH '{path}.new' AS new (STORAGE_VERSION 'v1.4.0');"
                " COPY FROM DATABASE old TO new"
            )
        for ending, content in (("duckdb", Path(f"{path}.new").read_bytes()), ("json", expected)):
            (HERE / f"{sqlsq.__version__}.{ending}.gz").write_bytes(gzip.compress(content, mtime=0))


if __name__ == "__main__":
    main()
