"""SQL that compares all rows' codes with one, a digit at a time: see create_planes.sql."""

from collections.abc import Collection
from functools import cache
from itertools import count

# More digits take more operations for each selector, and a greater base more bitmaps.
_GREATEST_BASE = 64


def digits_for(values: Collection[int]) -> tuple[int, list[int]]:
    """How many digits, and for each attribute which base, hold its codes and one more."""
    digits = next(d for d in count(2) if _GREATEST_BASE**d > max(values, default=0) + 1)
    return digits, [next(b for b in count(2) if b**digits > each + 1) for each in values]


@cache
def comparisons(digits: int) -> dict[str, str]:
    """The slots of passing.sql."""
    other = " | ".join(_plane("code", position) for position in range(digits))
    return {"other": other, "below": _less("code", digits), "up_to": _less("(code + 1)", digits)}


def _less(code: str, digits: int) -> str:
    less = _plane(code, 0)
    for position in range(1, digits):
        less = f"({_plane(code, position)} | ({_plane(code, position, above=1)} & {less}))"
    return less


def _plane(code: str, position: int, above: int = 0) -> str:
    first = f"{position} * (base + 1) + " if position else ""
    return f"planes[{first}{code}{' // base' * position} % base + {1 + above}]"
