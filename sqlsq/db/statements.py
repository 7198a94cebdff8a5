"""The fixed statements of sql/, and the only way a user's name or text gets into one."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path
from string import Template
from typing import Any

_PACKAGE = Path(__file__).resolve().parent.parent
_DIRECTED = re.compile(r"(?P<sql>.*?)(?: +-- (?P<verb>if|for each) (?P<slot>\w+))?")
# A step ends at the first bracket that begins a line.
_INLINE_STEP = re.compile(
    r"(?P<name>\w+) AS NOT MATERIALIZED \((?P<body>.*?)\n\)(?P<more>, )?", re.DOTALL
)


def resource_folder(name: str) -> Path:
    """sql/ or migrations/: inside the package in a wheel, beside it in a checkout."""
    inside = _PACKAGE / name
    return inside if inside.is_dir() else _PACKAGE.parent / name


class _Statement(Template):
    # Slots are @name, which leaves $name to DuckDB's bound parameters.
    delimiter = "@"


@cache
def _lines(name: str) -> list[tuple[str, str, str]]:
    """Each with the verb and the slot of its directive, if it has one."""
    text = (resource_folder("sql") / f"{name}.sql").read_text(encoding="utf-8")
    lines = re.sub(r"\\\n *", "", text).splitlines()
    found = (_DIRECTED.fullmatch(line) for line in lines if not line.lstrip().startswith("--"))
    return [(each["sql"], each["verb"], each["slot"]) for each in found if each]


@lru_cache(maxsize=512)
def _template(name: str, directing: tuple[Any, ...]) -> _Statement:
    values, kept = iter(directing), []
    for sql, verb, slot in _lines(name):
        if verb == "for each":
            word = re.compile(rf"(?<![a-z]){slot}(?![a-z])")
            kept += [word.sub(each, sql) for each in next(values)]
        elif not verb or next(values):
            kept.append(sql)
    return _Statement(_inlined("\n".join(kept)))


def _inlined(text: str) -> str:
    r"""Puts each NOT MATERIALIZED step where it is read. Only DuckDB's optimiser would do so.

    >>> _inlined("WITH one AS NOT MATERIALIZED (\nSELECT 1\n)\nFROM one")
    'FROM (\nSELECT 1) AS one'
    """
    while step := _INLINE_STEP.search(text):
        before, after = text[: step.start()], text[step.end() :]
        if not step["more"]:
            before = before.removesuffix("WITH ").removesuffix(", ")
        nested = f"({step['body']}) AS {step['name']}"
        text = before + nested.join(re.split(rf"(?<=FROM |JOIN ){step['name']}\b", after))
    return text.strip()


def statement(name: str, /, **slots: object) -> str:
    """sql/NAME.sql with each @slot filled.

    A slot takes a number or finished SQL: from `identifier`, `literal` or a sqlglot tree.
    A line that ends in `-- if SLOT` is kept only if that is true, and one that ends in
    `-- for each SLOT` is repeated for each name of that tuple, with the name in its place.
    A backslash continues a line.
    """
    directing = tuple(slots[slot] for _, verb, slot in _lines(name) if verb)
    return _template(name, directing).substitute(slots).strip()


def identifier(*parts: str) -> str:
    return ".".join('"' + part.replace('"', '""') + '"' for part in parts)


def literal(text: str) -> str:
    """Text as a DuckDB literal, for the places that take no bound parameter."""
    return "'" + text.replace("'", "''") + "'"


def where(condition: str) -> str:
    """The clause, unless it lets all through: only the optimiser would leave that out."""
    return "" if condition == "true" else f" WHERE {condition}"


def double(number: float) -> str:
    """A DOUBLE that reads back exactly."""
    return f"({number:.17e})"


def listed(numbers: Iterable[object], type_: str = "BIGINT") -> str:
    """A list of numbers, which is read from one text faster than from many literals."""
    return f"CAST('{str([*numbers]).replace(' ', '')}' AS {type_}[])"


def names_in(*expressions: str) -> set[str]:
    """Every word of some SQL that could name a column or a constant."""
    return set(re.findall(r"(?<![\w$])[a-z_]\w*", " ".join(expressions)))
