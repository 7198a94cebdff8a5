"""Snowflake."""

from sqlsq.dialects.base import Dialect


class Snowflake(Dialect):
    name = "snowflake"
    has_double_literals = False
    has_unicode_escapes = True
    plain_timestamp = "TIMESTAMPNTZ"
    infinity_word = "inf"
