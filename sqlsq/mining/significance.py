"""Allows for the search: a p-value is multiplied by the rules that could have come up.

Every rule that the frequent items can form counts, and not only the frequent rules, as those were
picked for their high counts. Rules of two items get half of the accepted chance of a false alarm,
those of three a quarter, and so on. So a search for long rules hardly costs the short ones.
"""

import math
from collections.abc import Sequence

USUAL_LEVEL = 0.05
_MOST_TESTS = 10**300


def itemset_tests(items: int, consequents: int, length: int) -> int:
    """For a rule of `length` items in all. X -> Y and Y -> X are one test."""
    rules = math.comb(items, length) * (2 ** (length - 1) - 1)
    if consequents:
        rules = min(rules, consequents * math.comb(max(items - 1, 0), length - 1))
    return _with_share(rules, length)


def chain_tests(items: int, consequents: int, length: int) -> int:
    return _with_share(items ** (length - 1) * (consequents or items), length)


def _with_share(rules: int, length: int) -> int:
    return min(max(rules, 1) << (length - 1), _MOST_TESTS)


def tests_of_rule(tests: Sequence[int]) -> str:
    """SQL for a rule's factor, given those of two items, three items and so on."""
    factors = ", ".join(f"{float(factor)!r}::DOUBLE" for factor in tests)
    return f"([{factors}]::DOUBLE[])[len(antecedent) + len(consequent) - 1]"
