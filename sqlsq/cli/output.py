"""Everything that reaches the terminal passes through here."""

import json
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

from sqlsq.cli.progress import ProgressBar
from sqlsq.core.advice import typed
from sqlsq.core.events import Step
from sqlsq.core.presentation import aligned, plain_data, printable
from sqlsq.db.script import standalone
from sqlsq.render.summary import Summary
from sqlsq.render.terminal import summary_lines, wrapped

_PATIENCE = 5  # seconds


class Output:
    """With --json only `document` writes to standard output; without it, all but `document`.

    Where statements are shown, lines and notes are comments, so that the whole is a script.
    """

    def __init__(self, as_json: bool = False, shows_sql: bool = False) -> None:
        self.as_json = as_json
        self._margin = "-- " if shows_sql else ""
        self._steps: list[Step] = []
        self._waiting: list[str] | None = None
        self._waiting_until = 0.0
        self._bar = ProgressBar(self._margin)

    def line(self, text: str = "") -> None:
        if not self.as_json:
            self._bar.hide()
            print(self._margin + printable(text))

    def lines(self, text: str) -> None:
        """Text whose line breaks are the program's own."""
        for line in text.split("\n"):
            self.line(line)

    def table(self, header: Sequence[str], rows: Iterable[Sequence[Any]], indent: int = 0) -> None:
        for line in aligned(header, rows):
            self.line(" " * indent + line)

    def summary(self, summary: Summary) -> None:
        for line in summary_lines(summary):
            self.line(line)

    def document(self, data: Any) -> None:
        if self.as_json:
            self._bar.hide()
            if self._steps:
                data = {**data, "trace": [asdict(step) for step in self._steps]}
            print(json.dumps(plain_data(data), indent=2, allow_nan=False))

    def note(self, text: str) -> None:
        if self._waiting is not None and time.monotonic() < self._waiting_until:
            self._waiting.append(text)
            return
        self._release()
        self._bar.hide()
        sys.stdout.flush()
        for line in wrapped(printable(text)) if sys.stderr.isatty() else [printable(text)]:
            print(self._margin + line, file=sys.stderr)

    @contextmanager
    def notes_last(self) -> Iterator[None]:
        """They follow the results, unless those take so long that a warning must not wait."""
        self._waiting, self._waiting_until = [], time.monotonic() + _PATIENCE
        try:
            yield
        finally:
            self._release()

    def _release(self) -> None:
        notes, self._waiting = self._waiting or [], None
        for note in notes:
            self.note(note)

    def hint(self, purpose: str, *arguments: str) -> None:
        """Points a person to the next command."""
        if not self.as_json:
            self.note(f"{purpose}: {typed('sqlsq', *arguments)}")

    def step(self, step: Step) -> None:
        if self.as_json:
            self._steps.append(step)
            return
        self.line(step.title)
        if step.rows:
            self.table(step.columns, step.rows, indent=2)
        if step.outcome:
            self.line(f"  => {step.outcome}")
        self.line()

    def sql(self, purpose: str, statement: str) -> None:
        self._bar.hide()
        for line in (f"-- {purpose}", *f"{standalone(statement)};".split("\n"), ""):
            print(printable(line), file=sys.stderr if self.as_json else sys.stdout)

    def progress(self, label: str, share: float | None) -> None:
        if time.monotonic() >= self._waiting_until:
            self._release()
        self._bar.update(printable(label), share)

    def end_progress(self) -> None:
        self._bar.hide()
