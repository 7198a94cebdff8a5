"""Accuracy and size on a folder of tables, beside the peers' results on the same folds.

    python tests/benchmarks/accuracy.py TABLES PEERS.tsv [--algorithm sq-pruned] [--algorithm boost]

A table is a CSV file with the class last and a column `fold`. PEERS.tsv has the columns dataset,
peer, accuracy and conditions. A table of more than 10,000 rows is tested on fold 0 alone, and left
out of the means.
"""

import argparse
import csv
from collections import defaultdict
from pathlib import Path
from statistics import fmean

import sqlsq
from sqlsq.core.presentation import aligned

LARGE = 10_000


def is_large(path):
    with path.open("rb") as lines:
        return sum(1 for _ in lines) > LARGE + 1


def measure(path, algorithm, threads):
    """Accuracy and conditions."""
    with sqlsq.connect(threads=threads) as db:
        if is_large(path):
            run = db.induce(path, algorithm=algorithm, ignore="fold", holdout_where="fold = 0")
            return run.evaluations[1].accuracy, run.model.condition_count
        summary = db.compare(path, algorithm, fold_column="fold").summary[algorithm]
        return summary["accuracy"].mean, summary["conditions"].mean


def read_peers(path):
    results = defaultdict(dict)
    with path.open(newline="") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            conditions = float(row["conditions"]) if row["conditions"] else None
            results[row["peer"]][row["dataset"]] = float(row["accuracy"]), conditions
    return results


def mean_of(results):
    accuracies, sizes = zip(*results, strict=True)
    return fmean(accuracies), None if None in sizes else fmean(sizes)


def cell(accuracy, conditions):
    return f"{100 * accuracy:5.1f}" + ("" if conditions is None else f" ({conditions:.0f})")


def plot(means, ours, path):
    from matplotlib import pyplot

    figure, axes = pyplot.subplots(figsize=(6.4, 3.8), dpi=110, layout="constrained")
    for name, (accuracy, conditions) in means.items():
        colour = "#c2410c" if name in ours else "#475569"
        if conditions is None:
            axes.axhline(100 * accuracy, color=colour, linestyle=":", linewidth=1)
            place = axes.get_yaxis_transform()
            axes.text(0.01, 100 * accuracy, name, transform=place, color=colour, va="top")
        else:
            axes.plot(conditions, 100 * accuracy, "o", color=colour)
            label = {"xytext": (5, -3), "textcoords": "offset points", "color": colour}
            axes.annotate(name, (conditions, 100 * accuracy), **label)
    axes.set(xscale="log", xlabel="conditions in the model, mean", ylabel="accuracy %, mean")
    axes.margins(x=0.15, y=0.1)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tables", type=Path)
    parser.add_argument("peers", type=Path)
    parser.add_argument("--algorithm", action="append")
    parser.add_argument("--threads", type=int)
    parser.add_argument("--plot", type=Path, help="write accuracy against size to this image")
    given = parser.parse_args()
    paths = sorted(given.tables.glob("*.csv"))
    ours = {
        algorithm: {path.stem: measure(path, algorithm, given.threads) for path in paths}
        for algorithm in given.algorithm or ["sq-pruned"]
    }
    results = ours | read_peers(given.peers)
    small = [path.stem for path in paths if not is_large(path)]
    means = {name: mean_of(own[table] for table in small) for name, own in results.items()}

    def line(table):
        return [table, *(cell(*own[table]) for own in results.values())]

    rows = [*map(line, small), ["mean", *(cell(*mean) for mean in means.values())]]
    rows += [line(path.stem) for path in paths if is_large(path)]
    print("Accuracy in % (conditions)", *aligned(["table", *results], rows), sep="\n")
    for algorithm in ours:
        print(f"{algorithm}: {100 * means[algorithm][0]:.2f} %")
    if given.plot:
        plot(means, ours, given.plot)


if __name__ == "__main__":
    main()
