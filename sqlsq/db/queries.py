"""Recognises and checks a query that is given as a SOURCE."""

import hashlib
import re
from itertools import accumulate

from sqlsq.core.errors import SqlsqError

_START = r"(?is)(?:[\s(]|--[^\n]*+|/\*.*?\*/)*+"
_READS = re.compile(rf"""{_START}(SELECT|FROM|WITH|VALUES|(UN)?PIVOT)[\s*("']""")
_WRITES = re.compile(rf"{_START}(INSERT|UPDATE|DELETE|CREATE|DROP|ALTER|COPY|ATTACH|SET)\s.*\s")


_TEXT_OR_GAP = re.compile(r"""('[^']*'|"[^"]*")|(?:\s|--[^\n]*+|/\*.*?\*/)++""", re.DOTALL)


def is_query(source: object) -> bool:
    """By its first word. A table or a file of that name should be looked for first."""
    return isinstance(source, str) and bool(_READS.match(source) or _WRITES.match(source))


def checked_query(text: str, dialect: str) -> str:
    """The query as it can stand in parentheses, where no engine takes a statement that writes.

    It is not parsed here, so all that the engine knows may be used.

    >>> checked_query("FROM orders; -- all", "postgres")
    'SELECT * FROM orders'
    """
    from sqlglot import TokenType, tokenize
    from sqlglot.errors import SqlglotError

    try:
        tokens = tokenize(text, read=dialect)
    except SqlglotError:
        raise SqlsqError("The query has a quote or a comment that is not closed.") from None
    while tokens[-1].token_type is TokenType.SEMICOLON:
        tokens.pop()
    kinds = [token.token_type for token in tokens]
    if not _READS.match(text) or TokenType.SEMICOLON in kinds:
        raise SqlsqError("A query as SOURCE is one statement that only reads, such as a SELECT.")
    steps = {TokenType.L_PAREN: 1, TokenType.R_PAREN: -1}
    depths = list(accumulate(steps.get(kind, 0) for kind in kinds))
    if min(depths) < 0 or depths[-1]:
        raise SqlsqError("The query's parentheses do not match.")
    query = text[tokens[0].start : tokens[-1].end + 1]
    selects = (TokenType.SELECT, 0) in zip(kinds, depths, strict=True)
    return f"SELECT * {query}" if kinds[0] is TokenType.FROM and not selects else query


def query_name(query: str) -> str:
    """What people see in its place. It tells queries apart, and gives away nothing of them."""
    return f"query {hashlib.sha256(one_line(query).encode(errors='replace')).hexdigest()[:6]}"


def all_rows_of(query: str) -> str:
    return f"SELECT * FROM ({query}) AS source"


def one_line(query: str) -> str:
    """
    >>> one_line("SELECT 'a  b' -- why\\n  FROM t")
    "SELECT 'a  b' FROM t"
    """
    return _TEXT_OR_GAP.sub(lambda found: found[1] or " ", query)
