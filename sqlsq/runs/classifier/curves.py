"""How well a risk ranks rows, and how true a risk or a prediction is, as pictures."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import NamedTuple

from sqlsq.core.presentation import figure, fine_percent
from sqlsq.core.statistics import share
from sqlsq.render.plots import Format, GainsCurve, Plot, Point, span_axis
from sqlsq.render.summary import Listing, Section, Series
from sqlsq.targets.class_figures import Flags
from sqlsq.targets.gains import RISKIEST_SHARE, Band, Gains

_STEPS_OF_THE_SLIDER = 1000
_TABLED_SHARES = (0.05, RISKIEST_SHARE, 0.2, 0.3, 0.5)
_CALIBRATION_BANDS = 10


def riskiest(gains: Gains, part: float = RISKIEST_SHARE) -> Flags:
    """If that part of the rows were flagged."""
    caught = (gains.caught(part) or 0) * gains.events
    return Flags(gains.rows, gains.events, part * gains.rows, caught)


def gains_section(gains: Gains, own: Flags, rows_name: str, event: str) -> Section:
    start = own if own.flagged else riskiest(gains)
    curve = GainsCurve(
        _corners(gains), (start.flagged, start.caught), start is own, rows_name, event
    )
    series = [
        Series("flagged", lambda each: each.flagged / each.rows, fine_percent),
        Series("rows", lambda each: each.flagged),
        Series("events", lambda each: each.caught),
        Series("caught", lambda each: share(each.caught, each.events), fine_percent),
        Series("precision", lambda each: share(each.caught, each.flagged), fine_percent),
    ]
    table = Listing(series, [riskiest(gains, part) for part in _TABLED_SHARES])
    hint = (
        f"On the {rows_name}. An *event* is a row with {event}, and *precision* the share of events"
        " among the flagged rows. Rows of equal risk are drawn by lot. Flagging at random would"
        " follow the dashed line."
    )
    return Section("gains", "What flagging more would catch", [curve, table], hint, is_narrow=True)


def _corners(gains: Gains) -> list[tuple[float, float]]:
    """Just the ends of the bands in which the slider can stop, so that the page stays small."""
    bands = [band for band in gains.bands if band.rows]
    rows = accumulate((band.rows for band in bands), initial=0.0)
    events = accumulate((band.total for band in bands), initial=0.0)
    corners, step = [*zip(rows, events, strict=True)], gains.rows / _STEPS_OF_THE_SLIDER
    stops = (pair for pair in pairwise(corners) if pair[0][0] // step != pair[1][0] // step)
    return list(dict.fromkeys([corners[0], *(end for pair in stops for end in pair), corners[-1]]))


class Scale(NamedTuple):
    predicted: str
    actual: str
    mark: Format
    text: Format


def calibration_section(bands: Sequence[Band], scale: Scale, rows_name: str) -> Section:
    """Rows of about the same score, in groups. A rare event's few risky rows make smaller ones."""
    bands = [band for band in bands if band.rows]
    whole = sum(band.rows for band in bands)
    least = min((band.score for band in bands), default=0)
    excess = sum(band.rows * (band.score - least) for band in bands) or 1
    groups: dict[int, list[Band]] = defaultdict(list)
    so_far = 0.0
    for band in bands:
        part = band.rows * (1 / whole + (band.score - least) / excess) / 2
        groups[int(_CALIBRATION_BANDS * (so_far + part / 2))].append(band)
        so_far += part
    points, (predicted, actual, mark, text) = [], scale
    for group in groups.values():
        rows = sum(band.rows for band in group)
        x = sum(band.score * band.rows for band in group) / rows
        y = sum(band.total for band in group) / rows
        said = f"{predicted.lower()} {text(x)}, {actual.lower()} {text(y)}"
        points.append(Point(x, y, f"{figure(rows)} {rows_name}: {said}", "", "c0"))
    axis = span_axis(predicted, (value for point in points for value in (point.x, point.y)), mark)
    plot = Plot(axis, replace(axis, title=actual), points, has_diagonal=True)
    hint = (
        f"On the {rows_name}. Each dot is rows with about the same prediction, which is true where"
        " the dot lies on the dashed line. Choose one to read it."
    )
    title = f"{predicted} against {actual.lower()}"
    return Section("calibration", title, [plot], hint, is_narrow=True)
