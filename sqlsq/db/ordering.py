"""Spells out the direction of each sort, for a connection whose default order is not the usual."""

import re
from dataclasses import dataclass, field

_TOKEN = re.compile(
    r"""'(?:[^']|'')*'|"(?:[^"]|"")*"|--[^\n]*|/\*.*?\*/|ORDER\s+BY\b|NULLS\s+(?:FIRST|LAST)\b"""
    r"|\w+\(?|\S",
    re.IGNORECASE | re.DOTALL,
)
_FRAME = re.compile(r"(ROWS|RANGE|GROUPS)\s+(BETWEEN|UNBOUNDED|CURRENT|\S+\s+PRECEDING)", re.I)
_ENDS_A_SORT = {"LIMIT", "OFFSET", "IGNORE", "RESPECT", ";"}
# The arguments that say the order, after the list itself.
_LIST_SORTS = {
    "LIST_SORT(": ["'ASC'", "'NULLS LAST'"],
    "LIST_GRADE_UP(": ["'ASC'", "'NULLS LAST'"],
    "LIST_REVERSE_SORT(": ["'NULLS LAST'"],
}


@dataclass
class _Brackets:
    arguments: list[str] = field(default_factory=list)  # those that are still to come
    is_sorting: bool = False
    has_direction: bool = False
    places_nulls: bool = False

    def end_key(self) -> str:
        """What the present sort key lacks."""
        lacking = " ASC" * (not self.has_direction) + " NULLS LAST" * (not self.places_nulls)
        self.has_direction = self.places_nulls = False
        return f"{lacking} " if self.is_sorting else ""


def with_explicit_order(sql: str) -> str:
    """
    >>> with_explicit_order("SELECT list_sort(a) FROM t ORDER BY b DESC, c")
    "SELECT list_sort(a, 'ASC', 'NULLS LAST') FROM t ORDER BY b DESC NULLS LAST , c ASC NULLS LAST "
    """
    stack = [_Brackets()]

    def completed(token: re.Match[str]) -> str:
        word, here, added = " ".join(token[0].upper().split()), stack[-1], ""
        if word in ("[", "{") or word.endswith("("):
            stack.append(_Brackets(list(_LIST_SORTS.get(word, []))))
        elif word in (")", "]", "}"):
            added = stack.pop().end_key() + "".join(f", {each}" for each in here.arguments)
        elif word == ",":
            added, here.arguments = here.end_key(), here.arguments[1:]
        elif word == "ORDER BY":
            here.is_sorting = True
        elif word in ("ASC", "DESC"):
            here.has_direction = True
        elif word in ("NULLS FIRST", "NULLS LAST"):
            added = "" if here.has_direction else "ASC "
            here.has_direction = here.places_nulls = True
        elif word in _ENDS_A_SORT or _FRAME.match(sql, token.start()):
            added, here.is_sorting = here.end_key(), False
        return added + token[0]

    return _TOKEN.sub(completed, sql) + stack[0].end_key()
