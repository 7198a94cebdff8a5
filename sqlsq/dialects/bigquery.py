"""BigQuery."""

import math
import sys
from collections.abc import Mapping
from datetime import date
from typing import ClassVar

from sqlglot import exp

from sqlsq.db.trees import call, case, number
from sqlsq.dialects.base import Dialect, is_instant, utc_text
from sqlsq.model.attributes import Value
from sqlsq.model.conditions import Condition


class BigQuery(Dialect):
    name = "bigquery"
    ranking = (
        "COALESCE((SELECT STRING_AGG(own.name, ',' ORDER BY own.part DESC, own.place LIMIT {most})"
        " FROM UNNEST([\n  {entries}\n]) AS own WHERE own.part > 0), '')",
        "STRUCT({place} AS place, {name} AS name,\n  {part} AS part)",
        ",",
    )
    place_function = "STRPOS"
    spellings: ClassVar[Mapping[str, str]] = {
        **Dialect.spellings,
        "timestamp": "CAST({0} AS DATETIME)",
        "local": "DATETIME({0}, {zone})",
        "now": "CURRENT_DATETIME()",
        "weekday": "FORMAT_DATETIME('%A', CAST({0} AS DATETIME))",
        "micros": "DATETIME_DIFF(CAST({0} AS DATETIME), DATETIME '1970-01-01', MICROSECOND)",
        "instant_micros": "UNIX_MICROS({0})",
    }
    has_values_lists = False
    has_unicode_escapes = True
    infinity_word = "inf"

    def operand(self, value: Value, condition: Condition, column: exp.Expr) -> exp.Expr:
        """Bare text takes its column's type. A DATETIME would not compare with a TIMESTAMP."""
        if isinstance(value, date) and not is_instant(value):
            return utc_text(value)
        return super().operand(value, condition, column)

    def is_nan(self, column: exp.Expr) -> exp.Expr:
        return call("IS_NAN", column)

    def nan_on_top(self, value: exp.Expr) -> exp.Expr:
        """Here NaN fails every comparison."""
        finite = call("LEAST", value.copy(), number(sys.float_info.max))
        return case([(self.is_nan(value), self.infinity(math.inf))], finite)
