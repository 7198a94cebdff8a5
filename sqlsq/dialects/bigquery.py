"""BigQuery."""

from sqlglot import exp

from sqlsq.db.trees import call
from sqlsq.dialects.base import Dialect


class BigQuery(Dialect):
    name = "bigquery"
    has_unicode_escapes = True
    infinity_word = "inf"

    def is_nan(self, column: exp.Expr) -> exp.Expr:
        return call("IS_NAN", column)
