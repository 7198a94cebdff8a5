"""Snowflake."""

from collections.abc import Mapping
from typing import ClassVar

from sqlsq.dialects.base import STANDARD_WORDS, Dialect

_OWN_WORDS = """ALTER BETWEEN BY CONNECT CURRENT DELETE DROP EXISTS FOLLOWING INCREMENT INSERT MINUS
    OF QUALIFY REGEXP REVOKE RLIKE ROW ROWS SAMPLE SET START TRIGGER TRY_CAST UPDATE VALUES
    WHENEVER"""


class Snowflake(Dialect):
    name = "snowflake"
    ranking = (
        "ARRAY_TO_STRING(TRANSFORM(FILTER(ARRAY_SLICE(ARRAY_SORT(ARRAY_CONSTRUCT(\n  {entries}\n"
        "), FALSE), 0, {most}), own -> own[0] > 0), own -> own[2]), ',')",
        "ARRAY_CONSTRUCT(\n  {part},\n  -{place}, {name})",
        ",",
    )
    # It keeps an unquoted name in capitals, so a quoted "score" would rarely be found.
    usual_names = "plain"
    reserved_words = STANDARD_WORDS.union(_OWN_WORDS.split())
    nanosecond_timestamp = "TIMESTAMPNTZ"
    spellings: ClassVar[Mapping[str, str]] = {
        **Dialect.spellings,
        "timestamp": "CAST({0} AS TIMESTAMP_NTZ)",
        "local": "CAST(CONVERT_TIMEZONE({zone}, {0}) AS TIMESTAMP_NTZ)",
        "now": "CAST(CURRENT_TIMESTAMP AS TIMESTAMP_NTZ)",
        "weekday_number": "DAYOFWEEKISO({0})",
        "micros": "DATE_PART(EPOCH_MICROSECOND, CAST({0} AS TIMESTAMP_NTZ))",
    }
    has_values_lists = False
    has_double_literals = False
    has_unicode_escapes = True
    plain_timestamp = "TIMESTAMPNTZ"
    infinity_word = "inf"
