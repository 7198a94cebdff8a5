"""Opens the one transaction in which a command runs."""

from typing import Any, ClassVar

import psycopg
from psycopg.abc import Buffer
from psycopg.adapt import Loader

from sqlsq.core.errors import SqlsqError
from sqlsq.core.moments import Kind, Moment, parse_moment
from sqlsq.db.session import Row
from sqlsq.db.statements import statement

OLDEST_SERVER = 14
_DEFAULTS: dict[str, Any] = {"connect_timeout": 10, "application_name": "sqlsq"}
_MOMENTS = {"date": "date", "time": "time", "timestamp": "timestamp", "timestamptz": "instant"}


class _MomentLoader(Loader):
    """The driver's own fail on infinity, far years and 24:00."""

    kind: ClassVar[Kind]

    def load(self, data: Buffer) -> Moment:
        return parse_moment(bytes(data).decode(), self.kind)


def connect(url: str) -> psycopg.Connection[Row]:
    try:
        options = psycopg.conninfo.conninfo_to_dict(url)
    except psycopg.Error:
        # The driver's message would quote the URL.
        raise SqlsqError("--engine is no valid URL: postgresql://user@host:port/db.") from None
    settings = _DEFAULTS | options | {"client_encoding": "UTF8"}
    # Behind a pooler, a prepared statement would stay for the next client.
    connection = psycopg.connect(
        psycopg.conninfo.make_conninfo("", **settings), prepare_threshold=None
    )
    if connection.info.server_version < OLDEST_SERVER * 10_000:
        connection.close()
        raise SqlsqError(f"sqlsq needs PostgreSQL {OLDEST_SERVER} or later.")
    for type_, kind in _MOMENTS.items():
        connection.adapters.register_loader(type_, type(type_, (_MomentLoader,), {"kind": kind}))
    connection.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
    connection.execute(statement("postgres/settings"))
    return connection
