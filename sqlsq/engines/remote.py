"""What the engines outside DuckDB share: interruptible calls, and errors that keep secrets."""

import re
from abc import abstractmethod
from collections.abc import Callable
from typing import TypeVar
from urllib.parse import unquote

from sqlsq.core.errors import SqlsqError
from sqlsq.db.catalog import Table
from sqlsq.db.queries import checked_query, is_query
from sqlsq.db.scratch import Scratch
from sqlsq.db.worker import Worker
from sqlsq.engines.base import Engine

T = TypeVar("T")

_SECRET_OPTION = re.compile(r"[?&;][^=&;]*(?:password|token|secret|key|auth)[^=&;]*=([^&;]*)", re.I)
_USER_AND_PASSWORD = re.compile(r"\w+://[^:/@]*:(?!\d+(?:[/?;]|$))(.*)@", re.DOTALL)
# Up to the colon before the password. A colon before a port does not count.
_USER = re.compile(r"\w+://([^:/?]*)(?:@|:(?!\d+(?:[/?;]|$)).*@)", re.DOTALL)
_LONGEST_CAUSE = 300


def with_plain_user(url: str) -> str:
    """A driver would take all after an @ in the user's name for the host, and quote it.

    >>> with_plain_user("postgresql://me@corp:secret@host/db")
    'postgresql://me%40corp:secret@host/db'
    """
    found = _USER.match(url)
    if found is None:
        return url
    return url[: found.start(1)] + found[1].replace("@", "%40") + url[found.end(1) :]


def secrets_in(url: str) -> list[str]:
    """Longest first. A password that would make the URL parse wrongly is refused unshown."""
    password = _USER_AND_PASSWORD.match(url.partition("?")[0]) or _USER_AND_PASSWORD.match(url)
    if password and re.search(r"[@/?]", password[1]):
        raise SqlsqError(
            "The password in --engine holds @, / or ?. Write them as %40, %2F and %3F."
        )
    found = [*_SECRET_OPTION.findall(url), *([password[1]] if password else [])]
    return sorted({*found, *map(unquote, found)} - {""}, key=len, reverse=True)


class RemoteEngine(Engine):
    """The URL is used to connect and then forgotten, but for the secrets to keep out of errors."""

    name: str
    holds_votes = False

    def __init__(self, scratch: Scratch, secrets: list[str]) -> None:
        super().__init__(scratch)
        self._secrets = secrets
        self._worker = Worker(self.cancel)

    def source(self, source: str) -> Table:
        if is_query(source):
            return self.query_table(checked_query(source, self.dialect.name))
        return self.table(source)

    @abstractmethod
    def query_table(self, query: str) -> Table:
        """The query's rows, which stay the same until the engine is closed."""

    @abstractmethod
    def table(self, name: str) -> Table:
        """A table or view of the engine, with its columns' types as DuckDB spells them."""

    @abstractmethod
    def cancel(self) -> None:
        """Stops the statement that another thread is running."""

    def close(self) -> None:
        self._worker.close()

    def run(self, sql: str | None, purpose: str, call: Callable[[], T]) -> T:
        if sql is not None:
            self.session.events.sql(f"{purpose}, in {self.name}", sql)
        try:
            return self._worker.run(call)
        except SqlsqError:
            raise
        except Exception as error:
            cause = self.cause_of(error)
        for secret in self._secrets:
            cause = cause.replace(secret, "***")
        # Raised outside the handler, so that no traceback carries the driver's own message.
        raise SqlsqError(f"Could not {purpose} in {self.name}: {cause[:_LONGEST_CAUSE]}")

    def cause_of(self, error: Exception) -> str:
        return next(iter(str(error).strip().splitlines()), type(error).__name__)
