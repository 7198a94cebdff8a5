"""Each row's prediction under the rules so far, and the sums of its gradient and curvature."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sqlsq.db.plans import Parameters
from sqlsq.db.statements import double, listed, names_in, statement
from sqlsq.learners.additive.firing import Firing
from sqlsq.learners.additive.score import Score
from sqlsq.model.attributes import Attribute
from sqlsq.search.nodes import Node, members
from sqlsq.search.premises import Heuristic, cell_sums
from sqlsq.search.quadratic import Numbers
from sqlsq.search.words import BITS_OF_A_WORD
from sqlsq.targets.losses import Loss
from sqlsq.training.codebook import slot_of
from sqlsq.training.workspace import Training

# A row whose gradient for a class is below this share of its weight has nothing to teach about it.
_LEAST_ERROR = 0.002
_PATTERNS_AT_ONCE = 4096


class Sums(NamedTuple):
    """Over the rows of each of a score's rules.

    A gradient is positive where the score should rise, and its variance is what chance gives it.
    """

    gradients: Numbers
    curvatures: Numbers  # a matrix: those of the rows that each two share
    variances: Numbers


class Gradients:
    """Its SQL is for a row and a `label`, over `rows`."""

    def __init__(self, training: Training, loss: Loss) -> None:
        self._training, self._loss, self._labels = training, loss, loss.labels
        self._columns = [f"scored{label}" for label in loss.labels]
        self.firing = Firing(training, loss.labels, [f"0e0 AS {name}" for name in self._columns])
        self._layers, prediction = loss.prediction(self._columns)
        error, exact = f"({loss.actual} - {prediction})", loss.exact
        unit = (
            f"{listed(loss.units, 'DOUBLE')}[y + 1]"
            if len({*loss.units}) > 1
            else double(loss.units[0])
        )
        self.measures = {
            "g": exact(f"{loss.weight} * {error}", 1),
            "h": exact(f"{loss.weight} * {loss.curvature(prediction)}", 0),
            "s": exact(f"{loss.weight} * {error} * {error} * {loss.observation or unit}", 2),
        }
        # The rows that a search for a label needs.
        self.teaching = f"abs{error} > {_LEAST_ERROR}e0" if len(loss.labels) > 1 else "true"

    @property
    def rows(self) -> Training:
        """The work table for a search."""
        return replace(self._training, table=self.firing.table).with_columns(lambda _: self._layers)

    def rescore(self, scores: Sequence[Score]) -> None:
        """Predicts each row from the rules' weights."""
        parameters = Parameters()
        sums = (self._loss.linked(self.firing.sum_of(score, parameters)) for score in scores)
        settings = ", ".join(map("{} = {}".format, self._columns, sums))
        self._training.counts(
            f"UPDATE {self.firing.table} SET {settings}", "score the rows", parameters
        )

    def histograms(self, scores: Sequence[Score]) -> list[dict[Attribute, Numbers]]:
        """By score and attribute: gradients, curvatures, variances and amounts by code."""
        rows, codebook, parameters = self.rows, self._training.codebook, Parameters("node")
        heuristic = Heuristic(self.measures | {"size": "amount"}, "", own=self.teaching)
        cells = cell_sums(rows, self._nodes(scores), heuristic, parameters)
        place = f"(node * {codebook.slots} + slot) * {codebook.stride} + code"
        lists = ", ".join(f"list({name}_here)" for name in heuristic.measures)
        [(places, *sums)] = rows.counts(
            f"SELECT list({place}), {lists} FROM ({cells})", "add up the cells", parameters
        )
        found = np.zeros((len(sums), len(scores), codebook.slots, codebook.stride))
        found.reshape(len(sums), -1)[:, places or []] = [each or [] for each in sums]
        return [
            {a: found[:, at, slot_of(a), : codebook.codes(a)] for a in rows.attributes}
            for at in range(len(scores))
        ]

    def products(self, scores: Sequence[Score]) -> list[Sums]:
        """For each score, in the order of its weights."""
        parameters = Parameters()
        rows, words = self.firing.with_words(self.rows, scores, parameters)
        names, used = (
            [f"word{at}" for at in range(len(words))],
            names_in("label", *self.measures.values(), *words),
        )
        query = statement(
            "additive/products",
            members=members(rows, self._nodes(scores), used, parameters),
            words=", ".join(map("{} AS {}".format, words, names)),
            names=", ".join(names),
            lists=", ".join(f"list({name})" for name in names),
            **dict(zip(("gradient", "curvature", "variance"), self.measures.values(), strict=True)),
        )
        rows_of_labels = self._training.counts(query, "fit the rules together", parameters)
        found = {label: lists for label, *lists in rows_of_labels}
        return [_sums_of(score, *found[score.label]) for score in scores]

    @staticmethod
    def _nodes(scores: Sequence[Score]) -> list[Node]:
        return [Node((), {"label": score.label}) for score in scores]


def _sums_of(
    score: Score, g: list[float], h: list[float], s: list[float], *words: list[int]
) -> Sums:
    """From the sums of the patterns of fired rules. They add up exactly in any order."""
    word, bit = np.divmod([score.numbers[body] for body in score.weights], BITS_OF_A_WORD)
    octets = np.array(words, dtype="<i8").T.copy().view(np.uint8)
    sums, total = np.array([g, s, h]), np.zeros((2 + len(word), len(word)))
    for start in range(0, len(octets), _PATTERNS_AT_ONCE):
        some = slice(start, start + _PATTERNS_AT_ONCE)
        fired = np.unpackbits(octets[some], axis=1, bitorder="little")[:, word * 64 + bit]
        fired = fired.astype(float)
        total[:2] += sums[:2, some] @ fired
        total[2:] += (fired.T * sums[2, some]) @ fired
    return Sums(total[0], total[2:], total[1])
