"""Rarer spellings of dates and times, each rewritten as one that the typing step reads."""

from collections.abc import Iterable
from itertools import compress

from sqlsq.db.statements import literal, statement
from sqlsq.files.cells import probe_rows
from sqlsq.files.input_file import InputFile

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


def rewritten(patterns: Iterable[str], cell: str) -> str:
    """SQL for the cell after the rewrites of these patterns."""
    for pattern in patterns:
        whole, usual = literal(f"(?i)^{pattern}$"), literal(_REWRITES[pattern])
        cell = f"regexp_replace({cell}, {whole}, {usual})"
    return cell


def needed_rewrites(file: InputFile, cells: str, cell: str, may_be_seasons: bool) -> list[str]:
    """Those that change some cell, since each costs time in every later pass.

    None for seasons such as 2009-10 and 2010-11, which only look like months.
    """
    steps = f"SELECT DISTINCT {cell} AS s0 FROM ({cells})"
    for at, pattern in enumerate(_REWRITES):
        steps = f"SELECT *, {rewritten([pattern], f's{at}')} AS s{at + 1} FROM ({steps})"
    changes = ", ".join(f"bool_or(s{at} <> s{at + 1})" for at in range(len(_REWRITES)))
    query = statement("files/date_rewrites", steps=steps, changes=changes)
    [(are_seasons, *needed)] = probe_rows(file, query, "look at the dates")
    return [] if are_seasons and may_be_seasons else list(compress(_REWRITES, needed))
