import math
import random

import pytest

from sqlsq.learners.additive.gradients import Gradients
from sqlsq.learners.additive.score import Score
from sqlsq.model.conditions import Condition, Operator
from sqlsq.targets.losses import Softmax
from tests.net.tables import CASES
from tests.support import DATA, execute
from tests.tables import create_drawn, recount, stored_counts, training_on


def test_probabilities_are_the_softmax_of_the_stored_votes(db):
    run = db.induce(DATA / "iris.tab", algorithm="boost", max_rules=8)
    assert run.model.rule_count == 8
    assert stored_counts(run) == recount(db, run, "iris")
    votes = execute(db, "SELECT rule, class, weight FROM sq.votes")
    for *_, prediction, probability, fired in run.classify("iris").fetchall():
        odds = {
            name: math.exp(sum(w for rule, label, w in votes if rule in fired and label == name))
            for name in ("setosa", "versicolor", "virginica")
        }
        assert odds[prediction] == pytest.approx(max(odds.values()))
        assert probability == pytest.approx(odds[prediction] / sum(odds.values()))


def test_probabilities_are_calibrated_after_a_search_on_a_sample(db):
    execute(
        db,
        """CREATE TABLE t AS SELECT i % 2 AS a, i % 3 AS b, i % 9973 AS other,
           md5_number_lower(i::VARCHAR) % 1000 < 1000 / (1 + exp(3 - 2 * a - b)) AS y
           FROM range(60000) r(i)""",
    )
    run = db.induce("t", algorithm="boost", sample=8000)
    run.classify("t", probabilities=True, into="scored")
    shares = execute(db, "SELECT a, b, avg(probability_true) FROM scored GROUP BY ALL")
    assert len(shares) == 6
    for a, b, share in shares:
        assert share == pytest.approx(1 / (1 + math.exp(3 - 2 * a - b)), abs=0.03)


def test_the_sums_for_two_rules_are_those_of_their_shared_rows(db):
    """With more rules than a word has bits, and numbers that are used again."""
    draw = random.Random(3)
    rows = [(*(draw.randrange(8) for _ in "abc"), draw.choice("pqn")) for _ in range(300)]
    training = training_on(db, "a INT, b INT, c INT, y VARCHAR", rows, 32)
    loss, sides = (
        Gradients(training, Softmax(training, range(3))),
        (Operator.AT_MOST, Operator.ABOVE),
    )
    scores = [Score(label, {}) for label in range(3)]
    conditions = [Condition(a, o, n) for a in training.attributes for o in sides for n in range(7)]
    for _ in range(2):
        for score in scores:
            kept = {body: w for at, (body, w) in enumerate(score.weights.items()) if at % 3}
            new = {tuple(draw.sample(conditions, 2)): draw.randrange(-8, 9) / 64 for _ in range(45)}
            loss.firing.enrol({score.label: score.take({(): 0.25} | new | kept)})

    def fires(body, row):
        return all(each.holds(row[each.attribute.position]) for each in body)

    def odds(score, row):
        return math.exp(sum(weight for body, weight in score.weights.items() if fires(body, row)))

    loss.rescore(scores)
    score, value = scores[1], training.classes[1]
    assert max(score.numbers.values()) > 62
    risks = [odds(score, row) / sum(odds(each, row) for each in scores) for row in rows]
    errors = [(row[-1] == value) - risk for row, risk in zip(rows, risks, strict=True)]
    bends = [max(p * (1 - p), abs(error) / 5) for p, error in zip(risks, errors, strict=True)]
    covered = [{at for at, row in enumerate(rows) if fires(body, row)} for body in score.weights]
    found = loss.products(scores)[1]
    for own, gradient, shared in zip(covered, found.gradients, found.curvatures, strict=True):
        assert gradient == pytest.approx(sum(errors[at] for at in own), abs=1e-3)
        expected = [sum(bends[at] for at in own & other) for other in covered]
        assert shared == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(("algorithm", "seed"), [("scorecard", 0), ("boost", 0), ("boost", 7)])
def test_rules_that_fit_every_row_stay(db, algorithm, seed):
    case = CASES["few-rows"]
    create_drawn(db, ", ".join(case.columns), case.rows)
    run = db.induce("t", algorithm=algorithm, holdout="1/3", seed=seed)
    assert run.evaluations[0].accuracy > 0.98
