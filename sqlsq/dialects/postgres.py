"""PostgreSQL."""

import math
from collections.abc import Mapping
from decimal import Decimal
from typing import ClassVar

from sqlglot import exp

from sqlsq.core.errors import SqlsqError
from sqlsq.db.trees import call, quoted
from sqlsq.dialects.base import STANDARD_WORDS, Dialect
from sqlsq.model.attributes import FLOATS, TEXTS, Attribute, Family, Value
from sqlsq.model.conditions import Condition
from sqlsq.model.text import UNPRINTABLE, value_text
from sqlsq.model.thresholds import float_at_most, single_precision

_OWN_WORDS = """ANALYSE ANALYZE ARRAY ASC ASYMMETRIC AUTHORIZATION BINARY BOTH COLLATE COLLATION
    CONCURRENTLY CURRENT_CATALOG CURRENT_ROLE CURRENT_SCHEMA DEFAULT DEFERRABLE DESC DO END EXCEPT
    FETCH FOREIGN FREEZE INITIALLY ISNULL LEADING LIMIT NOTNULL OFFSET ONLY OUTER OVERLAPS PLACING
    PRIMARY REFERENCES RETURNING SESSION_USER SIMILAR SYMMETRIC SYSTEM_USER TRAILING USER VARIADIC
    VERBOSE WINDOW"""
_MICROS = "CAST(CASE WHEN ISFINITE({0}) THEN EXTRACT(EPOCH FROM {0}) END * 1000000 AS BIGINT)"


class Postgres(Dialect):
    name = "postgres"
    reserved_words = STANDARD_WORDS.union(_OWN_WORDS.split())
    longest_name: int = 63
    place_function = "STRPOS"
    spellings: ClassVar[Mapping[str, str]] = {
        **Dialect.spellings,
        "hour": "CAST(EXTRACT(HOUR FROM {0}) AS INT)",
        "day": "CAST(EXTRACT(DAY FROM {0}) AS INT)",
        "weekday": "TO_CHAR({0}, 'FMDay')",
        "month": "TO_CHAR({0}, 'FMMonth')",
        "micros": _MICROS,
        "instant_micros": _MICROS,
        "rounded": "CAST(ROUND(CAST({0} AS NUMERIC), 6) AS DOUBLE PRECISION)",
    }
    has_odd_dates = True
    nan_families = FLOATS | {Family.DECIMAL}
    has_double_literals = False
    fails_on_underflow = True

    def quoted(self, name: str) -> str:
        plain = super().quoted(name)
        if not UNPRINTABLE.search(plain):
            return plain
        doubled = plain.replace("\\", "\\\\")
        return "U&" + UNPRINTABLE.sub(lambda match: f"\\{ord(match[0]):04x}", doubled)

    def text(self, text: str) -> exp.Expr:
        if "\0" in text:
            raise SqlsqError(f"PostgreSQL's text cannot hold the zero byte in {value_text(text)}.")
        return super().text(text)

    def comparable(self, attribute: Attribute, column: exp.Expr) -> exp.Expr:
        """As bytes, since citext and some collations ignore letter case. A char(n) is unpadded."""
        if attribute.family in TEXTS:
            return exp.Collate(this=exp.cast(column, "TEXT", copy=False), expression=quoted("C"))
        return column

    def operand(self, value: Value, condition: Condition, column: exp.Expr) -> exp.Expr:
        """A numeric is learned from as a double, so where all digits count it compares as one."""
        operand = super().operand(value, condition, column)
        if condition.attribute.family is not Family.DOUBLE or math.isinf(value):
            return operand
        is_short = condition.is_threshold and float(f"{value:.14g}") == value
        return operand if is_short else exp.cast(operand, "DOUBLE", copy=False)

    def in_precision_of(self, column: exp.Expr, value: float | Decimal, is_bound: bool) -> exp.Expr:
        """COALESCE gives a number the column's type, once, when the query is planned."""
        number, nearest = float(value), single_precision(float(value))
        single = float_at_most(number) if is_bound else nearest
        if single == nearest and single not in (number, 0) and math.isfinite(single):
            return call("COALESCE", self.literal(value), column)
        return super().in_precision_of(column, value, is_bound)

    def is_single(self, column: exp.Expr) -> exp.Expr:
        return exp.NEQ(
            this=call("COALESCE", self.literal(0.1), column), expression=self.double(0.1)
        )

    def fetchable(self, attribute: Attribute, cell: exp.Expr) -> exp.Expr:
        """Cast, so that a float has all its digits and a numeric its scale."""
        if attribute.family in FLOATS:
            return exp.cast(cell, "DOUBLE", copy=False)
        return exp.cast(cell, attribute.type) if attribute.family is Family.DECIMAL else cell

    def without_nulls(self, array: exp.Expr) -> exp.Expr:
        return call("ARRAY_REMOVE", array, exp.Null())
