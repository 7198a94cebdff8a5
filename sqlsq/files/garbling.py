"""Values that are a run's own, but were saved as UTF-8 and read in another encoding."""

from collections.abc import Collection

from sqlsq.files.input_file import quoted_excerpt


def garbling(
    name: str, found: Collection[str], known: Collection[str], encoding: str
) -> str | None:
    """What to tell the user, if one of the `found` values is such."""
    for value in known:
        # Reading trims a cell, and the last byte of à is a space in most code pages.
        garbled = value.encode().decode(encoding, errors="replace").strip()
        if not value.isascii() and garbled != value and garbled in found and garbled not in known:
            return (
                f"The column '{name}' holds {quoted_excerpt(garbled)} for {quoted_excerpt(value)}."
                " Its file is UTF-8: read it with --encoding utf-8."
            )
    return None
