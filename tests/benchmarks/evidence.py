"""Whether intervals hold the truth: python -m tests.benchmarks.evidence [TRIALS] [KIND ...]

Each trial learns from a new table of one kind, with a holdout. The truth is that run's score on
100,000 independent rows. It then monitors another table of the kind, where any alarm is false.
"""

import sys
from collections import Counter

import sqlsq
from tests.support import execute

# A patient has an age and a frailty that no column shows. The rest differs from visit to visit.
VISITS = """
CREATE MACRO u(i, salt) AS (md5_number(salt || ':' || i) % 1000000)::INT / 1e6;
CREATE MACRO visits(n, a_patient, seed) AS TABLE
SELECT i, i // a_patient AS patient,
    floor(8 * u(patient, seed || 'age'))::INT AS age,
    floor(8 * u(i, seed || 'pulse'))::INT AS pulse,
    floor(1000 * u(i, seed || 'fee'))::INT AS fee,
    u(i, seed || 'y') < 1 / (1 + exp(
        5.5 - 0.45 * age - 1.2 * (pulse > 4)::INT - 3 * u(patient, seed || 'frailty')
    )) AS ill
FROM range(n) r(i)"""
KINDS = {
    "rows": ("SELECT age, pulse, fee, ill FROM visits(1500, 1, {seed})", {}),
    "counts": (
        "SELECT age, pulse, count(*) AS n, ill FROM visits(3000, 1, {seed}) GROUP BY ALL",
        {"count": "n"},
    ),
    "groups": (
        "SELECT patient, age, pulse, fee, ill FROM visits(4000, 10, {seed})",
        {"group": "patient"},
    ),
    "copies": (
        "SELECT age, pulse, fee, ill FROM visits(1200, 1, {seed}), range(5) c(copy)"
        " WHERE copy <= 5 * u(i, 'copies')",
        {},
    ),
    "survey": (
        "SELECT age, pulse, fee, if(ill, 1, 4) * if(age > 5, 1, 3) AS wt, ill"
        " FROM visits(9000, 1, {seed}) WHERE u(i, {seed} || 'kept') * wt < 1",
        {"survey_weight": "wt"},
    ),
}


def trial(db: sqlsq.Database, kind: str, seed: int) -> dict[str, bool]:
    query, options = KINDS[kind]
    for name, own in (("t", seed), ("fresh", -seed)):
        execute(db, f"CREATE OR REPLACE TABLE {name} AS {query.format(seed=own)}")
    run = db.induce("t", target="ill", only_class=True, holdout="1/3", budget="30%", **options)
    held, truth = run.evaluations[1].estimates(), run.evaluate("everyone").estimates()
    found = {n: held[n].low <= truth[n].value <= held[n].high for n in ("AUC", "caught")}
    found["alarm"] = bool(run.monitor("fresh").alarms)
    db.drop(run.name)
    return found


def main(trials: int, kinds: list[str]) -> None:
    print("| Rows | AUC held | Share caught held | False alarms |\n|---|---|---|---|")
    with sqlsq.connect(threads=1) as db:
        execute(db, VISITS)
        execute(
            db, "CREATE TABLE everyone AS SELECT age, pulse, fee, ill FROM visits(100000, 1, 0)"
        )
        for kind in kinds:
            found = Counter[str]()
            for seed in range(1, trials + 1):
                found.update(name for name, holds in trial(db, kind, seed).items() if holds)
            counts = (f"{found[name]} of {trials}" for name in ("AUC", "caught", "alarm"))
            print(f"| {kind} | {' | '.join(counts)} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200, sys.argv[2:] or [*KINDS])
