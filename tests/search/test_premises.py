"""The counting query against counts taken row by row."""

from unittest.mock import patch

from hypothesis import given
from hypothesis.strategies import booleans, sampled_from

import sqlsq
from sqlsq.model.conditions import Operator
from sqlsq.search.nodes import Node
from sqlsq.search.premises import Heuristic, score_premises
from sqlsq.training.codebook import Codebook
from tests.tables import MIXED_COLUMNS, create, mixed_rows

SCORING = Heuristic(
    {"p": "if(y = 0, w, 0)", "n": "if(y = 0, 0, w)"},
    score="p - n",
    negation=True,
    set_order="n_here - p_here",
    centred=True,
)


@given(mixed_rows, booleans(), sampled_from([10**9, -(10**9)]))
def test_every_premise_of_every_node_has_its_true_counts(rows, is_small, start):
    with (
        sqlsq.connect(threads=1) as db,
        patch.object(Codebook, "is_small", is_small),
        patch("sqlsq.search.premises._START_OF_A_WINDOW", start),
    ):
        objects = db.objects(create(db, MIXED_COLUMNS, rows), use=["colour", "size"])
        training, table = objects.training, list(objects)
        first = list(score_premises(training, [Node()], SCORING))
        second = list(score_premises(training, [Node(c.conditions) for c in first[:3]], SCORING))
    assert bool(first) == bool(training.attributes)
    for found in (first, second):
        assert [c.score for c in found] == sorted((c.score for c in found), reverse=True)
        for candidate in found:
            labels = [
                row["y"]
                for row in table
                if all(c.holds(row[c.attribute.name]) for c in candidate.conditions)
            ]
            p = labels.count(training.classes[0])
            assert candidate.counts == {"p": p, "n": len(labels) - p}


def test_the_best_set_of_values_is_offered(db):
    rows = [(c, "p") for c in "aceace"] + [(c, "n") for c in "bdf"]
    training = db.objects(create(db, "c VARCHAR, y VARCHAR", rows)).training
    [best] = score_premises(training, [Node()], SCORING, limit=1)
    assert (best.premise.operator, best.premise.value) == (Operator.IN, ("a", "c", "e"))


def test_each_race_has_its_own_best_premises(db):
    rows = [(a, b, "pn"[a * b % 3 == 1]) for a in range(5) for b in range(4)]
    training = db.objects(create(db, "a INT, b INT, y VARCHAR", rows)).training
    nodes = [Node(c.conditions) for c in score_premises(training, [Node()], SCORING, limit=3)]
    together = list(score_premises(training, nodes, SCORING, limit=2, races=[7, 0, 7]))
    for race in ([nodes[0], nodes[2]], [nodes[1]]):
        alone = list(score_premises(training, race, SCORING, limit=2))
        assert alone and [each for each in together if each.node in race] == alone
