"""A file while it is being read: unpacked, decoded, and with a place for notes and scratch."""

import codecs
import gzip
import re
import shutil
import uuid
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from sqlsq.core.errors import SqlsqError
from sqlsq.db.session import Session
from sqlsq.db.statements import literal
from sqlsq.files import limits
from sqlsq.files.options import ReadOptions, Trained, TrainedOptions

Line = tuple[int, str]

# UTF-32 comes first, because its little-endian mark starts with UTF-16's.
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}


@dataclass
class InputFile:
    """`content` holds the bytes to read: the file itself, or its unpacked or decoded copy.

    `probe` is a second connection. What fails on it does not abort the caller's transaction.
    """

    path: Path
    options: ReadOptions
    scratch: Path
    probe: Session
    content: Path = field(init=False)
    trained: Trained = field(init=False)
    notes: list[str] = field(default_factory=list)
    # What the readers have found, for a run to remember.
    delimiter: str | None = None
    units_row: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        options = self.options
        self.trained = options.trained if isinstance(options, TrainedOptions) else Trained()
        self.content = self.path
        if self.start(2) == b"\x1f\x8b":
            self._unpack()

    @property
    def suffix(self) -> str:
        return unpacked_name(self.path).suffix.lower()

    def start(self, size: int) -> bytes:
        with self.content.open("rb") as stream:
            return stream.read(size)

    def new_file(self) -> Path:
        return self.scratch / uuid.uuid4().hex

    def refusal(self, cause: str, line: int | None = None) -> SqlsqError:
        return SqlsqError(f"{self.path}{f', line {line}' if line else ''}: {cause}")

    def check_width(self, columns: int, line: int | None = None) -> None:
        if columns > limits.MOST_COLUMNS:
            raise self.refusal(f"more than {limits.MOST_COLUMNS:,} columns, the limit.", line)

    def row_too_long(self, line: int | None) -> SqlsqError:
        limit = limits.megabytes(limits.LONGEST_ROW)
        return self.refusal(f"a row or cell is longer than {limit}, the limit.", line)

    def _unpack(self) -> None:
        most = max(limits.GZIP_ALLOWANCE, limits.GZIP_RATIO * self.path.stat().st_size)
        self.content = self.new_file()
        try:
            with gzip.open(self.path) as packed, self.content.open("wb") as unpacked:
                while chunk := packed.read(limits.MEGABYTE):
                    unpacked.write(chunk)
                    if unpacked.tell() > most:
                        raise self.refusal(
                            f"it unpacks to more than {limits.GZIP_RATIO} times its size, the"
                            " limit. If you trust it, unpack it first."
                        )
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise self.refusal(f"the gzip data is truncated or damaged ({error}).") from error

    def decode(self) -> None:
        """Makes `content` UTF-8. A byte-order mark, --encoding or a run names another encoding."""
        start = self.start(4)
        marked = next((n for mark, n in _BYTE_ORDER_MARKS.items() if start.startswith(mark)), None)
        named, remembered = self.options.encoding or marked, self.trained.reading.options
        if not named and (named := remembered.get("encoding")):
            self.notes.append(
                f"Read the text as {named}, as in training. --encoding names another."
            )
        try:
            asked = codecs.lookup(named or "utf-8").name
            "".encode(asked)
        except LookupError:
            raise SqlsqError(f"--encoding {self.options.encoding} is no known encoding.") from None
        if marked and not asked.startswith(marked):
            raise self.refusal(f"its byte-order mark says {marked}. Leave out --encoding.")
        if (marked or asked) != "utf-8":
            self.copy_as_utf8(marked or asked, newline="")

    def copy_as_utf8(self, encoding: str = "utf-8-sig", newline: str | None = None) -> None:
        """With `newline` None, every kind of line end becomes a line feed."""
        copy = self.new_file()
        try:
            with (
                self.content.open(encoding=encoding, newline=newline) as source,
                copy.open("w", encoding="utf-8", newline="") as target,
            ):
                shutil.copyfileobj(source, target)
        except UnicodeError as error:
            raise self._undecodable(encoding) from error
        self.content = copy

    def lines(self) -> Iterator[Line]:
        """Each line with its number and its line end."""
        number = 0
        try:
            with self.content.open(encoding="utf-8-sig", newline="") as stream:
                while line := stream.readline(limits.LONGEST_ROW + 1):
                    number += 1
                    if len(line) > limits.LONGEST_ROW:
                        raise self.row_too_long(number)
                    yield number, line
        except UnicodeError as error:
            raise self._undecodable("utf-8") from error

    def _undecodable(self, encoding: str) -> SqlsqError:
        line = None
        if encoding not in ("utf-16", "utf-32"):
            with self.content.open(encoding=encoding, errors="replace") as stream:
                pieces = iter(lambda: stream.readline(limits.LONGEST_ROW), "")
                line = next((n for n, text in enumerate(pieces, 1) if "\ufffd" in text), None)
        return self.refusal(
            f"the text is not {encoding.removesuffix('-sig').upper()}. Name its encoding with"
            " --encoding, such as cp1252 (Western) or cp1250 (Central European).",
            line,
        )


def unpacked_name(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def path_literal(path: Path) -> str:
    """The path for one of DuckDB's readers, which would take *, ? and [ as a pattern."""
    return literal(re.sub(r"[*?\[]", r"[\g<0>]", str(path.absolute())))


def quoted_excerpt(text: str) -> str:
    """A value for a message."""
    return f"'{text}'" if len(text) <= 40 else f"'{text[:37]}...'"
