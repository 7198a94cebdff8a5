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
        reach = (
            None if value is None or low is None or high is None else max(value - low, high - value)
        )
        if name in _FRACTIONS:
            own, spread = figure(value, 3), figure(reach, 2)
        elif name in _AMOUNTS:
            own, spread = amount(value), amount(reach, value)
        else:
            own, spread = (
                fine_percent(value),
                figure(100 * (reach or 0), int((reach or 0) < 0.0995)),
            )
        return Figure(f"{own} ±{spread}") if reach else own

    return text


def segment_sections(segments: Sequence[StoredSegment]) -> list[Section]:
    tables = [
        estimates_listing(
            "segment",
            [("(missing)" if s.segment is None else s.segment, s.rows, s.estimates) for s in own],
            f"The rows of {source} by {by}; ± covers a 95% interval",
        )
        for (source, by), own in groupby(segments, key=itemgetter(0, 1))
    ]
    hint = "A *segment* is the rows that share one value. " + " ".join(
        _MEANINGS[name] for each in segments[:1] for name in each.estimates if name in _MEANINGS
    )
    return [Section("segments", "Who is affected", tables, hint)] if tables else []
