"""Cleans the cells of delimited text, and escapes those that cleaning or a spreadsheet would alter.

The escape is a leading apostrophe, which is how spreadsheets mark text.
"""

import re
import unicodedata
from collections.abc import Iterable

from sqlsq.db.statements import literal

TOTAL_LABEL = r"(?i)(grand )?totals?:?|sum:?"

_SPACES = " \t\r\n\0\u00a0\u2007\u202f\u3000\ufeff"
_SPACE = "[" + _SPACES.replace("\0", r"\x00") + "]"
# A sign alone, or before a number, is no formula. Apostrophes in front keep the escape reversible.
_FRAGILE = rf"(?s)'*([=@].*|[+-].*[^0-9.].*|[?~]?|{_SPACE}.*|.*{_SPACE})"
_FORMULA = rf"(?s){_SPACE}*([=@].*|[+-].*[^0-9.,%eE\p{{Sc}}\p{{Zs}}+-].*)"

# Text that cleaning would leave alone, which is nearly all. These letters have no second spelling.
_LETTERS = r"\x{a1}-\x{2ff}\x{400}-\x{482}\x{4e00}-\x{9fff}"
_TIDY = rf"[!-&(->@-}}{_LETTERS}]([ -~{_LETTERS}]*[!-~{_LETTERS}])?"


def is_tidy(cell: str) -> str:
    return f"regexp_full_match({cell}, {literal(_TIDY)})"


def is_fragile(text: str, missing: Iterable[str] = ()) -> str:
    """SQL for whether the text must be written with the escape, for `cleaned` to give it back."""
    pattern = literal(_FRAGILE + "".join(f"|'*{re.escape(w)}" for w in missing if w.isascii()))
    return f"(regexp_full_match({text}, {pattern}) OR nfc_normalize({text}) <> {text})"


def is_formula(text: str) -> str:
    """SQL for whether a spreadsheet would run the text. It does not run -1,5 or +48 601."""
    return f"regexp_full_match({text}, {literal(_FORMULA)})"


def cleaned(cell: str, missing: Iterable[str]) -> str:
    """SQL for a cell without its padding or its escape, and with accents in one spelling."""
    nothing = ["", *missing]
    spaces = literal(_SPACES.replace("\0", "")) + " || chr(0)"
    trimmed = f"nfc_normalize(trim({cell}, {spaces}))"
    return (
        f"CASE WHEN {cell} IS NULL OR {cell} IN ({', '.join(map(literal, nothing))}) THEN NULL"
        f" WHEN {is_tidy(cell)} THEN {cell}"
        f" WHEN starts_with({cell}, '''') AND {is_fragile(f'{cell}[2:]', nothing[1:])}"
        f" THEN {cell}[2:]"
        f" ELSE {unless_among(trimmed, nothing)} END"
    )


def is_blank(cell: str) -> str:
    return f"coalesce(regexp_full_match({cell}, {literal(_SPACE + '*')}), true)"


def unless_among(cell: str, values: Iterable[str]) -> str:
    listed = ", ".join(map(literal, values))
    return f"CASE WHEN {cell} IN ({listed}) THEN NULL ELSE {cell} END" if listed else cell


def escaped_name(name: str) -> str:
    return "'" + name if re.fullmatch(_FRAGILE, name) else name


def cleaned_name(name: str) -> str:
    if name.startswith("'") and re.fullmatch(_FRAGILE, name[1:]):
        return name[1:]
    return unicodedata.normalize("NFC", name.strip(_SPACES))
