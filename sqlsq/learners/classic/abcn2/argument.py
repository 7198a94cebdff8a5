"""An argument and its reasons, checked against the row that it is about."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from decimal import Decimal

from sqlsq.columns.choosing import with_derived
from sqlsq.core.errors import SqlsqError
from sqlsq.learners.classic.abcn2.syntax import HIGH, IS_MISSING, IS_NOT_MISSING, LOW, Claim, Clause
from sqlsq.learners.classic.single_rows import Cells
from sqlsq.model.attributes import NUMBERS, Attribute, Family, Value, spell
from sqlsq.model.conditions import Condition, Operator
from sqlsq.model.parsing import Written, conditions_of, value_of
from sqlsq.model.scanner import Mistake
from sqlsq.model.text import attribute_text, name_text, value_text
from sqlsq.model.thresholds import single_precision
from sqlsq.rows.population import Population

MISSING, KNOWN = "IS NULL", "IS NOT NULL"
_DIRECTIONS = {"<": LOW, "<=": LOW, LOW: LOW, ">": HIGH, ">=": HIGH, HIGH: HIGH}
_OWN_WORDS = ("because", "despite")
_LONGEST_NAMED = 200


@dataclass(frozen=True)
class Reason:
    attribute: Attribute
    operator: str
    values: tuple[Value, ...] = ()

    @property
    def direction(self) -> str | None:
        return _DIRECTIONS.get(self.operator)

    @property
    def text(self) -> str:
        name = attribute_text(self.attribute)
        if name_text(self.attribute.name) == name:
            name = _quoted_unless_plain(self.attribute.name, name_text, '"')
        values = ", ".join(map(_value_text, self.values))
        operand = f"({values})" if self.operator.endswith("IN") else values
        return f"{name} {self.operator} {operand}" if operand else f"{name} {self.operator}"

    def conditions(self, attribute: Attribute) -> list[Condition]:
        """On the column as a run has it. A direction says only that the value is known."""
        if self.operator in (HIGH, LOW):
            return [Condition(attribute, Operator.KNOWN)]
        return conditions_of(attribute, self.operator, [*map(spell, self.values)])

    def holds(self, cell: Value) -> bool:
        return all(is_met(condition, cell) for condition in self.conditions(self.attribute))

    def may_say(self, other: "Reason") -> bool:
        """Whether a rule with this reason would, at some threshold, hold the other one too."""
        if self.attribute.name != other.attribute.name:
            return False
        if other.operator == KNOWN:
            return self.operator != MISSING
        if self.operator in ("=", "IN"):
            return bool(other.values) and all(map(other.holds, self.values))
        if self.direction is None or self.direction != other.direction:
            return self == other
        if not self.values or not other.values or self.values == other.values:
            return True
        return other.holds(self.values[0])


@dataclass(frozen=True)
class Argument:
    """The row whose `key` is `key_value` has the class `label` because of, or despite, reasons."""

    key: Attribute
    key_value: Value
    label: Value
    is_positive: bool
    reasons: tuple[Reason, ...]

    @property
    def kind(self) -> str:
        return "because" if self.is_positive else "despite"

    @property
    def text(self) -> str:
        """It reads back as the same argument."""
        reasons = " and ".join(reason.text for reason in self.reasons)
        return f"{key_text(self.key_value)}: {_value_text(self.label)} {self.kind} {reasons}"

    @property
    def name(self) -> str:
        """Beside a rule, where a bare number would pass for the argument's own."""
        return f"on {self.key.name} {self.text}" if self.key.family in NUMBERS else self.text


def is_met(condition: Condition, cell: Value) -> bool:
    """As the database judges it, which compares a FLOAT in single precision."""
    if condition.attribute.family is not Family.FLOAT or cell is None or not condition.values:
        return condition.holds(cell)
    values = tuple(map(single_precision, condition.values))
    rounded = replace(condition, value=values if condition.operator is Operator.IN else values[0])
    return rounded.holds(single_precision(cell))


def key_text(value: Value) -> str:
    text = spell(value)
    is_plain = text and text == text.strip() and not set(text) & set(":'\"")
    return text if is_plain else _value_text(text)


def _value_text(value: Value) -> str:
    if isinstance(value, int | float | Decimal):
        return value_text(value)
    return _quoted_unless_plain(spell(value), value_text, "'")


def _quoted_unless_plain(text: str, in_a_rule: Callable[[str], str], quote: str) -> str:
    if in_a_rule(text) == text and text.lower() not in _OWN_WORDS:
        return text
    return quote + text.replace(quote, 2 * quote) + quote


@contextmanager
def refused_by_name(text: str) -> Iterator[None]:
    try:
        yield
    except SqlsqError as error:
        short = " ".join(text[:_LONGEST_NAMED].split()) + ("…" if text[_LONGEST_NAMED:] else "")
        cause = " ".join(str(error).splitlines())
        cause = cause[0].upper() + cause[1:] if isinstance(error, Mistake) else cause
        raise SqlsqError(f'Bad argument "{short}". {cause}') from None


def argument_of(population: Population, key: Attribute, row: Cells, clause: Clause) -> Argument:
    """Refuses a reason that is not true of the row."""
    reasons, target, scope = [], population.columns.target, population.scope
    for written in clause.reasons:
        attribute = scope.attribute(written.column)
        if attribute.name not in row:
            raise SqlsqError(f"{attribute.name} cannot be a reason in a column of arguments.")
        if attribute.name == target.name:
            raise SqlsqError(f"The class {target.name} cannot be a reason for itself.")
        cell = row[attribute.name]
        reason = _reason(attribute, written, cell)
        if not reason.holds(cell):
            actual = "missing" if cell is None else value_text(cell)
            raise SqlsqError(f"{reason.text} is false there: {attribute.name} is {actual}.")
        reasons.append(reason)
    reasons.sort(key=lambda reason: (reason.attribute.position, reason.text))
    distinct = tuple(dict.fromkeys(reasons))
    return Argument(key, row[key.name], row[target.name], clause.is_positive, distinct)


def _reason(attribute: Attribute, written: Written, cell: Value) -> Reason:
    symbol, texts = written.operator, written.texts
    if symbol is None:
        return Reason(attribute, MISSING) if cell is None else Reason(attribute, "=", (cell,))
    if symbol in (IS_MISSING, IS_NOT_MISSING) and cell != texts[0]:
        return Reason(attribute, MISSING if symbol == IS_MISSING else KNOWN)
    if symbol in (HIGH, LOW) and attribute.ordered:
        return Reason(attribute, symbol)
    if symbol in (HIGH, LOW, IS_MISSING, IS_NOT_MISSING):
        # The word is one of the column's values.
        symbol = "<>" if symbol == IS_NOT_MISSING else "="
    if symbol in _DIRECTIONS and not attribute.ordered:
        raise SqlsqError(f"{attribute.name} has no order, so it takes = or <>, not {symbol}.")
    if symbol in _DIRECTIONS and not texts:
        return Reason(attribute, _DIRECTIONS[symbol])
    return Reason(attribute, symbol, tuple(value_of(attribute, text) for text in texts))


def with_reasons(population: Population, claims: Iterable[Claim]) -> Population:
    """With the derived attributes that the claims name."""
    scope = population.scope
    for written in (w for claim in claims for clause in claim.clauses for w in clause.reasons):
        with suppress(Mistake):
            scope.attribute(written.column)
    return replace(
        population, columns=with_derived(population.columns, population.table, scope.derived)
    )


def check_agreement(arguments: Iterable[Argument]) -> None:
    """Takes the arguments of one row. No rule could follow a positive that holds a negative."""
    every = list(arguments)
    for positive in (each for each in every if each.is_positive):
        for negative in (each for each in every if not each.is_positive):
            if all(
                any(r.may_say(against) for r in positive.reasons) for against in negative.reasons
            ):
                raise SqlsqError(f'"{positive.text}" contains "{negative.text}".')
