"""Runs a command in a process that is killed at a chosen moment."""

import multiprocessing
import os
import signal
import sys
import threading

# Forked from a server that has done the imports, so that many deaths take little time.
_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload(["sqlsq.cli.commands", "sqlsq.runs.classifier", __name__])


def run_until(arguments, purpose, delay=0.0):
    """SIGKILL comes `delay` seconds after the first statement whose purpose holds that text."""
    process = _PROCESSES.Process(target=_run, args=([*map(str, arguments)], purpose, delay))
    process.start()
    process.join()
    return process.exitcode


def _run(arguments, fatal_purpose, delay):
    from sqlsq.cli import main
    from sqlsq.core.events import Events

    def die():
        os.kill(os.getpid(), signal.SIGKILL)

    def on_statement(self, purpose, statement):
        if fatal_purpose in purpose:
            threading.Timer(delay, die).start() if delay else die()

    Events.sql = on_statement
    sys.argv = ["sqlsq", *arguments]
    sys.stdout = sys.stderr = open(os.devnull, "w")  # noqa: SIM115
    main()
