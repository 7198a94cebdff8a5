"""The words of a rule or an argument: keywords, names and values, quoted or bare."""

import re
from bisect import bisect_right
from functools import cache

from sqlsq.core.errors import SqlsqError
from sqlsq.model.text import PLAIN_VALUE

ARROW = r"->|=>|→|⇒"
NUMBER = r"(?:\d++\.?\d*+|\.\d++)(?:e[-+]?\d++)?"
# A comment starts after a space, so that C# is a value.
_COMMENT = r"(?<!\S)(?:#|--)[^\n]*+"
_BLANK = re.compile(rf"(?:\s++|{_COMMENT})*+")
_BLANK_IN_LINE = re.compile(rf"[^\S\n]*+(?:{_COMMENT})?")
_QUOTES = {"'": "'", '"': '"', "`": "`", "‘": "’", "“": "”", "„": "“"}
_ESCAPE = re.compile(r"\\(?:x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|(.?))")
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t", "\\": "\\"}


class Mistake(SqlsqError):
    """A cause, in lower case. Whoever knows the line or the argument adds it."""


def excerpt(text: str) -> str:
    return text if len(text) <= 40 else f"{text[:37]}..."


def keyword(words: str) -> str:
    """A pattern for any of these words, where they are not the start of a bare value."""
    return rf"(?:{words})(?![\w]|[-./]\w)".replace(" ", r"\s++")


_CHUNK = rf"(?:(?!{ARROW})[^\s,;()\[\]])++"
_NOT_A_VALUE = keyword("and|or|then|else|if") + r"|(?:&&?|∧|∨|\|\|)\s"
VOTE = rf"[-+][^\S\n]*+{NUMBER}(?=[^\S\n]*+(?:[,;)\n]|\Z|{_COMMENT}))"
_BARE_VALUE = (
    rf"(?!{_NOT_A_VALUE}){_CHUNK}(?:[^\S\n](?!{_NOT_A_VALUE}|{_COMMENT}|{VOTE}){_CHUNK})*+"
)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


class Scanner:
    """Moves through a text. Line breaks are blank space, except where a method says `in_line`."""

    blank = _BLANK
    opening_quote = f"(?-i:E)?[{''.join(_QUOTES)}]"
    quotes_span_lines = False

    def __init__(self, text: str, first_line: int) -> None:
        self.text = text
        self._first_line = first_line
        self.position = 0
        self._line_starts = [0, *(match.end() for match in re.finditer("\n", text))]
        self._blamed = 0

    @property
    def line(self) -> int:
        """That of the last thing read, or of what could not be read."""
        return self._first_line - 1 + bisect_right(self._line_starts, self._blamed)

    def _start(self, in_line: bool = False) -> int:
        blank = (_BLANK_IN_LINE if in_line else self.blank).match(self.text, self.position)
        assert blank
        return blank.end()

    def is_done(self) -> bool:
        return self._start() == len(self.text)

    def begin(self) -> int:
        """Moves to the next word, and returns its line."""
        self.position = self._blamed = self._start()
        return self.line

    def sees(self, pattern: str, in_line: bool = False) -> re.Match[str] | None:
        return _compiled(pattern).match(self.text, self._start(in_line))

    def take(self, pattern: str, in_line: bool = False) -> str | None:
        match = self.sees(pattern, in_line)
        if match is None:
            return None
        self._blamed, self.position = match.span()
        return match[0]

    def expect(self, pattern: str, what: str, in_line: bool = False) -> str:
        found = self.take(pattern, in_line)
        if found is None:
            raise self.unexpected(what, in_line)
        return found

    def unexpected(self, what: str, in_line: bool = False) -> Mistake:
        start = self._start(in_line)
        rest = self.text[start : start + 50].partition("\n")[0].strip()
        # What is missing at the end of a line is that line's fault, not the next rule's.
        is_next_rule = "\n" in self.text[self.position : start] and self.sees(_NOT_A_VALUE)
        if not rest or (is_next_rule and not self.sees(keyword("and|or|then"))):
            return Mistake(f"expected {what}, but the line ends.")
        self._blamed = start
        return Mistake(f"expected {what}, not: {excerpt(rest)}")

    def quoted(self, in_line: bool = False) -> str | None:
        """Quotes are doubled inside, as in SQL. After an E, a backslash starts an escape."""
        opening = self.take(self.opening_quote, in_line)
        if opening is None:
            return None
        mark = _QUOTES[opening[-1]]
        ends = mark if self.quotes_span_lines else f"{mark}\n"
        rest = _compiled(f"((?:[^{ends}]++|{mark}{mark})*+){mark}").match(self.text, self.position)
        if rest is None:
            raise Mistake(f"the quote {opening[-1]} is not closed.")
        self.position = rest.end()
        text = rest[1].replace(mark * 2, mark)
        return _ESCAPE.sub(_unescaped, text) if opening[0] == "E" else text

    def value(self, what: str = "a value", in_line: bool = False) -> tuple[str, bool]:
        """A value, and whether it is a guess: bare, though it has spaces or punctuation."""
        text = self.quoted(in_line)
        if text is not None:
            return text, False
        text = self.expect(_BARE_VALUE, what, in_line)
        if text.lower() == "null":
            raise Mistake("NULL is not a value. Write IS NULL, or 'NULL' for the text.")
        return text, not PLAIN_VALUE.fullmatch(text)


def _unescaped(match: re.Match[str]) -> str:
    if code := match[1] or match[2]:
        return chr(int(code, 16))
    if match[3] not in _ESCAPED:
        raise Mistake(
            f"{match[0]} is not an escape. There are: \\n, \\r, \\t, \\\\, \\xHH, \\uHHHH."
        )
    return _ESCAPED[match[3]]
