"""The fixed statements of sql/, and the only way a user's name or text gets into one."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from string import Template

_PACKAGE = Path(__file__).resolve().parent.parent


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
    return _Statement("\n".join(line for line in lines if not line.lstrip().startswith("--")))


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


def listed(numbers: Iterable[float], type_: str = "BIGINT") -> str:
    """Numbers as a list, which is read from one text faster than from many literals."""
    return f"('{[*numbers]}'::{type_}[])"
