"""Commands and options in a message, spelled so that they can be pasted into a shell."""

import shlex
import sys

from sqlsq.core.presentation import printable


def typed(*words: object) -> str:
    """
    >>> typed("--ignore", "Order ID")
    "--ignore 'Order ID'"
    """
    return " ".join(_quoted(str(word)) for word in words)


def _quoted(word: str) -> str:
    if sys.platform == "win32" and shlex.quote(word) != word:
        # Only double quotes work both in cmd and in PowerShell.
        return '"' + word.replace('"', '""') + '"'
    if printable(word) != word:
        # A message shows a line break in a name as \n, which only these quotes turn back.
        return "$'" + printable(word.replace("\\", "\\\\").replace("'", "\\'")) + "'"
    return shlex.quote(word)
