"""Tests many conjunctions at once: a word has a bit for each of them that holds for a row.

An attribute's code looks up the bits that it leaves standing. So the conjunctions are parameters
of the statement, its text stays the same, and one plan serves a whole search.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate
from operator import xor

from sqlsq.db.plans import Parameters
from sqlsq.model.conditions import Condition
from sqlsq.training.workspace import Training

BITS_OF_A_WORD = 62
# Text is SQL over the work table.
Conjunction = Iterable[Condition | str]


def words(
    training: Training, conjunctions: Sequence[Conjunction], parameters: Parameters
) -> list[str]:
    """SQL for as many words as it takes. The first conjunction is the lowest bit of the first."""
    return [
        word(training, conjunctions[first : first + BITS_OF_A_WORD], parameters)
        for first in range(0, len(conjunctions), BITS_OF_A_WORD)
    ]


def word(training: Training, conjunctions: Sequence[Conjunction], parameters: Parameters) -> str:
    # By attribute, and then by conjunction, the codes that fail.
    failing: dict[tuple[int, int, int], dict[int, int]] = defaultdict(lambda: defaultdict(int))
    # What the codes cannot tell is tested as it is written, for the conjunctions of these bits.
    written: dict[str, int] = defaultdict(int)
    for at, conjunction in enumerate(conjunctions):
        for test in conjunction:
            if isinstance(test, str):
                written[test] |= 1 << at
            elif coded := training.coded(test):
                failing[coded.place, coded.first_cell, coded.codes][at] |= coded.failing
            else:
                written[training.test(test)] |= 1 << at
    every, lookups, standing = (1 << len(conjunctions)) - 1, [], list[int]()
    for (place, first_cell, codes), by_conjunction in failing.items():
        lookups.append((place, len(standing) + 1 - first_cell))
        standing += _standing(by_conjunction, every, codes)
    places = parameters.numbers(lookups, "STRUCT(place BIGINT, start BIGINT)")
    bits = f"{parameters.numbers(standing, is_long=True)}[lookup.start + cells[lookup.place]]"
    every_lookup = f"list_bit_and(list_transform({places}, lambda lookup: {bits}))"
    looked_up = f"coalesce({every_lookup}, {parameters.number(every)})"
    tested = (
        f" & if({test}, -1, {parameters.number(~bits)})" for test, bits in sorted(written.items())
    )
    return f"({looked_up}{''.join(tested)})"


def _standing(failing: dict[int, int], every: int, codes: int) -> list[int]:
    """For each code, the conjunctions that it does not fail. They change at only a few codes."""
    changes = [every] + [0] * codes
    for at, bits in failing.items():
        edges = bits ^ bits << 1
        while edges:
            code = edges.bit_length() - 1
            changes[code] ^= 1 << at
            edges ^= 1 << code
    return [*accumulate(changes[:codes], xor)]
