"""Replaces a table in Spark, which has no transactions: by renaming, so the old one can return."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from sqlsq.core.errors import SqlsqError
from sqlsq.db import trees
from sqlsq.db.scratch import unique_name


def spark_name(path: Sequence[str]) -> str:
    return trees.sql_of(trees.table(*path), "spark")


@dataclass(frozen=True)
class Replacement:
    path: tuple[str, ...]
    execute: Callable[[str], object]
    exists: Callable[[Sequence[str]], bool]

    def write(self, query: str) -> None:
        """The rename is tried on the draft first, so a catalog that cannot do it loses nothing."""
        first, draft, old = (unique_name(label) for label in ("draft", "draft", "old"))
        name = self.path[-1]
        try:
            self.execute(f"CREATE TABLE {self._sql(first)} AS {query}")
            parts = self._parts_to_rename(first, draft)
            self._rename(name, old, parts)
            self._rename(draft, name, parts)
        except BaseException as error:
            self._undo(old, error)
            raise
        finally:
            for each in (first, draft):
                with suppress(SqlsqError):
                    self.execute(f"DROP TABLE IF EXISTS {self._sql(each)}")
        self.execute(f"DROP TABLE {self._sql(old)}")

    def _parts_to_rename(self, first: str, draft: str) -> int:
        """How many parts a new name needs. Some catalogs take the first of three for a schema."""
        for parts in range(min(len(self.path), 2), len(self.path) + 1):
            with suppress(SqlsqError):
                self._rename(first, draft, parts)
                return parts
        raise SqlsqError(
            f"Cannot replace {'.'.join(self.path)} safely, as its catalog does not rename tables."
            " Drop it yourself, or choose another name."
        )

    def _undo(self, old: str, error: BaseException) -> None:
        """It asks the catalog, since a rename may have happened although its answer was lost."""
        try:
            if self.exists(self._beside(old)) and not self.exists(self.path):
                self._parts_to_rename(old, self.path[-1])
        except SqlsqError:
            raise SqlsqError(f"{error} If the old table is gone, it is now called {old}.") from None

    def _rename(self, old: str, new: str, parts: int) -> None:
        self.execute(
            f"ALTER TABLE {self._sql(old)} RENAME TO {spark_name(self._beside(new)[-parts:])}"
        )
        if not self.exists(self._beside(new)):
            raise SqlsqError(f"Spark did not rename {old} to {new}.")

    def _beside(self, name: str) -> tuple[str, ...]:
        return (*self.path[:-1], name)

    def _sql(self, name: str) -> str:
        return spark_name(self._beside(name))
