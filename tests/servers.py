"""Real servers for tests: each is thrown away afterwards, and listens on loopback only."""

import getpass
import os
import secrets
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from tests.support import program


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def postgres_server():
    """Yields the URL of an empty UTF-8 database. Its superuser has a random password."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    programs = Path(program("initdb", *debian)).resolve().parent
    # PostgreSQL refuses to run as root.
    user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None
    password, port = secrets.token_hex(8), free_port()

    with tempfile.TemporaryDirectory(prefix="sqlsq-postgres-") as folder:
        data, log, secret = (Path(folder, name) for name in ("data", "log", "password"))
        secret.write_text(password)
        if user:
            shutil.chown(folder, user)
            shutil.chown(secret, user)

        def run(name, *arguments):
            command = [programs / name, "--pgdata", data, *arguments]
            done = subprocess.run(command, user=user, cwd=folder, capture_output=True, text=True)
            assert done.returncode == 0, done.stderr + (log.read_text() if log.exists() else "")

        access = ["--username=sqlsq", "--auth=scram-sha-256", f"--pwfile={secret}"]
        run("initdb", *access, "--encoding=UTF8", "--locale=C", "--no-sync")
        with (data / "postgresql.conf").open("a") as settings:
            settings.write(f"port = {port}\nlisten_addresses = '127.0.0.1'\n")
            settings.write("unix_socket_directories = ''\nfsync = off\n")
        run("pg_ctl", "start", "--wait", "--log", log)
        try:
            yield f"postgresql://sqlsq:{password}@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "stop", "--wait", "--mode=immediate")


@contextmanager
def mysql_server():
    """Yields a function that runs SQL in an empty MariaDB database, and returns rows of text."""
    server, install, client = (
        program(name, "/usr/sbin") for name in ("mariadbd", "mariadb-install-db", "mariadb")
    )
    password, port = secrets.token_hex(8), free_port()
    with tempfile.TemporaryDirectory(prefix="sqlsq-mysql-") as folder:
        log, setup = Path(folder, "log.err"), Path(folder, "setup.sql")
        own = ["--no-defaults", f"--datadir={folder}/data", "--innodb-log-file-size=4M"]
        own += [f"--user={getpass.getuser()}", "--skip-name-resolve"]
        subprocess.run([install, *own, "--skip-test-db"], check=True, capture_output=True)
        setup.write_text(
            "CREATE DATABASE shop CHARACTER SET utf8mb4;\n"
            f"GRANT ALL ON *.* TO sqlsq@'127.0.0.1' IDENTIFIED BY '{password}';\n"
        )
        own += ["--bind-address=127.0.0.1", f"--port={port}", f"--socket={folder}/socket"]
        command = [client, "--no-defaults", "--host=127.0.0.1", f"--port={port}", "--user=sqlsq"]
        command += ["--batch", "--skip-column-names", "--comments", "--binary-mode"]
        command += ["--default-character-set=utf8mb4", "shop"]

        def rows(sql):
            variables = os.environ | {"MYSQL_PWD": password}
            done = subprocess.run(command, input=sql.encode(), capture_output=True, env=variables)
            assert done.returncode == 0, done.stderr.decode()
            return [line.split("\t") for line in done.stdout.decode().split("\n")[:-1]]

        log.touch()
        process = subprocess.Popen([server, *own, f"--init-file={setup}", f"--log-error={log}"])
        try:
            deadline = time.monotonic() + 60
            while "ready for connections" not in log.read_text():
                assert process.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.1)
            yield rows
        finally:
            process.kill()
            process.wait()
