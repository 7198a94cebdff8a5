"""One class for each SQL dialect, and conditions as SQL in any of them."""

from functools import cache
from typing import TYPE_CHECKING

from sqlsq.core.errors import SqlsqError, suggestion
from sqlsq.core.lazy import imported

if TYPE_CHECKING:
    from sqlsq.dialects.base import Dialect

DIALECTS = {
    "duckdb": "duckdb:DuckDB",
    "postgres": "postgres:Postgres",
    "sqlite": "sqlite:SQLite",
    "spark": "spark:Spark",
    "mysql": "mysql:MySQL",
    "snowflake": "snowflake:Snowflake",
    "bigquery": "bigquery:BigQuery",
}
_OTHER_NAMES = {"postgresql": "postgres", "sqlite3": "sqlite", "mariadb": "mysql"}


@cache
def dialect_named(name: str) -> "Dialect":
    known = _OTHER_NAMES.get(name.lower(), name.lower())
    if known not in DIALECTS:
        raise SqlsqError(f"There is no dialect '{name}'.{suggestion(name, DIALECTS)}")
    dialect: Dialect = imported(f"dialects.{DIALECTS[known]}")()
    return dialect
