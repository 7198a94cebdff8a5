"""The fixed statements of sql/, and the only way a user's name or text gets into one."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from string import Template

_PACKAGE = Path(__file__).resolve().parent.parent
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
def _template(name: str) -> _Statement:
    lines = (resource_folder("sql") / f"{name}.sql").read_text(encoding="utf-8").splitlines()
    text = "\n".join(line for line in lines if not line.lstrip().startswith("--"))
    return _Statement(_inlined(text))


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
    """
    return _template(name).substitute(slots).strip()


def identifier(*parts: str) -> str:
    return ".".join('"' + part.replace('"', '""') + '"' for part in parts)


def literal(text: str) -> str:
    """Text as a DuckDB literal, for the places that take no bound parameter."""
    return "'" + text.replace("'", "''") + "'"


def where(condition: str) -> str:
    """The clause, unless it lets all through: only the optimiser would leave that out."""
    return "" if condition == "true" else f" WHERE {condition}"


def constant(number: float) -> str:
    """A number that may differ when the statement comes again. A float reads back exactly."""
    return f"'{number!r}'::{'BIGINT' if isinstance(number, int) else 'DOUBLE'}"


def listed(numbers: Iterable[object], type_: str = "BIGINT", fixed: bool = False) -> str:
    """The same for a list, which is read from one text faster than from many literals.

    One that is `fixed` stays in the statement's plan.
    """
    text = str([*numbers]).replace(" ", "")
    return f"CAST('{text}' AS {type_}[])" if fixed else f"('{text}'::{type_}[])"


def names_in(*expressions: str) -> set[str]:
    """Every word of some SQL that could name a column or a constant."""
    # With the letter first, the search skips long lists of numbers several times as fast.
    return set(re.findall(r"[a-z_](?<!\w.)\w*", " ".join(expressions)))
