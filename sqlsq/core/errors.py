"""The one exception that users see, and help in wording it."""

import difflib
from collections.abc import Iterable


class SqlsqError(Exception):
    """A refusal or a failure. Its message is one line that names the cause."""


def suggestion(name: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name: the closest known one, or the first few."""
    by_lower_case = {candidate.lower(): candidate for candidate in known}
    close = difflib.get_close_matches(name.lower(), by_lower_case, n=1)
    if close:
        return f" Did you mean '{by_lower_case[close[0]]}'?"
    return f" There are: {listing(by_lower_case.values())}." if by_lower_case else ""


def listing(names: Iterable[str], most: int = 8) -> str:
    """Names for a message, cut short when there are many."""
    every = list(names)
    rest = f" and {len(every) - most:,} more" if len(every) > most else ""
    return ", ".join(every[:most]) + rest


def plural(count: int, noun: str, nouns: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else nouns or noun + 's'}"
