"""Reads conditions joined by AND, OR and parentheses, and multiplies them out."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from sqlsq.model.conditions import Condition
from sqlsq.model.parsing import AND, OR, ConditionReader, check_size
from sqlsq.model.scanner import Mistake

_DEEPEST_PARENTHESES = 100
# Multiplying parentheses out can make a short text very long.
_MOST_MULTIPLIED_OUT = 200_000

# One side of an OR: the line where it starts, and its conditions.
_Alternative = tuple[int, list[Condition]]


class DisjunctionReader(ConditionReader, ABC):
    @abstractmethod
    def stored_conditions(self) -> list[Condition]:
        """One condition as it is typed, which may be stored as several."""

    def disjunction(self, depth: int = 0) -> list[_Alternative]:
        alternatives = self._conjunction(depth)
        size = _size(alternatives)
        while self.take(OR):
            more = self._conjunction(depth)
            alternatives += more
            size += _size(more)
            _check_multiplied_out(size)
        return alternatives

    def _conjunction(self, depth: int) -> list[_Alternative]:
        """Multiplied out: (a OR b) AND c gives a AND c, and b AND c."""
        alternatives = self._factor(depth)
        while self.take(AND):
            factor = self._factor(depth)
            size = _size(alternatives) * len(factor) + _size(factor) * len(alternatives)
            _check_multiplied_out(size)
            alternatives = [(line, a + b) for line, a in alternatives for _, b in factor]
            check_size(len(alternatives[0][1]))
        return alternatives

    def _factor(self, depth: int) -> list[_Alternative]:
        if not self.take(r"\("):
            conditions = self.stored_conditions()
            return [(self.line, conditions)]
        if depth == _DEEPEST_PARENTHESES:
            raise Mistake(f"parentheses are nested more than {depth} deep, the limit.")
        alternatives = self.disjunction(depth + 1)
        self.expect(r"\)", "a closing parenthesis")
        return alternatives


def _size(alternatives: Sequence[_Alternative]) -> int:
    return sum(len(conditions) for _, conditions in alternatives)


def _check_multiplied_out(conditions: int) -> None:
    if conditions > _MOST_MULTIPLIED_OUT:
        raise Mistake(
            f"multiplied out, this rule has more than {_MOST_MULTIPLIED_OUT:,} conditions, the"
            " limit. Use IN (a, b) for the values of one column."
        )
