"""A rule file from its bytes to its draft."""

import json
import os
import re
from collections.abc import Iterable
from dataclasses import replace
from operator import itemgetter
from pathlib import Path

from sqlsq.columns.scope import unquoted
from sqlsq.core.errors import SqlsqError
from sqlsq.core.presentation import printable
from sqlsq.exchange.drafts import Draft
from sqlsq.exchange.json_reader import read_json
from sqlsq.exchange.printout import OF_THE_SOURCE, REST_OF_A_LINE
from sqlsq.exchange.text_reader import read_text
from sqlsq.related.naming import NOTHING_STATED, Related, Stated
from sqlsq.related.source import LinkedSource
from sqlsq.store.runs import RunRecord

LARGEST_FILE = 64 * 2**20
_OPENS_AS_JSON = re.compile(r"\s*+(\[\s*+)?\{")

_ON_THE_SOURCE = re.compile(rf"(?im)^[^\S\n]*+({OF_THE_SOURCE})[^\S\n]*+:({REST_OF_A_LINE})")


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


def exported_from(text: str, runs: Iterable[RunRecord]) -> RunRecord | None:
    """The one of these runs that a file names in its title, if any."""
    if not _OPENS_AS_JSON.match(text):
        title = text.lstrip("# \r\n")
        return next(
            (r for r in runs if title.startswith(printable(f"Run {r.run}: {r.algorithm} "))), None
        )
    try:
        named = itemgetter("run", "algorithm")(json.loads(text))
    except (ValueError, RecursionError, KeyError, TypeError):
        return None
    return next((run for run in runs if (run.run, run.algorithm) == named), None)


def stated_in(text: str) -> Stated:
    """What the rules say of their source."""
    if _OPENS_AS_JSON.match(text):
        try:
            text = "\n".join(json.loads(text)["definitions"])
        except (ValueError, RecursionError, KeyError, TypeError):
            return NOTHING_STATED
    lines = [(key.lower(), said.strip()) for key, said in _ON_THE_SOURCE.findall(text)]
    related = (Related.of(said) for key, said in lines if key == "related")
    names = {key: unquoted(said) for key, said in lines if key in ("time", "zone")}
    return Stated(
        tuple(replace(each, source=unquoted(each.source), is_table=True) for each in related),
        **{key: said for key, said in lines if key in ("predict", "every")} | names,
    )


def draft_of(text: str, origin: str, source: LinkedSource) -> Draft:
    """`origin` names the text in messages."""
    draft, text = Draft(origin, source), re.sub("\r\n?", "\n", text)
    (read_json if _OPENS_AS_JSON.match(text) else read_text)(text, draft)
    if not draft.rules and draft.resolution is None:
        raise SqlsqError(f"{origin} holds no rule. One looks like this: IF age > 30 THEN yes")
    return draft
