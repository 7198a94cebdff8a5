"""Made-up loan applicants, a model of each kind for them, and a reckoning in plain Python."""

from collections import Counter
from fractions import Fraction
from math import log

import pytest

from sqlsq.model.rules import Resolution
from sqlsq.render.terminal import summary_lines
from tests.support import execute
from tests.tables import create_drawn

# The risk turns twice with age and once with income, so a direction has something to forbid.
_COLUMNS = """
    i::INT AS id, 18 + floor(u(i, 'a') * 60)::INT AS age, round(10 + u(i, 'i') * 90, 1) AS income,
    if(u(i, 'c') < 0.12, -9, 30 + floor(u(i, 'b') * 70))::INT AS bureau,
    ['clerk', 'clerk', 'clerk', 'temp', 'O''Neil, Inc', 'missing'][1 + floor(u(i, 'j') * 6)::INT]
        AS job,
    u(i, 'o') < 0.3 AS owns, if(u(i, 'n') < 0.2, NULL, floor(u(i, 'd') * 9))::INT AS debts,
    if(i % 50 = 0, NULL, 'r' || i % 3) AS region,
    -1.9 + 1.6 * (age < 28)::INT + 1.3 * (age BETWEEN 55 AND 66)::INT + 1.2 * (income < 30)::INT
        + (income > 85)::INT + if(bureau = -9, 0.9, (65 - bureau) / 25) - 1.3 * owns::INT
        + (job = 'O''Neil, Inc')::INT + (debts IS NULL)::INT
        + 3.5 * (job = 'temp' AND bureau > 70)::INT AS odds,
    if(u(i, 'y') < 1 / (1 + exp(-odds)), 'bad', 'good') AS status,
    round(100 * exp(odds / 3) * (0.7 + 0.6 * u(i, 'l')), 2) AS loss,
    round(20 * odds + 30 * u(i, 'm'), 2) AS margin
"""
ATTRIBUTES = ["age", "income", "bureau", "job", "owns", "debts"]
_TARGETS = ["status", "loss", "margin"]
SCORES = {
    "points": {"target": "status", "algorithm": "scorecard"},
    "credit": {"target": "status", "base_score": 700, "budget": "15%"},
    "weights": {"target": "status", "algorithm": "boost", "max_rules": 12},
    "factors": {"target": "loss", "max_rules": 16},
    "amounts": {"target": "margin", "max_rules": 16},
}
LISTS = {
    "tiers": {"target": "status", "budget": "15%"},
    "means": {"target": "loss", "algorithm": "sq-pruned", "max_rules": 6},
}
KINDS = SCORES | LISTS


def quick_for(quick, every):
    """Parameters of a test, of which all but the `quick` are marked slow."""
    return [pytest.param(own, marks=() if own in quick else pytest.mark.slow) for own in every]


def create_applicants(db):
    """`fresh` are further rows, with blanks and values that training never saw."""
    create_drawn(db, _COLUMNS, 3200, "everyone")
    execute(
        db,
        """CREATE TABLE applicants AS SELECT * EXCLUDE (odds) FROM everyone WHERE id < 3000;
           CREATE TABLE fresh AS SELECT * EXCLUDE (odds) REPLACE (
               if(id % 11 = 0, NULL, age) AS age, if(id % 13 = 0, NULL, bureau) AS bureau,
               CASE id % 17 WHEN 0 THEN NULL WHEN 1 THEN 'pilot' ELSE job END AS job)
           FROM everyone WHERE id >= 3000""",
    )


def learn(db, target, **options):
    ignored = ["id", "region", *(name for name in _TARGETS if name != target)]
    return db.induce("applicants", target=target, ignore=ignored, special=["bureau=-9"], **options)


def printed(run):
    return "\n".join(summary_lines(run.summary_of()))


def nearly(cells):
    return tuple(
        cell if isinstance(cell, str) else pytest.approx(cell, rel=1e-12) for cell in cells
    )


def records(relation):
    return [dict(zip(relation.columns, row, strict=True)) for row in relation.fetchall()]


def rows_of(db, table):
    return records(db.session.connection.sql(f"FROM {table} ORDER BY id"))


def classified(run, table, **options):
    return sorted(records(run.classify(table, force=True, **options)), key=lambda row: row["id"])


def failing(rule, row):
    return {c.attribute.name for c in rule.conditions if not c.holds(row[c.attribute.name])}


def printed_effect(model, rule):
    """The points, the weight for the event, the amount or the factor."""
    votes = {model.classes[label]: Fraction(vote) for label, vote in rule.weights.items()}
    if model.event is None:
        return sum(votes.values())
    if model.has_points:
        return votes.get("bad" if model.base_score is None else "good", 0)
    return votes.get("bad", 0) - votes.get("good", 0)


def reckoned_score(model, row):
    multiplies, score = model.resolution is Resolution.MULTIPLIED_FACTORS, None
    for own in (printed_effect(model, rule) for rule in model.rules if not failing(rule, row)):
        score = own if score is None else score * own if multiplies else score + own
    return float(score)


def reckoned_parts(model, training, rows):
    """For each row, what each attribute adds to its risk beside the average training row."""
    parts = [Counter() for _ in rows]
    for rule in model.rules[:-1]:
        effect = printed_effect(model, rule) * (1 if model.base_score is None else -1)
        effect = log(effect) if model.resolution is Resolution.MULTIPLIED_FACTORS else effect
        share = Fraction(sum(not failing(rule, row) for row in training), len(training))
        for own, row in zip(parts, rows, strict=True):
            failed = failing(rule, row)
            sharers = failed or {each.attribute.name for each in rule.conditions}
            own.update(dict.fromkeys(sharers, effect * ((not failed) - share) / len(sharers)))
    return parts


def reckoned_reasons(model, training, rows):
    if model.resolution is Resolution.FIRST_MATCH:
        return _deciding_attributes(model, training, rows)
    return [
        ",".join(sorted((a for a in ATTRIBUTES if own[a] > 0), key=lambda a: -own[a])[:3])
        for own in reckoned_parts(model, training, rows)
    ]


def _deciding_attributes(model, training, rows):
    def decider(row):
        return next(at for at, rule in enumerate(model.rules) if not failing(rule, row))

    def mean(own):
        values = [row[model.target.name] for row in own]
        return sum(v == "bad" if model.event is not None else v for v in values) / len(values)

    def reasons(at):
        names = dict.fromkeys(each.attribute.name for each in model.rules[at].conditions)
        own = [row for row, by in zip(training, deciders, strict=True) if by == at]
        return ",".join([*names][:3]) if mean(own) > mean(training) else ""

    deciders = [*map(decider, training)]
    by_rule = [*map(reasons, range(len(model.rules)))]
    return [by_rule[decider(row)] for row in rows]
