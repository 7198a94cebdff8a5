"""Fills and queries the engines directly, without sqlsq."""

import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

import psycopg
import pytest

from tests.servers import free_port
from tests.support import program

_SECONDS_TO_START = 180


@contextmanager
def spark_server(folder, memory="2g"):
    """Yields the URL of a Spark Connect server on loopback."""
    program("java")
    if not find_spec("pyspark"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("pyspark is not installed")
    home, port = Path(find_spec("pyspark").origin).parent, free_port()
    settings = {
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": port,
        "spark.driver.host": "127.0.0.1",
        "spark.driver.memory": memory,
        "spark.sql.shuffle.partitions": 2 * os.cpu_count(),
        "spark.sql.warehouse.dir": folder / "warehouse",
        "spark.ui.enabled": "false",
    }
    command = [home / "bin" / "spark-submit", "--master", "local[*]"]
    command += ["--class", "org.apache.spark.sql.connect.service.SparkConnectServer"]
    command += [part for key, value in settings.items() for part in ("--conf", f"{key}={value}")]
    variables = {
        "SPARK_HOME": str(home),
        "SPARK_LOCAL_IP": "127.0.0.1",
        "PYSPARK_PYTHON": sys.executable,
    }
    with (folder / "log").open("w") as log:
        server = subprocess.Popen(
            command,
            cwd=folder,
            env=os.environ | variables,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    try:
        deadline = time.monotonic() + _SECONDS_TO_START
        while not _listens(port):
            assert server.poll() is None and time.monotonic() < deadline, (
                folder / "log"
            ).read_text()
            time.sleep(0.5)
        yield f"sc://127.0.0.1:{port}"
    finally:
        os.killpg(server.pid, signal.SIGKILL)
        server.wait()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Postgres:
    dialect = "postgres"

    def __init__(self, url):
        self.url = url
        self.connection = psycopg.connect(url, autocommit=True)

    def rows(self, sql):
        cursor = self.connection.execute(sql)
        return cursor.fetchall() if cursor.description else []

    def copy(self, duck, table):
        """Makes a table like the one of that name in a DuckDB connection."""
        spelling = {"DOUBLE": "float8", "FLOAT": "real", "VARCHAR": "text"}
        columns = ", ".join(
            '"{}" {}'.format(name.replace('"', '""'), spelling.get(type_, type_))
            for name, type_, *_ in duck.execute(f"DESCRIBE {table}").fetchall()
        )
        self.rows(f"DROP TABLE IF EXISTS {table} CASCADE; CREATE TABLE {table} ({columns})")
        with tempfile.TemporaryDirectory() as folder:
            duck.execute(f"COPY {table} TO '{folder}/rows.csv' (HEADER false)")
            with (
                self.connection.cursor().copy(f"COPY {table} FROM STDIN (FORMAT csv)") as copy,
                open(f"{folder}/rows.csv", "rb") as file,
            ):
                while block := file.read(1 << 20):
                    copy.write(block)
        self.rows(f"ANALYZE {table}")


class Spark:
    dialect = "spark"

    def __init__(self, url, folder):
        from pyspark.sql import SparkSession

        self.url, self.folder = url, folder
        self.session = SparkSession.builder.remote(url).create()
        self.session.conf.set("spark.sql.variable.substitute", "false")

    def rows(self, sql):
        return [tuple(row) for row in self.session.sql(sql).collect()]

    def running_tasks(self):
        """By the server's own log."""
        log = (self.folder / "log").read_text()
        started = set(re.findall(r"Running (task \S+ in stage \S+)", log))
        return started - set(
            re.findall(r"(?:Finished|killed|Exception in) (task \S+ in stage \S+)", log)
        )

    def copy(self, duck, table):
        file = Path(tempfile.mkdtemp(dir=self.folder), "rows.parquet")
        duck.execute(f"COPY {table} TO '{file}'")
        self.rows(f"DROP TABLE IF EXISTS {table}")
        self.rows(f"CREATE TABLE {table} USING parquet LOCATION '{file.parent}'")
