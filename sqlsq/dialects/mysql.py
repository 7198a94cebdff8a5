"""MySQL and MariaDB, which have no NaN and no infinity."""

from collections.abc import Mapping, Sequence
from datetime import date, time
from typing import ClassVar

from sqlglot import exp

from sqlsq.db.trees import call, number, verbatim
from sqlsq.dialects.base import Dialect, is_instant, utc_text
from sqlsq.model.attributes import TEXTS, Attribute, Value
from sqlsq.model.conditions import Condition
from sqlsq.model.text import UNPRINTABLE


class MySQL(Dialect):
    name = "mysql"
    # In MariaDB, a table in a subquery cannot see the outer row.
    ranking = (
        "COALESCE((SELECT REPLACE(SUBSTRING_INDEX(GROUP_CONCAT(sq_name\n"
        "  ORDER BY CASE sq_place\n    {entries}\n  END DESC, sq_place SEPARATOR '|~|'"
        "), '|~|', {most}), '|~|', ',')\n  FROM ({names}) AS parts\n"
        "  WHERE CASE sq_place\n    {entries}\n  END > 0), '')",
        "WHEN {place} THEN\n  {part}",
        "",
    )
    place_function = "INSTR"
    spellings: ClassVar[Mapping[str, str]] = {
        **Dialect.spellings,
        "timestamp": "CAST({0} AS DATETIME(6))",
        "instant_now": "UTC_TIMESTAMP(6)",
        "weekday_number": "WEEKDAY({0}) + 1",
        "micros": "TIMESTAMPDIFF(MICROSECOND, '1970-01-01', {0})",
        "length": "CHAR_LENGTH({0})",
        "lower": "CAST(LOWER(CONVERT({0} USING utf8mb4)) AS BINARY)",
    }
    has_values_lists = False
    nan_families = frozenset()

    def infinity(self, value: float) -> exp.Expr:
        return number("-1.7976931348623157e308" if value < 0 else "1.7976931348623157e308")

    def moment(self, value: date | time) -> exp.Expr:
        """As plain text, a time would be rounded to its column's whole seconds."""
        text = utc_text(value)
        return verbatim(f"TIME {self.sql(text)}") if isinstance(value, time) else text

    def operand(self, value: Value, condition: Condition, column: exp.Expr) -> exp.Expr:
        operand = super().operand(value, condition, column)
        if not is_instant(value):
            return operand
        zone = self._zone_of(condition.attribute.name)
        return call("CONVERT_TZ", operand, exp.Literal.string("+00:00"), verbatim(zone))

    def in_zone(self, instant: str, zone: str, column: str | None) -> str:
        """A named zone gives NULL on a server that has not loaded their tables."""
        self.refuse_zone(zone)
        return f"CONVERT_TZ({instant}, {self._zone_of(column)}, '+00:00')" if column else instant

    def _zone_of(self, column: str) -> str:
        """A TIMESTAMP is shown in the session's zone. A DATETIME has none, and is taken as UTC."""
        if not self.exported_to:
            return "@@time_zone"
        *schema, table = (self.sql(self.text(part)) for part in self.exported_to)
        return (
            "(SELECT IF(COUNT(*) > 0, '+00:00', @@time_zone) FROM information_schema.columns"
            f" WHERE table_schema = {schema[-1] if schema else 'DATABASE()'}"
            f" AND table_name = {table} AND column_name = {self.sql(self.text(column))}"
            " AND data_type = 'datetime')"
        )

    def is_single(self, column: exp.Expr) -> exp.Expr:
        """Only a FLOAT loses digits when it is written as text. Where it loses none, no matter."""
        return exp.NEQ(this=call("CONCAT", column), expression=column.copy())

    def text(self, text: str) -> exp.Expr:
        """It means the same in every SQL mode, and whatever the connection's character set is."""
        if UNPRINTABLE.search(text) or "\\" in text:
            return verbatim(f"_utf8mb4 X'{text.encode().hex()}'")
        plain = exp.Literal.string(text)
        return plain if text.isascii() else verbatim(f"_utf8mb4 {self.sql(plain)}")

    def joined(self, texts: Sequence[exp.Expr]) -> exp.Expr:
        """Its || means OR."""
        return call("CONCAT", *texts)

    def comparable(self, attribute: Attribute, column: exp.Expr) -> exp.Expr:
        """The usual collations ignore letter case, accents and trailing spaces. Bytes do not."""
        if attribute.family in TEXTS:
            return verbatim(f"CAST(CONVERT({self.sql(column)} USING utf8mb4) AS BINARY)")
        return column
