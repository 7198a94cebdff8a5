"""Ctrl-C cancels the statement on the server."""

import signal
import subprocess
import time

from tests.support import SQLSQ


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def interrupt_while(is_running, url, tmp_path):
    command = [*SQLSQ, "induce", tmp_path / "runs.duckdb", "endless", "--engine", url]
    with subprocess.Popen(command) as process:
        try:
            wait_until(is_running)
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == 130
        finally:
            process.kill()
    wait_until(lambda: not is_running(), 30)


def test_in_postgres(postgres, tmp_path):
    postgres.rows("CREATE VIEW endless AS SELECT 1 AS a, pg_sleep(600)::text AS y")
    sleeping = "SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
    interrupt_while(lambda: postgres.connection.execute(sleeping).rowcount, postgres.url, tmp_path)


def test_in_spark(spark, tmp_path):
    spark.rows("CREATE VIEW endless AS SELECT id % 9 AS a, id % 2 AS y FROM range(10000000000000)")

    def is_in_a_long_task():
        """Brief jobs come first, and Spark loses a cancellation that falls between two jobs."""
        before = spark.running_tasks()
        time.sleep(3)
        return before & spark.running_tasks()

    interrupt_while(is_in_a_long_task, spark.url, tmp_path)
    assert not spark.running_tasks()
