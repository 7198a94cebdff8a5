"""A summary as plain HTML, which takes its style from the notebook."""

import html
from collections.abc import Iterable
from typing import Any

from sqlsq.render.summary import Listing, Summary
from sqlsq.render.terminal import text_blocks

# These classes keep a notebook from reading the text between two $ signs as mathematics.
_NO_MATHEMATICS = 'class="tex2jax_ignore mathjax_ignore"'


def summary_html(summary: Summary) -> str:
    blocks = [*summary.headline, *text_blocks(summary)]
    return "".join(_text(b) if isinstance(b, str) else listing_html(b) for b in blocks)


def listing_html(listing: Listing) -> str:
    def row(tag: str, cells: Iterable[Any]) -> str:
        sides = ("left" if each.kind == "words" else "right" for each in listing.series)
        return "".join(
            f'<{tag} style="text-align: {side}">{html.escape(str(cell))}</{tag}>'
            for cell, side in zip(cells, sides, strict=True)
        )

    head = row("th", (each.title for each in listing.series))
    body = "".join(
        f"<tr>{row('td', (each.cell(record) for each in listing.series))}</tr>"
        for record in listing.records
    )
    table = f"<table {_NO_MATHEMATICS}><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
    return _text(listing.caption) + table + _text(listing.footnote)


def _text(text: str) -> str:
    return f"<p {_NO_MATHEMATICS}>{html.escape(text)}</p>" if text else ""
