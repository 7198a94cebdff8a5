"""Finds the rules in what `sqlsq rules` printed, among its counts and its other tables."""

import re

from sqlsq.exchange.drafts import Draft
from sqlsq.model.text import RESOLUTION_TEXT

_TITLE = re.compile(r"Run .{1,300}?: [\w-]+ for (.{1,300}), on [\d,]+ rows? of ")
_SIZE = re.compile(r"[\d,]+ rules? with [\d,]+ conditions?\. ")
_HEADER = re.compile(r"\s*+#\s++rule\s++covered\b")
_FIGURES = re.compile(r"(?<=\S)\s{2,}+[\d,]++(?:\s{2,}+[-+<\d][\d,.e%+-]*+){1,8}\s*+$")
_REMARK = re.compile(r"\s++\((from the argument |flagging ends)")
_NUMBER_BEFORE_OR = re.compile(r"^\s*+\d++(?=\s++OR\s)")
_LIKE_A_RULE = re.compile(r"(?i)\s*+(\d++[.):]?\s++)?(if|else|otherwise|always|log-odds:)\s(?!\s)")


def rule_lines(text: str, draft: Draft) -> str:
    """The text with all else blanked out, so that lines keep their numbers.

    The target and the resolution that a printout names go into `draft`.
    """
    lines = text.split("\n")
    is_printout = any(_HEADER.match(line) or _SIZE.match(line) for line in lines)
    kept, in_table = [], False
    for number, line in enumerate(lines, start=1):
        in_table = bool(_HEADER.match(line) or (in_table and line.strip()))
        if title := _TITLE.match(line):
            draft.target, draft.target_line = title[1], number
        elif _SIZE.match(line):
            named = (way for way, sentence in RESOLUTION_TEXT.items() if sentence in line)
            draft.resolution = next(named, None)
        is_rule = in_table or not is_printout or _LIKE_A_RULE.match(line)
        if in_table:
            line = _NUMBER_BEFORE_OR.sub("", line)
        kept.append(_FIGURES.sub("", line) if is_rule and not _REMARK.match(line) else "")
    return "\n".join(kept)
