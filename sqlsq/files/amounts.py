"""Numbers with a unit or an accountant's minus: 12%, $1,200, 5 kg, (45.00) and 45.00-."""

import unicodedata

from sqlsq.files.input_file import quoted_excerpt

_CODES = "USD|EUR|GBP|CHF|JPY|CNY|CAD|AUD|INR|PLN|CZK|SEK|NOK|DKK|HUF|BRL|MXN"
_BEFORE = rf"([A-Z]{{0,2}}\p{{Sc}}|{_CODES})\p{{Zs}}?"
# Without a space before it a word may be the end of a code, as in 12A.
_AFTER = (
    r"\p{Zs}?([%‰\p{Sc}]|°[CF]?|[kmµ]g|[kcm]m|ml|ms|min|lbs?|kWh?|[kMG]B|zł|Kč|kr)"
    r"|\p{Zs}\p{L}[\p{L}/²³]{0,11}"
)
_DIGITS = r"[.,]?\d([\d.,'’\p{Zs}]*\d)?"
_AMOUNT = rf"{_BEFORE}[+-]?{_DIGITS}|{_DIGITS}({_AFTER})"
AMOUNT = rf"[+-]?({_AMOUNT})|({_AMOUNT}|{_DIGITS})-|({_BEFORE})?\(({_AMOUNT}|{_DIGITS})\)"


def bare(cell: str) -> str:
    """SQL for the number alone, with its sign in front."""
    signed = rf"regexp_replace(replace({cell}, '−', '-'), '^[^(]*\((.*)\)$|^(.*)-$', '-\1\2')"
    return rf"regexp_replace({signed}, '^([+-]?)[^\d.,+-]*([+-]?.*\d)\D*$', '\1\2')"


def is_currency(unit: str) -> bool:
    return unit in _CODES.split("|") or any(unicodedata.category(c) == "Sc" for c in unit)


def has_decimal_point(unit: str | None) -> bool:
    """Whether amounts in this currency are written with a decimal point wherever it is used."""
    return unit in ("$", "US$", "£", "¥", "₹")


def unit_note(name: str, unit: str, example: str) -> str:
    if unit:
        return f"Read {name} as numbers, without the unit {quoted_excerpt(unit)}."
    return f"Read {quoted_excerpt(example)} in {name} as a negative number."
