"""The threshold learners: accuracy beside logistic regression, and time against rows.

    python tests/benchmarks/concepts.py accuracy TABLES [--algorithm iwp] [--two-classes]
    python tests/benchmarks/concepts.py scale [--rows 100000] [--algorithm iwp]

A table is a CSV file with the class last and a column `fold`. One of more than 10,000 rows is
tested on fold 0 alone. `scale` learns from so many generated rows and from ten times as many.
"""

import argparse
from pathlib import Path
from statistics import fmean

from accuracy import cell, is_large, measure

import sqlsq
from sqlsq.core.presentation import aligned

ALGORITHMS = ["hct", "trg", "trs", "iwp", "sphere"]


def read_table(path):
    import pandas

    return pandas.read_csv(path, keep_default_na=False, na_values=[""])


def logistic_regression(path):
    """scikit-learn's, on standardised numbers (the mean where missing) and one-hot values."""
    from sklearn.compose import make_column_transformer
    from sklearn.impute import SimpleImputer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    cells = read_table(path)
    folds, labels = cells.pop("fold"), cells.pop(cells.columns[-1])
    numbers = list(cells.select_dtypes("number"))
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(add_indicator=True), StandardScaler()), numbers),
        remainder=OneHotEncoder(handle_unknown="ignore"),
    )
    model = make_pipeline(columns, LogisticRegression(max_iter=2000))
    tests = [folds == fold for fold in ([0] if is_large(path) else sorted(set(folds)))]
    return fmean(model.fit(cells[~t], labels[~t]).score(cells[t], labels[t]) for t in tests)


def accuracy(given, algorithms):
    rows, gaps = [], {}
    for path in sorted(given.tables.glob("*.csv")):
        classes = read_table(path).iloc[:, -1].nunique()
        if given.two_classes and classes > 2:
            continue
        ours = {algorithm: measure(path, algorithm, given.threads) for algorithm in algorithms}
        peer = logistic_regression(path)
        rows.append([path.stem, classes, *(cell(*own) for own in ours.values()), cell(peer, None)])
        if classes == 2 and "iwp" in ours:
            gaps[path.stem] = 100 * (ours["iwp"][0] - peer)
    header = ["table", "classes", *algorithms, "logistic"]
    print("Accuracy in % (conditions)", *aligned(header, rows), sep="\n")
    if gaps:
        worst = min(gaps, key=gaps.get)
        print(
            f"iwp less logistic regression on two classes: mean {fmean(gaps.values()):+.2f} points,"
            f" worst {gaps[worst]:+.2f} on {worst}"
        )


def generate(db, rows):
    """Ten numbers and ten symbols. Three of seven criteria make the class, which is 5 % noise."""

    def uniform(name):
        return f"(md5_number_upper('{name} ' || i) % 1000000 / 1e6)"

    cells = [f"{uniform(f'x{k}')} AS x{k}" for k in range(10)]
    cells += [f"chr(97 + floor(3 * {uniform(f's{k}')})::INT) AS s{k}" for k in range(10)]
    criteria = [*(f"x{k} > 0.6" for k in range(4)), *(f"s{k} = 'a'" for k in range(3))]
    met = " + ".join(f"({criterion})::INT" for criterion in criteria)
    db.sql(
        f"CREATE TABLE t AS SELECT * EXCLUDE (noise), ({met} >= 3) <> (noise < 0.05) AS class"
        f" FROM (SELECT {', '.join(cells)}, {uniform('noise')} AS noise FROM range({rows}) r(i))"
    )


def scale(given, algorithms):
    sizes, runs = (given.rows, 10 * given.rows), {}
    for rows in sizes:
        with sqlsq.connect(threads=given.threads) as db:
            generate(db, rows)
            for algorithm in algorithms:
                run = db.induce("t", algorithm=algorithm)
                runs[algorithm, rows] = run.record.seconds, run.evaluations[0].accuracy

    def line(algorithm):
        (small, _), (large, right) = (runs[algorithm, rows] for rows in sizes)
        return algorithm, round(small, 2), round(large, 2), round(large / small, 1), f"{right:.1%}"

    header = ["algorithm", *(f"seconds, {rows:,} rows" for rows in sizes), "ratio", "right"]
    print(*aligned(header, map(line, algorithms)), sep="\n")


def main():
    common = argparse.ArgumentParser(add_help=False)
    common.add_argument("--algorithm", action="append", choices=ALGORITHMS)
    common.add_argument("--threads", type=int)
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    commands = parser.add_subparsers(required=True)
    on_tables = commands.add_parser("accuracy", parents=[common])
    on_tables.add_argument("tables", type=Path)
    on_tables.add_argument("--two-classes", action="store_true", help="skip the other tables")
    on_tables.set_defaults(command=accuracy)
    at_scale = commands.add_parser("scale", parents=[common])
    at_scale.add_argument("--rows", type=int, default=100_000)
    at_scale.set_defaults(command=scale)
    given = parser.parse_args()
    given.command(given, given.algorithm or ALGORITHMS)


if __name__ == "__main__":
    main()
