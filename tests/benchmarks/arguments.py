"""Whether arguments help when labels are noisy: abcn2 beside cn2-unordered on planted rules.

    python tests/benchmarks/arguments.py [--seeds 20] [--rows 300] [--noise 0.2] [--noise 0]

The class follows three planted rules over eight attributes, and then some labels are flipped. For
each rule, two random rows that it covers and whose label is right get an argument: the rule's
values, and only the direction of its thresholds. The test rows are fresh, and have true labels.
"""

import argparse
import random
from statistics import fmean, stdev

import pandas

import sqlsq
from sqlsq.core.presentation import aligned

RULES = {
    "plan = basic and tenure is low": lambda r: r["plan"] == "basic" and r["tenure"] < 60,
    "tickets is high and rating is low": lambda r: r["tickets"] >= 6 and r["rating"] < 5,
    "channel = web and age is low": lambda r: r["channel"] == "web" and r["age"] < 45,
}
ARGUED_ROWS_A_RULE = 2
TEST_ROWS = 5000
CONTESTANTS = {
    "cn2-unordered": ("cn2-unordered", False),
    "abcn2, no arguments": ("abcn2", False),
    "abcn2": ("abcn2", True),
}


def is_leaving(row):
    return any(rule(row) for rule in RULES.values())


def planted_rows(draw, count, noise):
    rows = []
    for number in range(count):
        row = {
            "id": number,
            "plan": draw.choice(["basic", "plus", "pro"]),
            "channel": draw.choice(["web", "shop", "phone"]),
            "region": draw.choice("NESW"),
            "tenure": draw.randrange(120),
            "tickets": draw.randrange(10),
            "rating": draw.randrange(10),
            "age": draw.randrange(18, 80),
            "spend": draw.randrange(500),
        }
        is_flipped = draw.random() < noise
        rows.append(row | {"class": "leaves" if is_leaving(row) != is_flipped else "stays"})
    return rows


def true_arguments(draw, rows):
    arguments = []
    for reasons, rule in RULES.items():
        fitting = [row for row in rows if rule(row) and row["class"] == "leaves"]
        for row in draw.sample(fitting, min(len(fitting), ARGUED_ROWS_A_RULE)):
            arguments.append(f"{row['id']}: leaves because {reasons}")
    return arguments


def trial(seed, noise, given):
    """Each contestant's accuracy and number of rules."""
    draw = random.Random(seed)
    rows, test = planted_rows(draw, given.rows, noise), planted_rows(draw, TEST_ROWS, 0)
    arguments, results = true_arguments(draw, rows), {}
    with sqlsq.connect(threads=1) as db:
        for name, (algorithm, is_argued) in CONTESTANTS.items():
            options = {"arguments": arguments} if is_argued else {}
            run = db.induce(pandas.DataFrame(rows), algorithm=algorithm, **options)
            results[name] = run.evaluate(pandas.DataFrame(test)).accuracy, run.model.rule_count
    return results


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--rows", type=int, default=300)
    parser.add_argument("--noise", type=float, action="append", help="default 0.2 and 0")
    given = parser.parse_args()
    header = ["learner", "accuracy %", "rules", "against cn2-unordered", "seeds won"]
    for noise in given.noise or [0.2, 0]:
        trials, lines = [trial(seed, noise, given) for seed in range(given.seeds)], []
        for name in CONTESTANTS:
            accuracies, rules = zip(*(each[name] for each in trials), strict=True)
            gains = [100 * (each[name][0] - each["cn2-unordered"][0]) for each in trials]
            error = stdev(gains) / len(gains) ** 0.5
            figures = round(100 * fmean(accuracies), 1), round(fmean(rules), 1)
            won = sum(gain > 0 for gain in gains)
            lines.append([name, *figures, f"{fmean(gains):+.1f} ± {error:.1f}", won])
        print(f"{noise:.0%} of the labels flipped", *aligned(header, lines), sep="\n", flush=True)


if __name__ == "__main__":
    main()
