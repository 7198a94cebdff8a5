"""Runs blocking database calls off the main thread, so that Ctrl-C is seen at once."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")

_POLL_SECONDS = 0.05


def await_done(future: Future[T]) -> None:
    # A timed wait, because a signal that lands on another thread wakes nobody.
    while not wait([future], _POLL_SECONDS).done:
        pass


class Worker:
    def __init__(self, cancel: Callable[[], object]) -> None:
        self._cancel = cancel
        self._thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix="sqlsq")
        self._is_bypassed = False

    @contextmanager
    def bypassed(self, is_bypassed: bool) -> Iterator[None]:
        """Ctrl-C can wait for a brief call, which the way to the thread would slow by a tenth."""
        before, self._is_bypassed = self._is_bypassed, is_bypassed
        try:
            yield
        finally:
            self._is_bypassed = before

    def run(self, call: Callable[[], T]) -> T:
        # Only the main thread ever sees Ctrl-C.
        if self._is_bypassed or threading.current_thread() is not threading.main_thread():
            return _called_here(call)
        future = self._thread.submit(call)
        try:
            await_done(future)
        except KeyboardInterrupt:
            # Repeated, because a cancellation that comes before its statement starts is lost.
            while not future.done():
                self._cancel()
                wait([future], _POLL_SECONDS)
            raise
        return future.result()

    def close(self) -> None:
        self._thread.shutdown()


def _called_here(call: Callable[[], T]) -> T:
    try:
        return call()
    except RuntimeError as error:
        # DuckDB looks for Ctrl-C between its tasks, and renames it.
        if str(error) == "Query interrupted":
            raise KeyboardInterrupt from None
        raise
