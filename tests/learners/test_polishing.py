"""The ledger, `revise` and `settle`, each against trying every change by hand."""

import math
import random
from dataclasses import replace
from functools import partial

import pytest

from sqlsq.learners.lists.ledger import WHOLE_RULE, Objective, ledger_of
from sqlsq.learners.lists.pruning import prune
from sqlsq.learners.lists.revising import revise
from sqlsq.learners.lists.settling import settle
from sqlsq.model.parsing import conditions_of, read_conjunction
from sqlsq.model.rules import AllOf, Rule, all_of
from sqlsq.model.text import body_text
from sqlsq.search.constraints import Constraints
from sqlsq.search.cuts import SLACK
from sqlsq.search.prices import Bits, Price
from sqlsq.targets.losses import Errors, LogLoss
from tests.tables import create_drawn, training_on


@pytest.fixture
def training_of(db):
    return partial(training_on, db)


def typed(training, *texts):
    """A list whose rules conclude the rarer class."""
    attributes = {attribute.name: attribute for attribute in training.attributes}

    def body(text):
        parts = read_conjunction(text, lambda name: name in attributes)
        return all_of(
            c for p in parts for c in conditions_of(attributes[p.column], p.operator, p.texts)
        )

    return [*(Rule(body(text), 1) for text in texts), Rule(AllOf(), 0)]


def by_errors(training):
    loss, bits = Errors(len(training.classes)), Bits(training, among=1)
    return Objective(loss, Price(1), bits, Constraints.of(training))


def revised(training, *texts):
    ledger = revise(training, ledger_of(training, by_errors(training), typed(training, *texts)))
    return [body_text(rule.body) for rule in ledger.rules[:-1]]


GRID = [(a, b, c) for a in range(6) for b in range(6) for c in range(6)]


def grid(training_of, is_event):
    rows = [(*cells, "yes" if is_event(*cells) else "no") for cells in GRID]
    return training_of("a INT, b INT, c INT, y VARCHAR", rows, 32)


@pytest.mark.slow
def test_a_long_lists_ledger_says_what_each_drop_would_cost(training_of):
    draw = random.Random(1)
    rows = [(*cells, draw.choice("pqn")) for cells in GRID for _ in range(2)]
    training = training_of("a INT, b INT, c INT, y VARCHAR", rows, 32)

    def any_body():
        tested = draw.sample("abc", draw.choice([2, 3, 3]))
        return " AND ".join(f"{n} {draw.choice(['<= 0', '<= 1', '> 3', '> 4'])}" for n in tested)

    listed = typed(training, *(any_body() for _ in range(70)))
    rules = [replace(rule, label=draw.randrange(3)) for rule in listed]

    def errors(rules):
        def label_of(row):
            fired = (
                r
                for r in rules
                if all(c.holds(row[c.attribute.position]) for c in r.body.conditions)
            )
            return training.classes[next(fired).label]

        return sum(label_of(row) != row[-1] for row in rows)

    ledger = ledger_of(training, by_errors(training), rules)
    assert ledger.loss == errors(rules)
    for at, rule in enumerate(rules[:-1]):
        before, after, conditions = rules[:at], rules[at + 1 :], rule.body.conditions
        assert ledger.worth[at, WHOLE_RULE] == errors(before + after) - ledger.loss
        shorter = replace(rule, body=AllOf(conditions[:-1]))
        assert (
            ledger.worth[at, len(conditions) - 1]
            == errors([*before, shorter, *after]) - ledger.loss
        )


def test_revising_adds_a_missing_condition(training_of):
    training = grid(training_of, lambda a, b, c: a > 2 and b <= 3)
    assert revised(training, "a > 2") == ["a > 2 AND b <= 3"]


def test_revising_swaps_a_wrong_condition(training_of):
    training = grid(training_of, lambda a, b, c: a > 2 and b <= 3)
    assert revised(training, "a > 2 AND c <= 3") == ["a > 2 AND b <= 3"]


def test_revising_ignores_the_rows_that_another_rule_gets_right(training_of):
    training = grid(training_of, lambda a, b, c: a > 4 or (b > 3 and c > 3))
    right = ["a > 4", "b > 3 AND c > 3"]
    assert revised(training, *right) == right


def test_two_rules_do_not_both_give_up_the_rows_that_they_share(training_of):
    """Either could shed its ten mistakes by `c > 0`, and leave the shared rows to the other."""
    shared, others = [(1, 1, 0, "yes")] * 50, [(0, 0, c, "no") for c in (0, 1)] * 100
    own = [(a, 1 - a, c, "yes" if c else "no") for a in (0, 1) for c in (0, 1, 1)] * 10
    training = training_of("a INT, b INT, c INT, y VARCHAR", shared + own + others, 32)
    ledger = ledger_of(training, by_errors(training), typed(training, "a > 0", "b > 0"))
    assert revise(training, ledger).loss <= ledger.loss == 20


def test_two_tiers_are_not_both_dropped_into_an_empty_default(training_of):
    training = grid(training_of, lambda a, b, c: a > 3)
    objective = replace(by_errors(training), loss=LogLoss(training, 1))
    assert len(prune(training, objective, typed(training, "a > 3", "a <= 3")).rules) == 2


def test_what_a_tier_saves_is_judged_by_the_risks_as_they_are(training_of):
    training = grid(training_of, lambda a, b, c: a + b + c > 9)
    objective = replace(by_errors(training), loss=LogLoss(training, 1))
    ledger = ledger_of(training, objective, typed(training, "a > 3", "b > 3"))
    first, second, rest = (rule.mean for rule in ledger.rules)

    def loss(risk_of):
        risks = ((risk_of(a, b), a + b + c > 9) for a, b, c in GRID)
        return -sum(math.log(risk if is_event else 1 - risk) for risk, is_event in risks)

    without = loss(lambda a, b: second if b > 3 else rest)
    whole = loss(lambda a, b: first if a > 3 else second if b > 3 else rest)
    assert ledger.saved[0] == pytest.approx(without - whole)


def test_a_small_table_gets_its_sharp_threshold_and_no_rule_to_patch_it(db):
    create_drawn(db, "u(i, 'a') AS a, u(i, 'b') AS b, 10 * (a > 0.63)::INT + b / 10 AS y", 1000)
    [rule, _] = db.induce("t", algorithm="sq-pruned", ignore="b").model.rules
    assert rule.conditions[0].value == pytest.approx(0.63, abs=0.002)


@pytest.mark.parametrize("side", ["<=", ">"])
def test_settling_finds_the_best_threshold_between_two_bins(training_of, monkeypatch, side):
    draw, edge = random.Random(0), 1234 if side == "<=" else 2789
    is_event = [(x <= edge) == (side == "<=") for x in range(4000)]
    labels = [event != (draw.random() < 0.1) for event in is_event]
    training = training_of(
        "same INT, x INT, y BOOLEAN", [(0, *row) for row in enumerate(labels)], 16
    )
    [x] = training.attributes
    cuts = [
        training.codebook.threshold_above(x, level.code)
        for level in training.codebook.levels(x)[:-1]
    ]
    start = min(cuts, key=lambda cut: abs(cut - edge))

    def errors(cut):
        return sum(
            ((value <= cut) == (side == "<=")) != label for value, label in enumerate(labels)
        )

    def settled():
        [rule, _] = settle(training, Errors(2), typed(training, f"x {side} {start}"))
        return errors(rule.conditions[0].value)

    fewest = min(map(errors, range(start - 150, start + 150)))
    # The slack is a share of what chance gives in the 500 rows of two bins.
    assert settled() <= fewest + SLACK * 500**0.5 < errors(start)
    monkeypatch.setattr("sqlsq.search.cuts.SLACK", 0)
    assert settled() == fewest


def test_a_rule_is_not_dropped_while_a_later_one_widens_into_its_rows(training_of):
    training = grid(training_of, lambda a, b, c: 1 < a <= 3)
    shield, *rest = typed(training, "a <= 1", "a > 1 AND a <= 3")
    assert prune(training, by_errors(training), [replace(shield, label=0), *rest]).loss == 0
