"""Lines of text under a table, such as its source."""

import re
from collections.abc import Iterable, Iterator, Sequence

from sqlsq.core.errors import plural
from sqlsq.files.input_file import InputFile, quoted_excerpt
from sqlsq.files.records import Record

_LABELLED = re.compile(r"(?i)\s*((sources?|(foot)?notes?)\s*:|[*†©#]+ ?[^\W\d]+ )")
_SENTENCE = re.compile(r"[^\W\d].*[\s:]\S|\S\s+[^\W\d]")
_MOST_LINES = 100


def footnote_start(ending: Sequence[Record], width: int) -> int | None:
    """Where the notes start among a table's last records: at a label, or after an empty line."""
    first = len(ending)
    while first and _may_be_note(ending[first - 1], width):
        first -= 1
    for at in range(first, len(ending)):
        text = " ".join(ending[at].filled)
        is_set_apart = at > first and not ending[at - 1].filled
        # In a table of one column, every row is a lone cell.
        signs = bool(_LABELLED.match(text)) + (is_set_apart and bool(_SENTENCE.search(text)))
        if signs > (width == 1):
            return at
    return None


def _may_be_note(record: Record, width: int) -> bool:
    """Text in the first cell alone, or a labelled sentence that its own commas have split."""
    is_lone = not "".join(record.cells[1:]).strip()
    is_split = len(record.cells) != width or all(cell[:1] == " " for cell in record.cells[1:])
    return is_lone or (is_split and bool(_LABELLED.match(record.cells[0])))


def without_footnotes(file: InputFile, body: Iterable[Record], width: int) -> Iterator[Record]:
    held: list[Record] = []
    for record in body:
        if not _may_be_note(record, width):
            yield from held
            held.clear()
            yield record
            continue
        held.append(record)
        if len(held) > _MOST_LINES:
            yield held.pop(0)
    start = None if file.options.all_rows else footnote_start(held, width)
    yield from held[:start]
    if start is not None:
        notes = [record for record in held[start:] if record.filled]
        file.notes.append(
            f"Skipped {plural(len(notes), 'line')} under the table, from"
            f" {quoted_excerpt(notes[0].filled[0])}. --all-rows keeps such lines."
        )
