"""Spark SQL."""

from collections.abc import Mapping, Sequence
from datetime import date, time
from typing import ClassVar

from sqlglot import exp

from sqlsq.db.trees import call, number, verbatim
from sqlsq.dialects.base import CopyingCase, Dialect, utc_text
from sqlsq.model.attributes import Attribute


class Spark(CopyingCase):
    name = "spark"
    ranking = (
        "ARRAY_JOIN(TRANSFORM(FILTER(SLICE(SORT_ARRAY(ARRAY(\n  {entries}\n"
        "), FALSE), 1, {most}), own -> own.part > 0), own -> own.name), ',')",
        "NAMED_STRUCT('part',\n  {part},\n  'place', -{place}, 'name', {name})",
        ",",
    )
    spellings: ClassVar[Mapping[str, str]] = {
        **Dialect.spellings,
        "timestamp": "CAST({0} AS TIMESTAMP_NTZ)",
        "local": "CONVERT_TIMEZONE('UTC', {zone},"
        " TIMESTAMP_NTZ '1970-01-01' + UNIX_MICROS({0}) * INTERVAL 1 MICROSECOND)",
        "now": "LOCALTIMESTAMP()",
        "weekday_number": "WEEKDAY({0}) + 1",
        "micros": "TIMESTAMPDIFF(MICROSECOND, TIMESTAMP_NTZ '1970-01-01',"
        " CAST({0} AS TIMESTAMP_NTZ))",
        "instant_micros": "UNIX_MICROS({0})",
    }
    has_unicode_escapes = True
    plain_timestamp = "TIMESTAMPNTZ"
    array_brackets = ("ARRAY(", ")")
    element_function, position_function = "ELEMENT_AT", "ARRAY_POSITION"

    def moment(self, value: date | time) -> exp.Expr:
        """It has no type for a time of day."""
        return utc_text(value) if isinstance(value, time) else super().moment(value)

    def text(self, text: str) -> exp.Expr:
        """It would put a variable's value in the place of ${name}, even inside quotes."""
        if "${" in text:
            return verbatim(self._escaped(text).replace("${", "\\u0024{"))
        return super().text(text)

    def comparable(self, attribute: Attribute, column: exp.Expr) -> exp.Expr:
        if " COLLATE " in attribute.type:
            return call("COLLATE", column, exp.Literal.string("UTF8_BINARY"))
        return super().comparable(attribute, column)

    def is_single(self, column: exp.Expr) -> exp.Expr:
        return exp.EQ(this=call("TYPEOF", column), expression=exp.Literal.string("float"))

    def is_nan(self, column: exp.Expr) -> exp.Expr:
        return call("ISNAN", column)

    def long_lookup(self, key: exp.Expr, results: Sequence[tuple[int, exp.Expr]]) -> exp.Expr:
        pairs = call("MAP", *(part for at, end in results for part in (number(at), end)))
        return call("TRY_ELEMENT_AT", pairs, exp.cast(key, "INT", copy=False))
