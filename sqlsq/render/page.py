"""A summary as one page. Every value is escaped, and the page's policy forbids any request."""

import base64
import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from sqlsq.core.presentation import figure, fine_percent, printable
from sqlsq.render.summary import Listing, Section, Series, Summary

# In pixels: for a rule to be read, for a figure's character, and around a figure.
_WORDS_WIDTH, _CHARACTER_WIDTH, _PADDING = 210, 8, 20


def page_of(summary: Summary, run: str, parameters: Sequence[tuple[str, str]]) -> str:
    script, style = _assets(".js"), _assets(".css")
    return (
        _templates()
        .get_template("page.html")
        .render(
            summary=summary,
            run=run,
            rows_of_sections=_side_by_side(summary.sections),
            parameters=parameters,
            style=style,
            script=script,
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )
    )


def _side_by_side(sections: Sequence[Section]) -> list[list[Section]]:
    rows: list[list[Section]] = []
    for section in sections:
        if section.is_narrow and rows and len(rows[-1]) == 1 and rows[-1][0].is_narrow:
            rows[-1].append(section)
        else:
            rows.append([section])
    return rows


def _item_numbers(listing: Listing) -> dict[str, tuple[int, int]]:
    """Each item's number and uses. Rows name items by number, so the filter compares no text."""
    items = listing.items or (lambda record: ())
    uses = Counter(item for record in listing.records for item in set(items(record)))
    in_order = sorted(uses, key=lambda item: (item.casefold(), item))
    return {item: (at, uses[item]) for at, item in enumerate(in_order)}


def _needed_width(listing: Listing) -> int:
    """In less, each row becomes a card. A table of figures alone always stays a table."""

    def width(series: Series) -> int:
        if series.kind == "words":
            return _WORDS_WIDTH
        title = f"{series.page_title or series.title} {series.counted_on}"
        texts = [*title.split(), *(str(series.cell(record)) for record in listing.records)]
        bar = _WORDS_WIDTH // 2 if series.swing else 0
        return bar + _PADDING + _CHARACTER_WIDTH * max(map(len, texts), default=0)

    has_words = any(series.kind == "words" for series in listing.series)
    return sum(map(width, listing.series)) if has_words else _WORDS_WIDTH


def _with_terms(hint: str) -> Markup:
    return Markup(re.sub(r"\*(\w[\w ]*)\*", r"<b>\1</b>", str(escape(printable(hint)))))


def _assets(ending: str) -> Markup:
    """The page's own script or style, then those of its blocks."""
    folder = files("sqlsq.render") / "templates"
    blocks = sorted((folder / "blocks").iterdir(), key=lambda file: file.name)
    found = [folder / f"report{ending}", *(file for file in blocks if file.name.endswith(ending))]
    return Markup("".join(file.read_text(encoding="utf-8") for file in found))


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("sqlsq.render"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_visible,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters |= {
        "percent": fine_percent,
        "figure": figure,
        "exact": _exact,
        "kind": lambda block: type(block).__name__,
        "item_numbers": _item_numbers,
        "needed_width": _needed_width,
        "with_terms": _with_terms,
    }
    return environment


def _visible(value: Any) -> Any:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _exact(text: str) -> Markup:
    """For text that is to be copied. HTML would make a line feed of a bare carriage return."""
    return escape(text).replace("\r", Markup("&#13;"))
