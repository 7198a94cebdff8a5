"""The settings that our statements need, of a server that may refuse to tell or change them."""

from contextlib import suppress
from typing import Any, NamedTuple

from sqlsq.core.errors import SqlsqError


class _Need(NamedTuple):
    value: str
    marker: str  # only a statement that holds it is at risk without the setting
    probe: str  # is true if the server behaves as with the setting


_NEEDS = {
    "spark.sql.variable.substitute": _Need("false", "${", "length('${sqlsq}') = 8"),
    "spark.sql.parser.escapedStringLiterals": _Need("false", "\\", r"length('\\') = 1"),
    "spark.sql.groupByOrdinal": _Need(
        "true", "GROUP BY", "(SELECT count(*) FROM (SELECT id FROM range(2) GROUP BY 1)) = 2"
    ),
}


class Settings:
    def __init__(self, spark: Any) -> None:
        self._spark = spark
        self._before: dict[str, str] = {}
        self._lacking = [key for key in _NEEDS if not self._set(key) and not self._behaves(key)]

    def _set(self, key: str) -> bool:
        """What cannot be read is not set either, as it could not be put back."""
        with suppress(Exception):
            if (before := self._spark.conf.get(key)) != _NEEDS[key].value:
                self._spark.conf.set(key, _NEEDS[key].value)
                self._before[key] = before
            return True
        return False

    def _behaves(self, key: str) -> bool:
        with suppress(Exception):
            return bool(self._spark.sql(f"SELECT {_NEEDS[key].probe}").collect()[0][0])
        return False

    def check(self, statement: str) -> None:
        for key in self._lacking:
            value, marker, _ = _NEEDS[key]
            if marker in statement:
                raise SqlsqError(
                    f"Spark would misread the {marker} in a statement, and refuses to set"
                    f" {key} to {value}."
                )

    def restore(self) -> None:
        for key, value in self._before.items():
            self._spark.conf.set(key, value)
