"""DuckDB."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from sqlglot import exp

from sqlsq.db.trees import call, number, verbatim
from sqlsq.dialects.base import CopyingCase, Dialect
from sqlsq.model.attributes import Attribute, Family


class DuckDB(CopyingCase):
    name = "duckdb"
    ranking = (
        "array_to_string(list_transform(list_filter(list_sort([\n  {entries}\n"
        "], 'DESC')[:{most}], lambda own: own.part > 0), lambda own: own.name), ',')",
        "{{'part':\n  {part},\n  'place': -{place}, 'name': {name}}}",
        ",",
    )
    spellings: ClassVar[Mapping[str, str]] = {
        **Dialect.spellings,
        "hour": "HOUR({0})",
        "day": "DAY({0})",
        "weekday": "DAYNAME({0})",
        "month": "MONTHNAME({0})",
        "micros": "EPOCH_US({0})",
        "instant_micros": "EPOCH_US({0})",
    }
    has_odd_dates = True
    nanosecond_timestamp = "TIMESTAMP_NS"
    element_function, position_function = "LIST_EXTRACT", "LIST_POSITION"

    def typed_as(self, target: Attribute, prediction: exp.Expr) -> exp.Expr:
        if target.family in (Family.TEXT, Family.BOOLEAN):
            return prediction
        own_type = exp.DataType(this=exp.DType.USERDEFINED, kind=target.type)
        return exp.Cast(this=prediction, to=own_type)

    def is_nan(self, column: exp.Expr) -> exp.Expr:
        return call("ISNAN", column)

    def unless_empty(self, array: exp.Expr, empty: exp.Expr) -> exp.Expr:
        """NULLIF would plan the array twice, and work it out twice."""
        filled = call(
            "list_filter", call("list_value", array), verbatim("lambda own: len(own) > 0")
        )
        return call("list_extract", filled, number(1))

    def long_lookup(self, key: exp.Expr, results: Sequence[tuple[int, exp.Expr]]) -> exp.Expr:
        position = call("LIST_POSITION", verbatim(str([at for at, _ in results])), key)
        return call("LIST_EXTRACT", exp.Array(expressions=[end for _, end in results]), position)
