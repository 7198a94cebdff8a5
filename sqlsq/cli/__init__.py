"""The command line: it parses, calls the Python API and prints."""

import io
import os
import signal
import sys
import threading
from contextlib import suppress
from types import FrameType

INTERRUPTED = 130
# Transactions make it safe to leave at any moment, so clean-up gets this long and no longer.
_CLEAN_UP_SECONDS = 0.6


def main() -> None:
    signal.signal(signal.SIGINT, _interrupt)
    _use_utf8()
    try:
        from sqlsq.cli.commands import app

        # On Windows, Typer would expand a quoted pattern such as "sales/*.parquet".
        app(prog_name="sqlsq", windows_expand_args=False)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    finally:
        try:
            sys.stdout.flush()
        except OSError:
            # Python flushes again on its way out, and would complain.
            with suppress(OSError):
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _use_utf8() -> None:
    """Files and pipes are UTF-8 in any locale. A terminal shows what it lacks as an escape."""
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


def _interrupt(number: int, frame: FrameType | None) -> None:
    deadline = threading.Timer(_CLEAN_UP_SECONDS, os._exit, [INTERRUPTED])
    deadline.daemon = True
    deadline.start()
    raise KeyboardInterrupt
