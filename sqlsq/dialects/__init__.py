"""One class for each SQL dialect, and conditions as SQL in any of them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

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


Names = Literal["quoted", "plain"]


def dialect_named(
    name: str, names: Names | None = None, exported_to: Sequence[str] | None = None
) -> "Dialect":
    known = _OTHER_NAMES.get(name.lower(), name.lower())
    if known not in DIALECTS:
        raise SqlsqError(f"There is no dialect '{name}'.{suggestion(name, DIALECTS)}")
    dialect: Dialect = imported(f"dialects.{DIALECTS[known]}")(names, exported_to)
    return dialect
