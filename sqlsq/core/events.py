"""What the library tells its caller while it works. The library itself never prints."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Step:
    """One step of a search: what it looked at, its scored candidates, and what it chose."""

    title: str
    columns: Sequence[str] = ()
    rows: Sequence[Sequence[Any]] = ()
    outcome: str = ""


@dataclass
class Events:
    """Optional callbacks: notes, progress, search steps and executed statements."""

    on_note: Callable[[str], None] | None = None
    on_progress: Callable[[str, float | None], None] | None = None
    on_step: Callable[[Step], None] | None = None
    on_sql: Callable[[str, str], None] | None = None
    keeps_copies: bool = False  # of the files that statements read, so that those can run again

    @property
    def tracing(self) -> bool:
        return self.on_step is not None

    @contextmanager
    def collecting(self, notes: list[str]) -> Iterator[None]:
        """For work that is one round of many: gathers each note once, and hides its progress."""

        def remember(note: str) -> None:
            if note not in notes:
                notes.append(note)

        before = self.on_note, self.on_progress
        self.on_note, self.on_progress = remember, None
        try:
            yield
        finally:
            self.on_note, self.on_progress = before

    def note(self, text: str) -> None:
        if self.on_note:
            self.on_note(text)

    def progress(self, label: str, share: float | None = None) -> None:
        """`share` is the part done, from 0 to 1, where it is known."""
        if self.on_progress:
            self.on_progress(label, share)

    def step(self, step: Step) -> None:
        if self.on_step:
            self.on_step(step)

    def sql(self, purpose: str, statement: str) -> None:
        if self.on_sql:
            self.on_sql(purpose, statement)
