"""Reads arguments as people write them, and as Orange does. It knows nothing of the table."""

import re
from dataclasses import dataclass

from sqlsq.model.parsing import DERIVED, SIGN, ConditionReader, Written
from sqlsq.model.scanner import Mistake

LONGEST_TEXT = 10_000
FORM = "KEY: CLASS because REASON and REASON"
# Reasons that only an argument has. "is missing" may also name the value "missing".
HIGH, LOW, IS_MISSING, IS_NOT_MISSING = "is high", "is low", "is missing", "is not missing"

_CLAUSE = r"(?<!\S)(?:because|despite)(?!\S)"
_AND = r"(?<!\S)and(?!\S)|,"
_END_OF_A_NAME = (
    rf"{SIGN}|(?<=\s)(?:(?:is|(?:not\s+)?contains)(?!\S)"
    r"|(?:not\s+)?in\s*+[(\[]|between\s+\S+\s+and\s)"
)


@dataclass(frozen=True)
class Clause:
    """A reason that is a column alone has no operator, and a direction has no value."""

    is_positive: bool
    reasons: tuple[Written, ...]


@dataclass(frozen=True)
class Claim:
    """Each of its clauses is one argument about the row."""

    key: str
    label: str
    clauses: tuple[Clause, ...]


def parse_claim(text: str) -> Claim:
    reader = _ArgumentReader(text, _CLAUSE)
    if ":" not in text or not re.search(_CLAUSE, text, re.IGNORECASE):
        raise Mistake(f"write it as {FORM}.")
    key = reader.word("the key", ":")
    reader.expect(":", "a colon after the key")
    label, clauses = reader.word("the class", _CLAUSE), list[Clause]()
    while not clauses or not reader.is_done():
        is_positive = reader.expect(_CLAUSE, "because or despite").lower() == "because"
        clauses.append(reader.clause(is_positive))
    return Claim(key, label, tuple(clauses))


def parse_orange(text: str) -> tuple[Clause, ...]:
    """A cell of Orange's column Arguments, such as `{eggs,age>=50},~{legs}`."""
    reader, clauses = _ArgumentReader(text, "[{}]"), []
    while not reader.is_done():
        opening = reader.expect(r"[\s,]*+~?\s*+\{", "{REASON,REASON}, with ~ before a negative one")
        clauses.append(reader.clause("~" not in opening))
        reader.expect(r"\}[\s,]*+", "a closing brace")
    return tuple(clauses)


class _ArgumentReader(ConditionReader):
    """A bare word runs on to the next word of the grammar, so spaces need no quotes."""

    blank = re.compile(r"\s*+")
    opening_quote = "['\"]"
    quotes_span_lines = True

    def __init__(self, text: str, end_of_a_clause: str) -> None:
        if len(text) > LONGEST_TEXT:
            raise Mistake(f"it is longer than {LONGEST_TEXT:,} characters.")
        if re.search("[\x00\ud800-\udfff]", text):
            raise Mistake("it holds a character that is not text.")
        super().__init__(text, has_column=lambda name: True)
        self._end = rf"{_AND}|{end_of_a_clause}|\Z"

    def clause(self, is_positive: bool) -> Clause:
        reasons = self._reason()
        while self.take(_AND):
            reasons += self._reason()
        return Clause(is_positive, tuple(reasons))

    def _reason(self) -> list[Written]:
        name, ends = (
            self.take(rf"(?:{DERIVED})(?=\s*+(?:{_END_OF_A_NAME}|{self._end}))")
            or self.word("a reason", f"{_END_OF_A_NAME}|{self._end}"),
            rf"(?=\s*+(?:{self._end}))",
        )
        if self.sees(self._end):
            return [Written(name)]
        if words := self.take(rf"is\s+(?:high|low|missing|not\s+missing){ends}"):
            return [Written(name, " ".join(words.lower().split()), (words.split()[-1],))]
        if sign := self.take(rf"(?:<=|>=|<|>){ends}"):
            return [Written(name, sign)]
        return self.comparison(name)

    def operand(self, name: str, in_list: bool = False) -> str:
        return self.word(f"the value for {name}", r"[,)\]]" if in_list else self._end)

    def part_of_a_text(self, name: str) -> str:
        return self.operand(name)

    def word(self, what: str, end: str) -> str:
        quoted = self.quoted()
        return self.expect(rf"(?s:(?!{end}).)++", what).strip() if quoted is None else quoted
