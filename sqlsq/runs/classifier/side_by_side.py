"""The main figures of several segments, or of two models, in one table."""

from collections.abc import Callable, Mapping, Sequence
from itertools import groupby
from operator import itemgetter

from sqlsq.core.presentation import Figure, amount, figure, fine_percent
from sqlsq.render.summary import Listing, Section, Series, words
from sqlsq.store.evaluations import StoredSegment
from sqlsq.targets.figures import Estimate

_FRACTIONS, _AMOUNTS = ("AUC", "R²"), ("mean", "mean prediction", "MAE")
_MEANINGS = {
    "rate": "*Rate* is the share of events in it, which the *mean risk* should match.",
    "mean": "Its *mean prediction* should match its *mean*.",
    "MAE": "*MAE* is how far a prediction is off, on average.",
}
Line = tuple[str, int, Mapping[str, Estimate]]  # a name, its rows and its figures


def estimates_listing(title: str, lines: Sequence[Line], caption: str = "") -> Listing:
    def series(name: str) -> Series:
        return Series(name, lambda line: line[2][name], _format(name), kind="label")

    figures = [Series("rows", itemgetter(1)), *map(series, lines[0][2] if lines else ())]
    return Listing([words(title, itemgetter(0)), *figures], lines, caption)


def _format(name: str) -> Callable[[Estimate], Figure]:
    def text(estimate: Estimate) -> Figure:
        value, low, high = estimate
        if name in _FRACTIONS:
            own, ends = figure(value, 3), [figure(end, 2) for end in (low, high)]
        elif name in _AMOUNTS:
            own, ends = amount(value), [amount(end, value) for end in (low, high)]
        else:
            # A share's interval is lopsided near 0 and 1, which ± would hide.
            places = int((high or 0) < 0.0995 or (high or 0) - (low or 0) < 0.02)
            own = fine_percent(value)
            ends = [figure(100 * (end or 0), places) for end in (low, high)]
        joint = " to " if (low or 0) < 0 else "-"
        return own if low is None else Figure(f"{own} ({joint.join(ends)})")

    return text


def segment_sections(segments: Sequence[StoredSegment]) -> list[Section]:
    tables = [
        estimates_listing(
            "segment",
            [("(missing)" if s.segment is None else s.segment, s.rows, s.estimates) for s in own],
            f"The rows of {source} by {by}, with 95% intervals",
        )
        for (source, by), own in groupby(segments, key=itemgetter(0, 1))
    ]
    hint = "A *segment* is the rows that share one value. " + " ".join(
        _MEANINGS[name] for each in segments[:1] for name in each.estimates if name in _MEANINGS
    )
    return [Section("segments", "Who is affected", tables, hint)] if tables else []
