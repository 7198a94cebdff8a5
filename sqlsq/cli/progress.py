"""Shows long work on standard error: a bar in a terminal, an occasional line in a log."""

import sys
import threading
import time
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

_SECONDS_BEFORE_BAR = 0.7
_SECONDS_BETWEEN_LINES = 10.0


class ProgressBar:
    def __init__(self, margin: str) -> None:
        self._margin = margin
        self._label = ""
        self._share: float | None = None
        self._last_line = time.monotonic()
        self._timer: threading.Timer | None = None
        self._bar: Progress | None = None
        self._lock = threading.Lock()

    def update(self, label: str, share: float | None) -> None:
        with self._lock:
            self._label, self._share = label, share
            if not sys.stderr.isatty():
                self._log()
            elif self._bar:
                self._draw(self._bar)
            elif not self._timer:
                # On a timer, so that one long statement gets a bar too and quick work none.
                self._timer = threading.Timer(_SECONDS_BEFORE_BAR, self._show)
                self._timer.daemon = True
                self._timer.start()

    def hide(self) -> None:
        with self._lock:
            if self._timer:
                self._timer.cancel()
            if self._bar:
                self._bar.stop()
            self._timer = self._bar = None

    def _log(self) -> None:
        if time.monotonic() - self._last_line > _SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            share = "" if self._share is None else f" ({self._share:.0%})"
            print(f"{self._margin}{self._label}{share}", file=sys.stderr)

    def _show(self) -> None:
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

        with self._lock:
            if self._timer is not threading.current_thread():
                return
            self._bar = Progress(
                TextColumn("{task.description}", markup=False),
                BarColumn(),
                TimeElapsedColumn(),
                console=Console(stderr=True),
                transient=True,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._bar.add_task("")
            self._draw(self._bar)
            self._bar.start()

    def _draw(self, bar: "Progress") -> None:
        [task] = bar.tasks
        task.description = self._label
        task.total = None if self._share is None else 1
        task.completed = self._share or 0
