"""Fit time and peak memory beside gradient boosting, a decision tree and Weka's JRip.

    python tests/benchmarks/speed.py --rows 100000 1000000 10000000 [--tables FOLDER] [--plot FILE]

Each side runs in a process of its own, with its data already loaded. For sqlsq that is a table in a
database file, timed up to the committed run. JRip's time is the build time that Weka reports; it
needs Java and the jar of python-weka-wrapper3.
"""

import argparse
import re
import resource
import shutil
import subprocess
import tempfile
from importlib.util import find_spec
from pathlib import Path
from statistics import geometric_mean

from harness import alone, measured, median_run, run_sql, warm_up

# The slow peers would take hours on more rows than these.
MOST_ROWS = {"JRip": 100_000, "decision tree": 1_000_000}


def with_sqlsq(database, table, test):
    import sqlsq

    warm_up()
    with sqlsq.connect(database) as db:
        run, seconds, peak = measured(lambda: db.induce(table))
        accuracy = test and run.evaluate(test).accuracy
        db.drop(run.name)
    return accuracy, seconds, peak


def frames(database, *tables):
    """Each table's attributes, with the same codes for the same text, and its classes."""
    import duckdb

    with duckdb.connect(database, read_only=True) as connection:
        texts = [
            n
            for n, type_, *_ in connection.sql(f"DESCRIBE {tables[0]}").fetchall()
            if type_ == "VARCHAR"
        ]
        for name in texts:
            values = f"SELECT DISTINCT {name} FROM {tables[0]} WHERE {name} IS NOT NULL ORDER BY 1"
            connection.execute(f"CREATE TEMP TYPE {name}_values AS ENUM ({values})")
        casts = ", ".join(f"{name}::{name}_values AS {name}" for name in texts)
        loaded = [
            connection.sql(f"SELECT * REPLACE ({casts}) FROM {table}").df() for table in tables
        ]
    return [(frame, frame.pop("class").cat.codes) for frame in loaded]


def with_boosting(database, table, test):
    from sklearn.ensemble import HistGradientBoostingClassifier

    train, tested = frames(database, table, test)
    model, seconds, peak = measured(lambda: HistGradientBoostingClassifier().fit(*train))
    return model.score(*tested), seconds, peak


def with_tree(database, table, test):
    from sklearn.tree import DecisionTreeClassifier

    train, tested = frames(database, table, test)
    for frame, _ in (train, tested):
        for name in frame.select_dtypes("category"):
            frame[name] = frame[name].cat.codes
    model, seconds, peak = measured(lambda: DecisionTreeClassifier().fit(*train))
    return model.score(*tested), seconds, peak


def weka_jars():
    found = shutil.which("java") and find_spec("weka")
    return found and Path(found.origin).parent / "lib" / "*"


def with_jrip(database, table, test):
    import sqlsq

    files = [Path(database).with_name(f"{name}.arff") for name in (table, test) if name]
    with sqlsq.connect(database, read_only=True) as db:
        for file in files:
            db.save(file.stem, file, replace=True)
    command = ["java", "-Xmx8g", "-cp", weka_jars(), "weka.classifiers.rules.JRip", "-t", files[0]]
    command += ["-T", files[1]] if test else ["-no-cv"]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    seconds = float(re.search(r"Time taken to build model: ([\d.]+)", output)[1])
    accuracy = float(re.findall(r"Correctly Classified Instances +\d+ +([\d.]+)", output)[-1]) / 100
    return accuracy, seconds, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e3


def planted(database, sizes, repeats):
    sides = {"sqlsq": with_sqlsq, "gradient boosting": with_boosting, "decision tree": with_tree}
    sides |= {"JRip": with_jrip} if weka_jars() else {}
    alone(run_sql, database, "CREATE TABLE fresh AS FROM planted(200000, 2)")
    print(f"{'rows':>11} {'side':18}{'seconds':>9}{'ratio':>8}{'peak MB':>9}{'right':>8}")
    times = {side: {} for side in sides}
    for rows in sizes:
        alone(run_sql, database, f"CREATE OR REPLACE TABLE t AS FROM planted({rows}, 1)")
        for side, function in sides.items():
            if rows <= MOST_ROWS.get(side, rows):
                runs = repeats if side == "sqlsq" else 1
                accuracy, seconds, peak = median_run(runs, function, database, "t", "fresh")
                times[side][rows] = seconds
                ratio = seconds / times["sqlsq"][rows]
                print(
                    f"{rows:>11,} {side:18}{seconds:>9.2f}{ratio:>8.1f}"
                    f"{peak:>9.0f}{accuracy:>8.2%}",
                    flush=True,
                )
    return times


def load_training_rows(database, path):
    import sqlsq

    with sqlsq.connect(database) as db:
        db.load(path, table="whole", replace=True)
        db.sql("CREATE OR REPLACE TABLE t AS SELECT * EXCLUDE (fold) FROM whole WHERE fold <> 0")
        return db.sql("SELECT count(*) FROM whole").rows[0][0]


def small_tables(database, folder, repeats):
    print(f"{'table':16}{'sqlsq':>8}{'JRip':>8}{'ratio':>8}")
    pairs = []
    for path in sorted(folder.glob("*.csv")):
        if alone(load_training_rows, database, path) <= 10_000:
            ours, theirs = (
                median_run(repeats, side, database, "t", None)[1]
                for side in (with_sqlsq, with_jrip)
            )
            pairs.append((ours, max(theirs, 0.01)))
            print(
                f"{path.stem:16}{ours:>8.2f}{theirs:>8.2f}{ours / pairs[-1][1]:>8.1f}", flush=True
            )
    ours, theirs = map(geometric_mean, zip(*pairs, strict=True))
    print(f"{'geometric mean':16}{ours:>8.2f}{theirs:>8.2f}{ours / theirs:>8.1f}")


def plot(times, path):
    from matplotlib import pyplot

    figure, axes = pyplot.subplots(figsize=(6.4, 3.8), dpi=110, layout="constrained")
    for side, seconds in times.items():
        colour = "#c2410c" if side == "sqlsq" else "#475569"
        axes.plot(list(seconds), list(seconds.values()), "o-", color=colour)
        label = {"xytext": (6, -3), "textcoords": "offset points", "color": colour}
        axes.annotate(side, max(seconds.items()), **label)
    axes.set(xscale="log", yscale="log", xlabel="rows", ylabel="seconds to fit")
    axes.set_xlim(right=axes.get_xlim()[1] * 4)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, nargs="*", default=[100_000, 1_000_000])
    parser.add_argument(
        "--tables", type=Path, help="CSV tables with a column fold, to time beside JRip"
    )
    parser.add_argument("--repeats", type=int, default=3, help="the median run counts")
    parser.add_argument("--plot", type=Path, help="write time against rows to this image")
    given = parser.parse_args()
    if given.tables and not weka_jars():
        parser.error("--tables needs Java and python-weka-wrapper3")
    with tempfile.TemporaryDirectory() as folder:
        database = str(Path(folder, "speed.duckdb"))
        if given.tables:
            small_tables(database, given.tables, given.repeats)
        if given.rows:
            times = planted(database, given.rows, given.repeats)
            if given.plot:
                plot(times, given.plot)


if __name__ == "__main__":
    main()
