"""A summary as plain HTML, which takes its style from the notebook."""

import html
from collections.abc import Iterable
from itertools import groupby
from typing import Any

from sqlsq.render.summary import Lines, Listing, Summary
from sqlsq.render.terminal import text_blocks

# These classes keep a notebook from reading the text between two $ signs as mathematics.
_NO_MATHEMATICS = 'class="tex2jax_ignore mathjax_ignore"'


def summary_html(summary: Summary) -> str:
    blocks = [*summary.headline, *text_blocks(summary)]
    plain = (each for b in blocks for each in (b.lines if isinstance(b, Lines) else [b]))
    return "".join(listing_html(b) if isinstance(b, Listing) else _text(b) for b in plain)


def listing_html(listing: Listing) -> str:
    def row(tag: str, cells: Iterable[Any]) -> str:
        sides = ("left" if each.kind == "words" else "right" for each in listing.series)
        return "".join(
            f'<{tag} style="text-align: {side}">{html.escape(str(cell))}</{tag}>'
            for cell, side in zip(cells, sides, strict=True)
        )

    head = row("th", (each.title for each in listing.series))
    body = ""
    for heading, records in groupby(listing.records, listing.group or (lambda _: "")):
        titles = (heading if each.kind == "words" else "" for each in listing.series)
        body += f"<tr>{row('th', titles)}</tr>" if heading else ""
        cells = ((each.cell(record) for each in listing.series) for record in records)
        body += "".join(f"<tr>{row('td', own)}</tr>" for own in cells)
    table = f"<table {_NO_MATHEMATICS}><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
    return _text(listing.caption) + table + _text(listing.footnote)


def _text(text: str) -> str:
    return f"<p {_NO_MATHEMATICS}>{html.escape(text)}</p>" if text else ""
