"""Which rules fire on each row, kept as bits in a copy of the work table.

A rule's number is its bit among the words of its label. So its conditions are tested only once.
"""

from collections.abc import Collection, Mapping, Sequence

from sqlsq.db.plans import Parameters
from sqlsq.db.statements import statement
from sqlsq.learners.additive.score import WEIGHT_GRAIN, Score
from sqlsq.model.conditions import Conditions
from sqlsq.search.words import BITS_OF_A_WORD, word
from sqlsq.training.workspace import Training

# The weights of this many neighbouring rules are looked up at once, as their sum.
_RULES_A_LOOKUP = 6
# A new table ends every kept plan.
_WORDS_AT_A_TIME = 4


class Firing:
    def __init__(self, training: Training, labels: Sequence[int], columns: Sequence[str]) -> None:
        """The `table` gets those further columns too."""
        self._training, self._labels, self._words = training, labels, 1
        self.table = training.table
        self._add_words(0, columns)

    def _add_words(self, first: int, columns: Sequence[str] = ()) -> None:
        places = range(first, first + _WORDS_AT_A_TIME)
        words = (f"0::BIGINT AS {_name(label, at)}" for label in self._labels for at in places)
        wider = f"SELECT *, {', '.join([*columns, *words])} FROM {self.table}"
        self.table = str(self._training.scratch.create("scored", wider, "start the scores"))

    def enrol(self, rules: Mapping[int, Mapping[int, Conditions]]) -> None:
        """Takes new rules by label and number. They may have the numbers of dropped ones."""
        while any(at >= self._words * BITS_OF_A_WORD for own in rules.values() for at in own):
            if self._words % _WORDS_AT_A_TIME == 0:
                self._add_words(self._words)
            self._words += 1
        settings, parameters = [], Parameters()
        for label in self._labels:
            for at in range(self._words):
                new, name = rules.get(label, {}), _name(label, at)
                holding = word(
                    self._training, [new.get(number, ()) for number in _numbers(at)], parameters
                )
                kept, set_ = (parameters.number(n) for n in (~_bits(new, at), _bits(new, at)))
                settings.append(f"{name} = ({name} & {kept}) | ({holding} & {set_})")
        update = f"UPDATE {self.table} SET {', '.join(settings)}"
        self._training.counts(update, "find the rules' rows", parameters)

    def sum_of(self, score: Score, parameters: Parameters) -> str:
        """SQL for the weights of the rules that fire on a row."""
        grains = {
            at: round(score.weights[body] / WEIGHT_GRAIN) for body, at in score.numbers.items()
        }
        sums = [
            self._sum_in(_name(score.label, at), grains, at, parameters)
            for at in range(self._words)
        ]
        return f"(({' + '.join(sums)}) * {WEIGHT_GRAIN:.17e})"

    def _sum_in(self, name: str, grains: Mapping[int, int], at: int, parameters: Parameters) -> str:
        lookups, sums, numbers = [], list[int](), _numbers(at)
        for first in range(0, BITS_OF_A_WORD, _RULES_A_LOOKUP):
            own = [grains.get(number, 0) for number in numbers[first : first + _RULES_A_LOOKUP]]
            if any(own):
                lookups.append((first, len(sums) + 1))
                sums += _subset_sums(own)
        return statement(
            "additive/weights",
            word=name,
            lookups=parameters.numbers(lookups, "STRUCT(first BIGINT, start BIGINT)"),
            sums=parameters.numbers(sums, is_long=True),
            bits=2**_RULES_A_LOOKUP - 1,
        )

    def with_words(
        self, rows: Training, scores: Sequence[Score], parameters: Parameters
    ) -> tuple[Training, list[str]]:
        """SQL for the words of a row and a `node`, a score's index. Dropped rules are left out."""
        lists, words = [], []
        for at in range(self._words):
            kept = parameters.numbers(_bits(score.numbers.values(), at) for score in scores)
            lists.append(f"[{', '.join(_name(score.label, at) for score in scores)}] AS words{at}")
            words.append(f"words{at}[node + 1] & {kept}[node + 1]")
        return rows.with_columns(lambda _: [", ".join(lists)]), words


def _name(label: int, at: int) -> str:
    return f"fired{label}_{at}"


def _numbers(at: int) -> range:
    """Of the rules in one word."""
    return range(at * BITS_OF_A_WORD, (at + 1) * BITS_OF_A_WORD)


def _bits(numbers: Collection[int], at: int) -> int:
    own = _numbers(at)
    return sum(1 << own.index(number) for number in numbers if number in own)


def _subset_sums(weights: Sequence[int]) -> list[int]:
    """By the subset's bits.

    >>> _subset_sums([1, 10])
    [0, 1, 10, 11]
    """
    sums = [0]
    for weight in weights:
        sums += [so_far + weight for so_far in sums]
    return sums
