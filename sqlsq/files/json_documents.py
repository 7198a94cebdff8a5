"""A table that is one JSON object: its rows under a key, or its columns, as pandas writes them."""

import json
import re
from typing import Any

from sqlsq.core.errors import listing
from sqlsq.files import limits
from sqlsq.files.input_file import InputFile, quoted_excerpt

Rows = list[dict[str, Any]]


def unwrap(file: InputFile) -> None:
    """Makes `content` one object a line, if it is a whole table in one object."""
    document = _document(file)
    if document is None:
        return
    rows = _by_position(document) or _by_key(document) or _wrapped(file, document) or [document]
    file.content = file.new_file()
    with file.content.open("w", encoding="utf-8") as stream:
        stream.writelines(json.dumps(row) + "\n" for row in rows)


def _document(file: InputFile) -> dict[str, Any] | None:
    """None for one object a line, and for what is no JSON."""
    if file.suffix in (".jsonl", ".ndjson") or re.match(rb"\s*\{.*\}\s*\n\s*\{", file.start(2**16)):
        return None
    if file.content.stat().st_size > limits.LARGEST_JSON_OBJECT:
        return None
    try:
        document = json.loads(file.content.read_text(encoding="utf-8"))
    except (ValueError, RecursionError):
        return None
    return document if isinstance(document, dict) and document else None


def _is_list_of(kind: type, value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(v, kind) for v in value)


def _by_position(document: dict[str, Any]) -> Rows:
    """{"columns": ["a"], "data": [[1], [2]]} or {"a": [1, 2]}."""
    names, rows = document.get("columns"), document.get("data")
    if not (_is_list_of(str, names) and _is_list_of(list, rows)):
        names, columns = list(document), list(document.values())
        if not _is_list_of(list, columns) or len(set(map(len, columns))) > 1:
            return []
        if any(_is_list_of(dict, column) for column in columns):
            return []
        rows = list(zip(*columns, strict=True))
    assert names and rows is not None
    if any(len(row) != len(names) for row in rows):
        return []
    return [dict(zip(names, row, strict=True)) for row in rows]


def _by_key(document: dict[str, Any]) -> Rows:
    """{"a": {"0": 1, "1": 2}}, or with numbers for the outer keys {"0": {"a": 1}}."""
    inner = list(document.values())
    if not _is_list_of(dict, inner) or any(each.keys() != inner[0].keys() for each in inner):
        return []
    if all(key.isdecimal() for key in document) and not all(key.isdecimal() for key in inner[0]):
        return inner
    return [{name: column[key] for name, column in document.items()} for key in inner[0]]


def _wrapped(file: InputFile, document: dict[str, Any]) -> Rows:
    """{"data": [{"a": 1}]}. An object that has a run's columns is itself a row."""
    keys = [key for key, value in document.items() if _is_list_of(dict, value)]
    if not keys or file.trained.columns & {key.lower() for key in document.keys() - keys}:
        return []
    if len(keys) > 1:
        raise file.refusal(
            f"it is one object that holds several tables: {listing(map(quoted_excerpt, keys))}."
            " Save one of them as an array of objects."
        )
    file.notes.append(f"Read the rows under {quoted_excerpt(keys[0])}.")
    return list(document[keys[0]])
