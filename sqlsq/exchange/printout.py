"""Finds the rules in what `sqlsq rules` printed, among its counts and its other tables."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby

from sqlsq.exchange.drafts import Draft
from sqlsq.model.parsing import ConditionReader
from sqlsq.model.scanner import Mistake
from sqlsq.model.text import RESOLUTION_TEXT

_TITLE = re.compile(r"Run .{1,300}?: [\w-]+ for (.{1,600}?), on [\d,]+ rows? of ")
_SIZE = re.compile(r"[\d,]+ rules? with [\d,]+ conditions?\. ")
_HEADER = re.compile(r"\s*+#\s++(?:rule\s++(?:covered|rows)|band\s++(points|amount|factor))\b")
_ORIGIN = r"kept|tuned|new"
_FIGURES = re.compile(
    rf"(?<=\S)\s{{2,}}+([-+]?[\d,.]++)(?:\s{{2,}}+(?:[-+<\d][\d,.e%+×-]*+|{_ORIGIN})){{1,9}}\s*+$"
)
_REMARK = re.compile(r"\s++\((from the argument |flagging ends|not flagged|only to fit the budget)")
_NUMBER_BEFORE_OR = re.compile(r"^\s*+\d++(?=\s++OR\s)")
OF_THE_SOURCE = "related|time|predict|every|zone"
REST_OF_A_LINE = r"""(?:"[^"\n]*+"|'[^'\n]*+'|(?!\s#)[^\n])++"""
_DEFINITIONS = f"log-odds|scale|cut-off|special|derive|{OF_THE_SOURCE}"
_LIKE_A_RULE = re.compile(
    rf"\s*+(\d++[.):]?\s++)?((IF|ELSE|ALWAYS|({_DEFINITIONS}):)\s(?!\s)"
    r"|(?i:(else\s)?if\s.*\sthen\s|(else|otherwise|always)\s\S+(\s[-+]\S+)?\s*$))"
)
_BAND_NUMBER = re.compile(r"\s*+(\d++)\s{2,}+")


def rule_lines(text: str, draft: Draft) -> str:
    """The text with all else blanked out, so that lines keep their numbers.

    The target and the resolution that a printout names go into `draft`.
    """
    lines = text.split("\n")
    is_printout = any(_HEADER.match(line) or _SIZE.match(line) for line in lines)
    kept: list[str] = []
    for is_blank, group in groupby(lines, key=lambda line: not line.strip()):
        paragraph = list(group)
        start = next((at for at, line in enumerate(paragraph) if _HEADER.match(line)), None)
        for at, line in enumerate(paragraph[:start]):
            # A sentence may be wrapped.
            _read_heading(" ".join(paragraph[at : at + 3]), len(kept) + 1, draft)
            is_rule = not is_printout or _LIKE_A_RULE.match(line)
            kept.append(_without_figures(line) if is_rule and not is_blank else "")
        if start is not None:
            header, table = _HEADER.match(paragraph[start]), paragraph[start + 1 :]
            if header and header[1]:
                kept += ["", *_blocks(table, header[1], header[0].index("#"))]
            else:
                kept += ["", *(_without_figures(_NUMBER_BEFORE_OR.sub("", row)) for row in table)]
    return "\n".join(kept)


def _without_figures(line: str) -> str:
    return "" if _REMARK.match(line) else _FIGURES.sub("", line)


def _read_heading(line: str, number: int, draft: Draft) -> None:
    if title := _TITLE.match(line):
        draft.target, draft.target_line = title[1], number
        with suppress(Mistake):
            if not draft.has_column(title[1]):
                reader = ConditionReader(title[1], draft.has_column)
                draft.target = reader.name("=|\\Z")
                draft.event = reader.value()[0] if reader.take("=") else None
    elif _SIZE.match(line):
        line = re.sub("points|amounts", "weights", line)
        draft.resolution = next(
            (way for way, said in RESOLUTION_TEXT.items() if said in line), None
        )


def _blocks(table: Sequence[str], unit: str, margin: int) -> list[str]:
    """A table of bands in a form that needs no columns: a band's number and points are bracketed.

    A line without figures names an attribute, unless it carries on a list of values. A band may
    itself be a number, so its rule's is known by standing in the `margin`.
    """
    lines, effect = list[str](), ""
    for line in table:
        numbered = _BAND_NUMBER.match(line) if line[: margin + 1].strip() else None
        row = line[numbered.end() if numbered else 0 :].strip()
        figures = _FIGURES.search(row)
        if not figures and not effect:
            lines[-1:] = [f"{line} [end]" for line in lines[-1:]]
            lines.append(f"bands of {row} [{unit}]")
            continue
        text, effect = _FIGURES.sub("", row), figures[1] if figures else effect
        lines.append(f"{f'[{numbered[1]}]' if numbered else ''} {text}")
        if not text.endswith(","):
            lines[-1], effect = f"{lines[-1]} [{effect}]", ""
    return [*lines[:-1], *(f"{line} [end]" for line in lines[-1:])]
