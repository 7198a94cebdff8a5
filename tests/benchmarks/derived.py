"""What words, parts of times and related tables are worth.

    python -m tests.benchmarks.derived inside FOLDER [--shuffled 10]
    python -m tests.benchmarks.derived related FOLDER [--peer]

For `inside`, FOLDER has a Parquet file for each table, with the columns `target` and `test`.
`--shuffled` also counts the trials in which shuffled targets get a rule.

For `related`, FOLDER has a folder for each task. Its rows.parquet has those columns, keys and the
moment `as_of`. Each other file is a related table,
with its key first and its time in `at`. `--peer`
also times featuretools and LightGBM, from loaded tables to the model, in the same run.
"""

import argparse
import time
from pathlib import Path

import duckdb

import sqlsq

ALGORITHMS = ("sq-pruned", "scorecard")
SPLIT = {"target": "target", "holdout_where": "test", "ignore": "test"}


def measured(db, algorithm, **options):
    start, cpu = time.perf_counter(), time.process_time()
    run = db.induce("rows", algorithm=algorithm, **SPLIT, **options)
    seconds, cpu = time.perf_counter() - start, time.process_time() - cpu
    return run.evaluations[1].score[1], run.model.condition_count, seconds, cpu


def shown(figures):
    return "{:.3f} ({:3.0f}) {:5.1f} s {:5.1f} CPU".format(*figures)


def with_rules_by_chance(db, algorithm, trials):
    def has_rule(seed):
        targets = f"SELECT target FROM rows ORDER BY hash(hash(rowid, {seed}))"
        rows = f"FROM (SELECT * EXCLUDE (target, test) FROM rows) POSITIONAL JOIN ({targets})"
        return db.induce(f"SELECT * {rows}", algorithm=algorithm).model.rule_count > 0

    return sum(map(has_rule, range(trials)))


def inside(file, given):
    with sqlsq.connect() as db:
        db.load(file, "rows")
        found = [measured(db, algorithm) for algorithm in given.algorithm]
        chance = [with_rules_by_chance(db, each, given.shuffled) for each in given.algorithm]
    print(f"{file.stem:16}", *map(shown, found), *chance * bool(given.shuffled), sep="   ")


def related(folder, given):
    files = {file.stem: file for file in sorted(folder.glob("*.parquet"))}
    with sqlsq.connect() as db:
        for name, file in files.items():
            db.load(file, name)
        keys = {n: db.sql(f"FROM {n}").columns[0] for n in files if n != "rows"}
        links = [f"{name} ON {key} AT at" for name, key in keys.items()]
        found = [measured(db, each, time="as_of", related=links) for each in given.algorithm]
    is_compared = given.peer and len({*keys.values()}) == 1
    peer = (
        ["peer {:.3f} {:.1f} s".format(*featuretools_then_lightgbm(files, keys))]
        if is_compared
        else []
    )
    print(f"{folder.name:16}", *map(shown, found), *peer, sep="   ")


def featuretools_then_lightgbm(files, keys):
    import featuretools as ft
    import lightgbm
    from sklearn.metrics import r2_score, roc_auc_score

    tables = {name: duckdb.read_parquet(str(file)).df() for name, file in files.items()}
    rows, [key] = tables.pop("rows"), {*keys.values()}
    start, entities = time.perf_counter(), ft.EntitySet()
    entities.add_dataframe(rows[[key]].drop_duplicates(), "entities", index=key)
    for name, table in tables.items():
        entities.add_dataframe(table, name, index="row", make_index=True, time_index="at")
        entities.add_relationship("entities", key, name, key)
    primitives = [
        "count",
        "sum",
        "mean",
        "min",
        "max",
        "last",
        "time_since_last",
        "time_since_first",
    ]
    rows = rows.sort_values(["as_of", key], ignore_index=True)
    features, _ = ft.dfs(
        entityset=entities,
        target_dataframe_name="entities",
        cutoff_time=rows[[key, "as_of"]].rename(columns={"as_of": "time"}),
        include_cutoff_time=False,
        agg_primitives=primitives,
        trans_primitives=[],
    )
    x = features.select_dtypes("number").astype(float).to_numpy()
    is_number, test = rows.target.dtype.kind == "f", rows.test.to_numpy()
    y = rows.target if is_number else rows.target == "yes"
    learner = lightgbm.LGBMRegressor if is_number else lightgbm.LGBMClassifier
    model = learner(verbose=-1).fit(x[~test], y[~test])
    seconds = time.perf_counter() - start
    if is_number:
        return r2_score(y[test], model.predict(x[test])), seconds
    return roc_auc_score(y[test], model.predict_proba(x[test])[:, 1]), seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["inside", "related"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--algorithm", action="append")
    parser.add_argument("--shuffled", type=int, default=0)
    parser.add_argument("--peer", action="store_true")
    given = parser.parse_args()
    given.algorithm = given.algorithm or ALGORITHMS
    print("AUC or R² (conditions), for", *given.algorithm)
    measure = inside if given.kind == "inside" else related
    for path in sorted(given.folder.iterdir()):
        measure(path, given)


if __name__ == "__main__":
    main()
