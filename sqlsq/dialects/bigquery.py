"""BigQuery."""

import math
import sys

from sqlglot import exp

from sqlsq.db.trees import call, case, number
from sqlsq.dialects.base import Dialect


class BigQuery(Dialect):
    name = "bigquery"
    has_values_lists = False
    has_unicode_escapes = True
    infinity_word = "inf"

    def is_nan(self, column: exp.Expr) -> exp.Expr:
        return call("IS_NAN", column)

    def nan_on_top(self, value: exp.Expr) -> exp.Expr:
        """Here NaN fails every comparison."""
        finite = call("LEAST", value.copy(), number(sys.float_info.max))
        return case([(self.is_nan(value), self.infinity(math.inf))], finite)
