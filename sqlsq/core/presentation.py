"""Values as people and scripts read them: safe terminal text, aligned tables, plain JSON data."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, is_dataclass
from decimal import Decimal
from typing import Any

from rich.cells import cell_len

# Controls, line separators, lone surrogates, and the marks that reorder text on screen.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


# Below this, a double runs out of digits.
_SMALLEST_P = 1e-300


class Figure(str):
    """A number that is already formatted. It aligns to the right, like other numbers."""


def percent(share: float | None) -> Figure:
    return Figure("-" if share is None else f"{share:.1%}")


def figure(number: float | Decimal | None, digits: int = 0) -> Figure:
    return Figure("-" if number is None else f"{number:,.{digits}f}")


def printable(text: str) -> str:
    """Control characters become visible escapes, so that data cannot drive the terminal."""
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def cell_text(value: Any) -> str:
    if value is None:
        return "NULL"
    return str(value).lower() if isinstance(value, bool) else printable(str(value))


def aligned(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> list[str]:
    """The lines of a table: numbers to the right, text to the left, and nothing cut."""
    body = list(rows)
    texts = [[cell_text(value) for value in row] for row in (header, *body)]
    widths = [max(map(cell_len, column)) for column in zip(*texts, strict=True)]
    numeric = [any(_is_number(row[index]) for row in body) for index in range(len(header))]

    def pad(text: str, width: int, to_the_right: bool) -> str:
        space = " " * (width - cell_len(text))
        return space + text if to_the_right else text + space

    return ["  ".join(map(pad, row, widths, numeric)).rstrip() for row in texts]


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float | Decimal | Figure) and not isinstance(value, bool)


def plain_data(value: Any) -> Any:
    """What strict JSON can hold. NaN becomes null, and an infinity the text "Infinity"."""
    if is_dataclass(value) and not isinstance(value, type):
        return plain_data(asdict(value))
    if isinstance(value, Mapping):
        return {str(key): plain_data(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain_data(item) for item in value]
    if isinstance(value, Decimal):
        return int(value) if value == value.to_integral_value() else float(value)
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else ("Infinity" if value > 0 else "-Infinity")
    return value if value is None or isinstance(value, str | int | float) else str(value)


def fine_percent(share: float | None) -> Figure:
    """With two digits of a share that would otherwise round away."""
    return Figure(f"{share * 100:.2g}%") if share and 1e-6 < share < 0.01 else percent(share)


def p_value(chance: float) -> Figure:
    return Figure(f"<{_SMALLEST_P:g}" if chance < _SMALLEST_P else f"{chance:.2g}")


def amount(number: float | None, scale: float | None = None) -> Figure:
    """To about three digits of `scale`, by default its own size, so that a column lines up.

    >>> amount(1234.5), amount(0.012345), amount(3.14159, scale=250)
    ('1,234', '0.0123', '3')
    """
    size = abs(scale or number or 1)
    return figure(number, max(0, 2 - math.floor(math.log10(size))))
