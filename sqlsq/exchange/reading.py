"""A rule file from its bytes to its draft."""

import json
import os
import re
from pathlib import Path

from sqlsq.core.errors import SqlsqError
from sqlsq.db.catalog import Table
from sqlsq.exchange.drafts import Draft
from sqlsq.exchange.json_reader import read_json
from sqlsq.exchange.text_reader import read_text

LARGEST_FILE = 64 * 2**20


def file_text(file: str | os.PathLike[str]) -> str:
    """UTF-8, or UTF-16 as PowerShell saves what a command prints."""
    try:
        with Path(file).expanduser().open("rb") as stream:
            content = stream.read(LARGEST_FILE + 1)
    except OSError as error:
        raise SqlsqError(f"Could not read {file}: {error.strerror}.") from error
    if len(content) > LARGEST_FILE:
        raise SqlsqError(f"{file} is larger than {LARGEST_FILE >> 20} MB, the limit for rules.")
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise SqlsqError(f"{file}, line {line}: the text is not UTF-8. Save it as that.") from error


def draft_of(text: str, origin: str, table: Table) -> Draft:
    """`origin` names the text in messages."""
    draft, text = Draft(origin, table), re.sub("\r\n?", "\n", text)
    (read_json if re.match(r"\s*+(\[\s*+)?\{", text) else read_text)(text, draft)
    if not draft.rules and draft.resolution is None:
        raise SqlsqError(f"{origin} holds no rule. One looks like this: IF age > 30 THEN yes")
    return draft
