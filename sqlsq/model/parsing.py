"""The one parser of conditions, for rule files, arguments and formulas.

Its grammar holds conditions and nothing else, so no text that it reads is ever run as SQL.

>>> [written] = read_conjunction("age >= 50", lambda name: True)
>>> [condition] = conditions_of(Attribute("age", "INTEGER"), written.operator, written.texts)
>>> condition.operator.value, condition.value
('>', 49)
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import time
from decimal import ROUND_CEILING, Decimal

from sqlsq.core.moments import DAY, MICROSECOND, moment_at, ticks_of
from sqlsq.model.attributes import (
    FLOATS,
    NUMBERS,
    ORDERED,
    TEXTS,
    WIDE,
    Attribute,
    Family,
    Value,
    moment_kind,
)
from sqlsq.model.conditions import Condition, Operator, one_of
from sqlsq.model.derivations import folded_case
from sqlsq.model.scanner import Mistake, Scanner, excerpt, keyword
from sqlsq.model.text import PLAIN_NAME, value_text
from sqlsq.model.thresholds import float_below, single_precision

SIGN = r"<=|>=|<>|!=|==|=(?!>)|[<>≤≥≠]"
AND = keyword("and") + "|&&?|∧"
OR = keyword("or") + r"|\|\||∨"
OPERATOR = rf"{SIGN}|(?<!\w)" + keyword("is|in|not in|between|contains|not contains")
OPERATORS = (
    *("=", "<>", "<=", ">", "<", ">=", "IN", "NOT IN"),
    *("CONTAINS", "NOT CONTAINS", "IS NULL", "IS NOT NULL"),
)
_QUOTED = r"""E?(?:"(?:[^"\n]|"")*+"|'(?:[^'\n]|'')*+')"""
NAME = rf"(?:{_QUOTED}|(?>{PLAIN_NAME.pattern})|\w++)"
# As in hour(placed) or products.brand.
DERIVED = rf"""\w++ ?\((?:{_QUOTED}|[^()\n'"]){{1,400}}+\)|{NAME}\.{NAME}"""
MOST_PARTS = 5000  # the conditions or terms of one rule
MOST_VALUES = 10_000  # in one list
_MOST_DIGITS = 38
_KINDS = dict.fromkeys(NUMBERS, "a number") | {
    Family.BOOLEAN: "true or false",
    Family.DATE: "a date such as 2024-01-31",
    Family.TIME: "a time such as '08:30:00'",
    Family.TIMESTAMP: "a timestamp such as '2024-01-31 08:30:00'",
    Family.INSTANT: "a timestamp such as '2024-01-31 08:30:00+00'",
}
SPELLINGS = {"==": "=", "!=": "<>", "≠": "<>", "≤": "<=", "≥": ">="}


@dataclass(frozen=True)
class Written:
    """A condition as it is typed, before its column's type gives meaning to its values."""

    column: str
    operator: str | None = None  # one of OPERATORS; an argument may leave it out
    texts: tuple[str, ...] = ()


class ConditionReader(Scanner):
    """A subclass says what stands around conditions, and may change where a bare word ends."""

    def __init__(self, text: str, has_column: Callable[[str], bool], first_line: int = 1) -> None:
        super().__init__(text, first_line)
        self._has_column = has_column

    def conjunction(self) -> Iterator[Written]:
        open_parentheses = 0
        while True:
            while self.take(r"\("):
                open_parentheses += 1
            yield from self.condition()
            while open_parentheses and self.take(r"\)"):
                open_parentheses -= 1
            if not self.take(AND):
                break
        if open_parentheses and not self.sees(OR):
            raise self.unexpected("a closing parenthesis")

    def condition(self) -> list[Written]:
        """BETWEEN gives two."""
        if self.take(keyword("not")):
            raise Mistake("a condition has no NOT in front. Use <>, NOT IN or IS NOT NULL.")
        return self.comparison(self.name(OPERATOR))

    def comparison(self, name: str) -> list[Written]:
        """What follows a column's name."""
        if self.take(keyword("is not (?:null|missing)")):
            return [Written(name, "IS NOT NULL")]
        if self.take(keyword("is (?:null|missing)")):
            return [Written(name, "IS NULL")]
        if self.take(keyword("between")):
            low = Written(name, ">=", (self.operand(name),))
            self.expect(keyword("and"), "AND")
            return [low, Written(name, "<=", (self.operand(name),))]
        if words := self.take(keyword("contains|not contains")):
            return [Written(name, " ".join(words.upper().split()), (self.part_of_a_text(name),))]
        if self.take(keyword("not in")):
            return [Written(name, "NOT IN", self._list(name))]
        if self.take(keyword("in")):
            return [Written(name, "IN", self._list(name))]
        if self.take(keyword("is not")):
            sign = "<>"
        else:
            sign = (
                "="
                if self.take(keyword("is"))
                else self.expect(SIGN, "=, <>, <=, >, IN or IS NULL")
            )
        return [Written(name, SPELLINGS.get(sign, sign), (self.operand(name),))]

    def _list(self, name: str) -> tuple[str, ...]:
        self.expect(r"[(\[]", "a list such as (a, b)")
        values = [self.operand(name, in_list=True)]
        while self.take(","):
            values.append(self.operand(name, in_list=True))
        self.expect(r"[)\]]", "a comma or a closing parenthesis")
        return tuple(values)

    def values(self) -> list[str]:
        """With commas between them."""
        values = [self.value()[0]]
        while self.take(","):
            values.append(self.value()[0])
        return values

    def operand(self, name: str, in_list: bool = False) -> str:
        return self.value()[0]

    def part_of_a_text(self, name: str) -> str:
        return self.value()[0]

    def name(self, follower: str) -> str:
        """A bare name may hold spaces and punctuation, if there is such a column."""
        ahead = rf"(?=\s*+(?:{follower}))"
        if derived := self.take(rf"(?!{keyword('then|and|if|else|or')})(?:{DERIVED}){ahead}"):
            return derived
        quoted = self.quoted()
        if quoted is not None:
            return quoted
        loose = rf"(?!{keyword('then|and|if|else')})[^\n]{{1,200}}?{ahead}"
        plain = PLAIN_NAME.pattern
        for pattern in (rf"(?>{plain}){ahead}", rf"\w++{ahead}", loose, plain):
            if (match := self.sees(pattern)) and self._has_column(match[0]):
                return self.expect(pattern, "a column")
        return self.expect(loose, "a condition such as age > 30")


def read_conjunction(text: str, has_column: Callable[[str], bool]) -> list[Written]:
    reader = ConditionReader(text, has_column)
    written = list(reader.conjunction())
    if not reader.is_done():
        raise reader.unexpected("AND")
    return written


def conditions_of(
    attribute: Attribute, operator: str | None, texts: Sequence[str]
) -> list[Condition]:
    """The stored conditions that together select the same rows."""
    if len(texts) > MOST_VALUES:
        raise Mistake(f"a list has more than {MOST_VALUES:,} values, the limit.")
    if operator in ("<", "<=", ">", ">=") and attribute.family not in ORDERED:
        raise Mistake(f"'{attribute.name}' has no order, so use =, <> or IN, not {operator}.")
    if operator in ("CONTAINS", "NOT CONTAINS") and attribute.family not in TEXTS:
        raise Mistake(f"CONTAINS is for text, and '{attribute.name}' is none.")
    values = [value_of(attribute, text) for text in texts]
    match operator:
        case "CONTAINS" | "NOT CONTAINS":
            return [Condition(attribute, Operator(operator), folded_case(values[0]))]
        case "IS NULL" | "IS NOT NULL":
            return [Condition(attribute, Operator(operator))]
        case "=" | "IN":
            return [one_of(attribute, values)]
        case "<>" | "NOT IN":
            return [Condition(attribute, Operator.NOT_EQUAL, value) for value in values]
        case "<=" | ">":
            return [Condition(attribute, Operator(operator), values[0])]
        case "<" | ">=":
            side = Operator.AT_MOST if operator == "<" else Operator.ABOVE
            return [Condition(attribute, side, _just_below(attribute, values[0]))]
    raise Mistake(f"there is no operator '{excerpt(str(operator))}'. Use {', '.join(OPERATORS)}.")


def check_size(parts: int) -> None:
    if parts > MOST_PARTS:
        raise Mistake(f"a rule has more than {MOST_PARTS:,} conditions, the limit.")


def value_of(attribute: Attribute, text: str) -> Value:
    family = attribute.family
    try:
        text.encode()
        value = attribute.parse(text)
        is_zoned_time = family is Family.TIME and getattr(value, "tzinfo", None) is not None
        if not is_zoned_time and _is_storable(value):
            return value
    except (ValueError, OverflowError):
        pass
    kind = "valid text" if family in TEXTS else _KINDS[family]
    raise Mistake(f"'{attribute.name}' takes {kind}, not '{excerpt(text)}'.")


def _is_storable(value: Value) -> bool:
    return not isinstance(value, Decimal) or sum(map(str.isdigit, f"{value:f}")) <= _MOST_DIGITS + 1


def _just_below(attribute: Attribute, value: Value) -> Value:
    """The greatest value that the column can hold below `value`: rules have no < and no >=."""
    family = attribute.family
    if family in FLOATS and value != -math.inf:
        if family is Family.DOUBLE:
            return math.nextafter(value, -math.inf)
        stored = single_precision(value)
        if stored != -math.inf:
            return float_below(stored)
    elif family is Family.INTEGER:
        return math.ceil(value) - 1
    elif family is Family.DECIMAL:
        step = Decimal(1).scaleb(-int(attribute.type.rstrip(")").rpartition(",")[2]))
        return WIDE.subtract(value.quantize(step, ROUND_CEILING, WIDE), step)
    elif family not in FLOATS and math.isfinite(ticks_of(value)) and value != time.min:
        finest = 1 if attribute.has_nanoseconds else MICROSECOND
        below = ticks_of(value) - (DAY if family is Family.DATE else finest)
        return moment_at(below, moment_kind(family))
    raise Mistake(f"nothing in '{attribute.name}' can be below {value_text(value)}.")
