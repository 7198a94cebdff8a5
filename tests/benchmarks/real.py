"""Rules against LightGBM on real tables: events, many classes and numbers.

    python -m tests.benchmarks.real FOLDER [--kind events] [--algorithm scorecard] [--no-peer]

FOLDER has the folders events, classes and numbers of Parquet files. Each file has the columns
`target` and `test`, which marks the rows to test on. In events, the event is `yes`.
"""

import argparse
import time
from pathlib import Path
from statistics import fmean, geometric_mean

import duckdb

import sqlsq
from sqlsq.core.presentation import aligned
from sqlsq.targets.gains import Band, Gains

CONTESTANTS = {
    "events": {
        "sq-pruned": {},
        "budget": {"budget": "10%"},
        "scorecard": {"algorithm": "scorecard"},
        "boost": {"algorithm": "boost"},
    },
    "classes": {"sq-pruned": {}, "boost": {"algorithm": "boost"}},
    "numbers": {
        "scorecard": {},
        "sq-pruned": {"algorithm": "sq-pruned"},
        "boost": {"algorithm": "boost"},
    },
}


def ours(db, kind, options):
    began = time.perf_counter()
    run = db.induce("t", holdout_where="test", ignore="test", target="target", **options)
    seconds, test = time.perf_counter() - began, run.evaluations[1]
    if kind == "events":
        flags, bands = test.flags, test.gains.bands
        squares = sum(b.total * (1 - b.score) ** 2 + (b.rows - b.total) * b.score**2 for b in bands)
        scores = {
            "auc": test.auc,
            "caught": test.recall if "budget" in options else test.gains.caught(),
            "flagged": test.flagged,
            "risk/rate": sum(band.score * band.rows for band in bands) / flags.events,
            "brier/base": squares / (flags.events * (1 - flags.events / flags.rows)),
        }
    else:
        scores = {"right": test.accuracy} if kind == "classes" else {"r2": test.r2}
    return scores | {"conditions": run.model.condition_count, "seconds": seconds}


def lightgbm(file, kind, threads):
    """With its default parameters."""
    import lightgbm
    from sklearn.metrics import r2_score

    frame = duckdb.sql("FROM read_parquet($file)", params={"file": str(file)}).df()
    target, is_test = frame.pop("target"), frame.pop("test")
    for name in frame.select_dtypes(exclude=["number", "bool"]):
        is_date = frame[name].dtype.kind == "M"
        frame[name] = frame[name].astype("int64" if is_date else "category")
    model = (lightgbm.LGBMRegressor if kind == "numbers" else lightgbm.LGBMClassifier)(
        verbose=-1, n_jobs=threads
    )
    began = time.perf_counter()
    model.fit(frame[~is_test], target[~is_test])
    seconds, rows, actual = time.perf_counter() - began, frame[is_test], target[is_test]
    if kind == "events":
        risks = model.predict_proba(rows)[:, list(model.classes_).index("yes")]
        by_risk = (actual == "yes").groupby(risks).agg(["size", "sum"]).sort_index(ascending=False)
        gains = Gains(tuple(Band(*band) for band in by_risk.itertuples()))
        return {"auc": gains.auc, "caught": gains.caught(), "seconds": seconds}
    if kind == "classes":
        return {"right": (model.predict(rows) == actual).mean(), "seconds": seconds}
    return {"r2": r2_score(actual, model.predict(rows)), "seconds": seconds}


def show(title, results, peer):
    names = list(next(iter(results.values())))
    rows = [(table, *(f"{scores[n]:.4g}" for n in names)) for table, scores in results.items()]
    rows.append(("mean", *(f"{fmean(s[n] for s in results.values()):.4g}" for n in names)))
    print(*aligned((title, *names), rows), sep="\n")
    if peer:
        ratios = (scores["seconds"] / peer[table]["seconds"] for table, scores in results.items())
        print(f"{geometric_mean(ratios):.1f} times LightGBM's time")
    print(flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--kind", action="append", choices=CONTESTANTS)
    parser.add_argument("--algorithm", action="append")
    parser.add_argument("--table", action="append")
    parser.add_argument("--threads", type=int)
    parser.add_argument("--no-peer", action="store_true")
    asked = parser.parse_args()
    for kind in asked.kind or CONTESTANTS:
        files = sorted((asked.folder / kind).glob("*.parquet"))
        files = [file for file in files if file.stem in (asked.table or [file.stem])]
        peer = {} if asked.no_peer else {f.stem: lightgbm(f, kind, asked.threads) for f in files}
        if peer:
            show(f"{kind}: LightGBM", peer, None)
        for name, options in CONTESTANTS[kind].items():
            results = {}
            for file in files if name in (asked.algorithm or [name]) else ():
                with sqlsq.connect(threads=asked.threads) as db:
                    db.load(file, "t")
                    results[file.stem] = ours(db, kind, options)
            if results:
                show(f"{kind}: {name}", results, peer)


if __name__ == "__main__":
    main()
