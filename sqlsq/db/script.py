"""Statements in a form that another client can run."""

import re
from collections.abc import Mapping
from itertools import count
from typing import Any

import duckdb

from sqlsq.core.presentation import printable
from sqlsq.db.opening import CATALOG

# Comments and quotes are matched whole, so that nothing inside them is taken for SQL.
_TOKEN = re.compile(rf"""--[^\n]*|'(?:[^']|'')*+'|"{CATALOG}"\.|"(?:[^"]|"")*+"|\$\w+""")


def parameters_in(sql: str) -> list[str]:
    """Each use of one, in order.

    >>> parameters_in("SELECT $b, $a, '$c', $b")
    ['b', 'a', 'b']
    """
    return [token[1:] for token in _TOKEN.findall(sql) if token.startswith("$")]


def with_numbered_uses(sql: str) -> str:
    """
    >>> with_numbered_uses("SELECT $b, '$c', $b")
    "SELECT $1, '$c', $2"
    """
    numbers = count(1)
    return _TOKEN.sub(lambda t: f"${next(numbers)}" if t[0].startswith("$") else t[0], sql)


def with_values(sql: str, parameters: Mapping[str, Any]) -> str:
    """
    >>> with_values("SELECT $name, '$name'", {"name": "it's"})
    "SELECT 'it''s', '$name'"
    """
    values = {f"${name}": str(duckdb.ConstantExpression(v)) for name, v in parameters.items()}
    return _TOKEN.sub(lambda token: values.get(token[0], token[0]), sql)


def standalone(sql: str) -> str:
    r"""Without our alias of the database, and with escapes for what a terminal would act on.

    >>> print(standalone('''FROM "sqlsq_db"."main"."t" WHERE a = '\t' '''))
    FROM "main"."t" WHERE a = E'\x09'
    """
    return _TOKEN.sub(_standalone_token, sql).strip()


def _standalone_token(token: re.Match[str]) -> str:
    text = token[0]
    if text == f'"{CATALOG}".':
        return ""
    if not text.startswith("'") or printable(text) == text:
        return text
    return "E" + "".join(map(_escaped, text))


def _escaped(character: str) -> str:
    if character != "\\" and printable(character) == character:
        return character
    return "".join(f"\\x{byte:02x}" for byte in character.encode(errors="replace"))
