"""How far the rules for an event can be believed.

    python -m tests.benchmarks.believing FOLDER [--algorithm scorecard] [--seeds 3]

FOLDER is that of tests.benchmarks.real.

- Shuffled: each table gains a copy of each column in random order. Does any rule name one?
- Overlap: a model is learned from each of two random halves of the training rows. It is the share
  of one's riskiest tenth of the test rows that is in the other's too, with equal risks drawn by
  one lot.
- Start: a list is learned on a tenth of the training rows, and a list for all of them starts from
  its two top rules. What does that catch of the test rows' events under --budget 10%, beside a
  fresh list?
"""

import argparse
from pathlib import Path
from statistics import fmean

import numpy as np
import pandas as pd

import sqlsq

SHUFFLED = "shuffled "


def named_shuffled(db, rows, algorithm, seed):
    draw, train = np.random.default_rng(seed), rows[~rows.test].drop(columns="test")
    copies = {
        SHUFFLED + name: train[name].iloc[draw.permutation(len(train))].set_axis(train.index)
        for name in train.columns.drop("target")
    }
    run = db.induce(train.assign(**copies), target="target", algorithm=algorithm, seed=seed)
    return [each.name for each in run.model.attributes if SHUFFLED in each.name]


def overlap(db, rows, algorithm, seed):
    draw, tenths = np.random.default_rng(seed), []
    train, test = (rows[rows.test == is_test].drop(columns="test") for is_test in (False, True))
    is_first, lot = draw.random(len(train)) < 0.5, draw.random(len(test))
    for half in (train[is_first], train[~is_first]):
        run = db.induce(half, target="target", only_class="yes", algorithm=algorithm, seed=seed)
        risks = run.classify(test, force=True).risk.to_numpy()
        tenths.append(set(np.lexsort((lot, -risks))[: len(test) // 10]))
    return len(tenths[0] & tenths[1]) / len(tenths[0])


def caught_fresh_and_started(db, rows, seed):
    tenth = rows[~rows.test].drop(columns="test").sample(frac=0.1, random_state=seed)
    event = {"target": "target", "only_class": "yes", "budget": "10%", "seed": seed}
    lines = db.induce(tenth, **event).to_text().splitlines()
    top = [line for line in lines if line.startswith(("IF ", "ELSE IF "))][:2]
    starts = None, "\n".join([*top, "ELSE no", ""])
    runs = (
        db.induce(rows, from_=s, holdout_where="test", ignore=["test"], **event) for s in starts
    )
    return [run.evaluations[-1].recall for run in runs]


def print_starts(db, tables, seeds):
    every = []
    for name, rows in tables.items():
        every.append(np.mean([caught_fresh_and_started(db, rows, s) for s in seeds], axis=0))
        print(f"{name}: fresh {every[-1][0]:.1%}, started {every[-1][1]:.1%}", flush=True)
    fresh, started = np.mean(every, axis=0)
    print(f"mean: fresh {fresh:.1%}, started {started:.1%}, which is {started / fresh:.1%} of it")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--algorithm", action="append")
    parser.add_argument("--only", choices=["shuffled", "overlap", "start"])
    parser.add_argument("--seeds", type=int, default=3)
    asked = parser.parse_args()
    files = sorted((asked.folder / "events").glob("*.parquet"))
    tables, seeds = {file.stem: pd.read_parquet(file) for file in files}, range(asked.seeds)
    with sqlsq.connect() as db:
        for algorithm in asked.algorithm or ["sq-pruned", "scorecard"]:
            if asked.only in (None, "shuffled"):
                trials = ((name, seed) for name in tables for seed in seeds)
                found = {(n, s): named_shuffled(db, tables[n], algorithm, s) for n, s in trials}
                named = {trial: names for trial, names in found.items() if names}
                print(f"{algorithm}: {len(named)} of {len(found)} name a shuffled column: {named}")
            if asked.only in (None, "overlap"):
                shares = [
                    fmean(overlap(db, t, algorithm, s) for s in seeds) for t in tables.values()
                ]
                print(f"{algorithm}: overlap {fmean(shares):.3f}", *(f"{s:.2f}" for s in shares))
        if asked.only in (None, "start"):
            print_starts(db, tables, seeds)


if __name__ == "__main__":
    main()
