"""SQLite, which has no NaN, no booleans, no exact decimals and no type for dates."""

import math
import sys
from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime, time
from fractions import Fraction
from typing import ClassVar

from sqlglot import exp

from sqlsq.core.errors import SqlsqError
from sqlsq.db.trees import call, number, quoted, sql_of, verbatim
from sqlsq.dialects.base import Dialect, utc_text
from sqlsq.model.attributes import NUMBERS, Attribute, Family, Value
from sqlsq.model.conditions import Condition

# Dates and times are ISO text, which programs write with more or fewer digits.
_ZONE = "LTRIM(SUBSTR({0}, 20), '.0123456789')"
_FULL_WIDTH = {
    Family.DATE: "SUBSTR({0}, 1, 10)",
    Family.TIME: "({0} || SUBSTR('00:00:00.000000', LENGTH({0}) + 1))",
    Family.TIMESTAMP: (
        "SUBSTR(REPLACE({0}, 'T', ' ')"
        " || SUBSTR('0000-00-00 00:00:00.000000', LENGTH({0}) + 1), 1, 26)"
    ),
    Family.INSTANT: (
        f"(DATETIME(SUBSTR({{0}}, 1, 19) || {_ZONE}"
        f" || CASE LENGTH({_ZONE}) WHEN 3 THEN ':00' ELSE '' END)"
        " || SUBSTR(PRINTF('%.6f', '0' || SUBSTR({0}, 20)), 2))"
    ),
}
# A table imported from CSV holds only text, in which 10 sorts before 9 and a missing cell is ''.
_FROM_TEXT = {
    **dict.fromkeys(NUMBERS, "IIF({0} = CAST({0} AS NUMERIC), {0} + 0, NULL)"),
    **dict.fromkeys(_FULL_WIDTH, "NULLIF({0}, '')"),
    Family.BOOLEAN: "(LOWER(NULLIF({0}, '')) IN ('1', '1.0', 'true'))",
}
_MOST_ARGUMENTS = 100


class SQLite(Dialect):
    name = "sqlite"
    ranking = (
        "COALESCE((SELECT GROUP_CONCAT(column2, ',') FROM (\n"
        "  SELECT * FROM (VALUES\n    {entries}\n"
        "  ) WHERE column3 > 0 ORDER BY column3 DESC, column1 LIMIT {most}\n)), '')",
        *Dialect.ranking[1:],
    )
    place_function = "INSTR"
    spellings: ClassVar[Mapping[str, str]] = {
        **Dialect.spellings,
        "timestamp": "DATETIME({0})",
        "now": "DATETIME('now', 'localtime')",
        "instant_now": "DATETIME('now')",
        "hour": "CAST(SUBSTR({0}, 12, 2) AS INTEGER)",
        "day": "CAST(SUBSTR({0}, 9, 2) AS INTEGER)",
        "month_number": "CAST(SUBSTR({0}, 6, 2) AS INTEGER)",
        "weekday_number": "(STRFTIME('%w', SUBSTR({0}, 1, 10)) + 6) % 7 + 1",
        "micros": "(STRFTIME('%s', SUBSTR({0}, 1, 19)) * 1000000"
        " + CAST(SUBSTR({0}, 21, 6) AS INTEGER))",
        "least": "MIN({0}, {1})",
        "greatest": "MAX({0}, {1})",
    }
    nan_families = frozenset()
    character_function = "CHAR"

    def quoted(self, name: str) -> str:
        """In backticks, as an unknown name in double quotes would be read as a string."""
        return sql_of(quoted(name), "mysql")

    def boolean(self, value: bool) -> exp.Expr:
        """TRUE would mean a column of that name if there is one."""
        return number(int(value))

    def fraction(self, value: float, with_exponent: bool = False) -> exp.Expr:
        """A longer spelling, where the shortest one might be read as a neighbouring double.

        SQLite rounds twice, which matters near the middle of two doubles, and errs on tiny numbers.
        """
        if 0 < abs(value) < 1e-270:
            scaled, scale = (number(f"{part:.17e}") for part in (value * 2.0**200, 2.0**-200))
            return exp.Paren(this=exp.Mul(this=scaled, expression=scale))
        gap = Fraction(math.ulp(math.nextafter(value, 0)))
        is_safe = abs(Fraction(repr(value)) - Fraction(value)) < gap * Fraction(49, 100)
        return super().fraction(value, with_exponent) if is_safe else number(f"{value:.17e}")

    def infinity(self, value: float) -> exp.Expr:
        return number("-9e999" if value < 0 else "9e999")

    def moment(self, value: date | time) -> exp.Expr:
        return utc_text(value)

    def exported_column(self, attribute: Attribute) -> exp.Expr:
        name = self.identifier(attribute.name)
        if attribute.derivation:
            return verbatim(name)
        return verbatim(_FROM_TEXT.get(attribute.family, "{0}").format(name))

    def comparable(self, attribute: Attribute, column: exp.Expr) -> exp.Expr:
        if attribute.family in _FULL_WIDTH:
            return verbatim(_FULL_WIDTH[attribute.family].format(self.sql(column)))
        if attribute.family is Family.TEXT:
            # The column may be declared NOCASE or RTRIM.
            return exp.Collate(this=column, expression=verbatim("BINARY"))
        return super().comparable(attribute, column)

    def operand(self, value: Value, condition: Condition, column: exp.Expr) -> exp.Expr:
        """A moment is text with every digit, in UTC."""
        if isinstance(value, time):
            return exp.Literal.string(value.isoformat("microseconds"))
        if isinstance(value, datetime):
            moment = value.astimezone(UTC).replace(tzinfo=None) if value.tzinfo else value
            return exp.Literal.string(moment.isoformat(" ", "microseconds"))
        return super().operand(value, condition, column)

    def in_zone(self, instant: str, zone: str, column: str | None) -> str:
        self.refuse_zone(zone)
        return instant

    def nan_on_top(self, value: exp.Expr) -> exp.Expr:
        """SQLite makes it NULL."""
        finite = call("MIN", value, number(sys.float_info.max))
        return call("COALESCE", finite, self.double(math.inf))

    def greatest(self, values: Sequence[exp.Expr]) -> exp.Expr:
        if len(values) > _MOST_ARGUMENTS:
            half = len(values) // 2
            values = [self.greatest(values[:half]), self.greatest(values[half:])]
        return values[0] if len(values) == 1 else call("MAX", *values)

    def remainder(self, value: exp.Expr, divisor: int) -> exp.Expr:
        """Its MOD is optional, and works in floating point."""
        operand = value if isinstance(value, exp.Anonymous) else exp.Paren(this=value)
        return exp.Mod(this=operand, expression=number(divisor))

    def whole_type(self, largest: int) -> str | None:
        if largest >= 2**63:
            raise SqlsqError(
                "The votes are too large for SQLite to add up exactly. Learn with smaller weights."
            )
        return super().whole_type(largest)
