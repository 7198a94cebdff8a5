"""Rarer spellings of dates and times, each rewritten as one that the typing step reads."""

from sqlsq.db.statements import literal

_YEAR = r"((?:19|20)\d\d)"
_MONTH = r"(0[1-9]|1[0-2])"
_DAY = r"(0[1-9]|[12]\d|3[01])"
_NAME = (
    "(jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_MINUTE = r"(\d{4}-\d\d-\d\d[ T]\d\d:\d\d)"
_ZONE = r"(Z|[+-]\d\d(?::?\d\d)?)"
_QUARTERS = {"1": "01", "2": "04", "3": "07", "4": "10"}

# In order: a later one may go on with what an earlier one gives. A period is its first day.
_REWRITES = {
    rf"{_YEAR}{_MONTH}{_DAY}T000000": r"\1-\2-\3",
    rf"{_YEAR}{_MONTH}{_DAY}[T _](\d\d):?(\d\d):?(\d\d(?:\.\d+)?){_ZONE}?": r"\1-\2-\3 \4:\5:\6\7",
    rf"{_YEAR}{_MONTH}{_DAY}[T _](\d\d):?(\d\d){_ZONE}?": r"\1-\2-\3 \4:\5\6",
    rf"{_MINUTE}([\d:.]*) ?(?:UTC|GMT)": r"\1\2Z",
    rf"{_MINUTE}([\d:.]*) {_ZONE}": r"\1\2\3",
    rf"{_MINUTE}{_ZONE}": r"\1:00\2",
    rf"{_MINUTE}(:\d\d\.\d{{6}})\d{{1,3}}{_ZONE}": r"\1\2\3",
    rf"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? (.*{_YEAR}(?: [\d:]+)?)": r"\1",
    rf"(\d\d){_NAME}{_YEAR}": r"\1 \2 \3",
    rf"{_YEAR}[ /-]{_NAME}[ /-](\d\d?)": r"\3 \2 \1",
    rf"{_NAME}[ ,./'-]*{_YEAR}": r"1 \1 \2",
    rf"{_YEAR}[ /-]?{_NAME}": r"1 \2 \1",
    r"(.*\bsep)t\b(.*\d\d)": r"\1\2",
    rf"{_YEAR}[/M-]{_MONTH}": r"\1-\2-01",
    rf"(0?[1-9]|1[0-2])[/-]{_YEAR}": r"\2/\1/1",
    **{rf"{_YEAR}[ /-]?Q{quarter}": rf"\1-{month}-01" for quarter, month in _QUARTERS.items()},
    **{rf"Q{quarter}[ /-]?{_YEAR}": rf"\1-{month}-01" for quarter, month in _QUARTERS.items()},
}
RARE_DATE = f"(?i:{'|'.join(_REWRITES)})"


def rewritten(cell: str) -> str:
    """SQL for the cell in a usual spelling."""
    for pattern, usual in _REWRITES.items():
        cell = f"regexp_replace({cell}, {literal(f'(?i)^{pattern}$')}, {literal(usual)})"
    return cell


def is_season(cell: str) -> str:
    """SQL for whether it may be two years, as 2010-11 is, rather than a month."""
    following = rf"format('{{:02d}}', (TRY_CAST({cell}[:4] AS INTEGER) + 1) % 100)"
    return f"coalesce({cell}[6:] = {following}, false)"
