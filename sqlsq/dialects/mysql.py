"""MySQL and MariaDB, which have no NaN and no infinity."""

from datetime import date, time

from sqlglot import exp

from sqlsq.db.trees import call, number, verbatim
from sqlsq.dialects.base import Dialect, is_instant, utc_text
from sqlsq.model.attributes import TEXTS, Attribute
from sqlsq.model.text import UNPRINTABLE


class MySQL(Dialect):
    name = "mysql"
    nan_families = frozenset()

    def infinity(self, value: float) -> exp.Expr:
        return number("-1.7976931348623157e308" if value < 0 else "1.7976931348623157e308")

    def moment(self, value: date | time) -> exp.Expr:
        text = utc_text(value)
        if is_instant(value):
            return call("CONVERT_TZ", text, exp.Literal.string("+00:00"), verbatim("@@time_zone"))
        return text

    def text(self, text: str) -> exp.Expr:
        """It means the same in every SQL mode, and whatever the connection's character set is."""
        if UNPRINTABLE.search(text) or "\\" in text:
            return verbatim(f"_utf8mb4 X'{text.encode().hex()}'")
        plain = exp.Literal.string(text)
        return plain if text.isascii() else verbatim(f"_utf8mb4 {self.sql(plain)}")

    def comparable(self, attribute: Attribute, column: exp.Expr) -> exp.Expr:
        """The usual collations ignore letter case, accents and trailing spaces. Bytes do not."""
        if attribute.family in TEXTS:
            return verbatim(f"CAST(CONVERT({self.sql(column)} USING utf8mb4) AS BINARY)")
        return column
