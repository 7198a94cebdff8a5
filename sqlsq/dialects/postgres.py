"""PostgreSQL."""

from sqlglot import exp

from sqlsq.core.errors import SqlsqError
from sqlsq.db.trees import call
from sqlsq.dialects.base import Dialect
from sqlsq.model.attributes import FLOATS, TEXTS, Attribute, Family
from sqlsq.model.text import UNPRINTABLE, value_text


class Postgres(Dialect):
    name = "postgres"
    nan_families = FLOATS | {Family.DECIMAL}
    has_double_literals = False

    def identifier(self, name: str) -> str:
        plain = super().identifier(name)
        if not UNPRINTABLE.search(plain):
            return plain
        doubled = plain.replace("\\", "\\\\")
        return "U&" + UNPRINTABLE.sub(lambda match: f"\\{ord(match[0]):04x}", doubled)

    def text(self, text: str) -> exp.Expr:
        if "\0" in text:
            raise SqlsqError(f"PostgreSQL's text cannot hold the zero byte in {value_text(text)}.")
        return super().text(text)

    def fetchable(self, attribute: Attribute, cell: exp.Expr) -> exp.Expr:
        """Cast, so that a char(n) has no padding, a float all its digits, a numeric its scale."""
        if attribute.family in TEXTS | FLOATS:
            return exp.cast(cell, "TEXT" if attribute.family in TEXTS else "DOUBLE", copy=False)
        return exp.cast(cell, attribute.type) if attribute.family is Family.DECIMAL else cell

    def without_nulls(self, array: exp.Expr) -> exp.Expr:
        return call("ARRAY_REMOVE", array, exp.Null())
