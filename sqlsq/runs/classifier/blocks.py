"""A scorecard as risk teams know it: a block for each attribute, with its bands."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

from sqlsq.core.presentation import Figure, amount, fine_percent
from sqlsq.model.attributes import TEXTS, spell
from sqlsq.model.bands import OTHER_TEXT, ColumnBand, band_effects
from sqlsq.model.rules import Model
from sqlsq.model.text import attribute_text, event_text, value_text
from sqlsq.render.summary import Listing, Phrase, Series, Words, words
from sqlsq.runs.classifier.pictures import effect_figure, effect_unit
from sqlsq.runs.classifier.wording.base import Wording, on, rows_name, tested_series
from sqlsq.store.inputs import RunInput
from sqlsq.targets.figures import BandScore, Evaluation

# A page names no rarer value than this, unless a rule does.
ROWS_TO_BE_NAMED = 10


class BandRow(NamedTuple):
    band: ColumnBand
    effect: Decimal
    counted: BandScore
    tested: BandScore | None


def band_rows(
    model: Model, bands: Sequence[ColumnBand], counted: Evaluation, tested: Evaluation | None
) -> list[BandRow]:
    blocks = (list(block) for _, block in groupby(bands, key=lambda band: band.attribute))
    effects = [effect for block in blocks for effect in band_effects(model, block)]
    held = tested.band_scores if tested else [None] * len(bands)
    return [*map(BandRow, bands, effects, counted.band_scores, held)]


def bands_listing(
    wording: Wording[Any],
    bands: Sequence[ColumnBand],
    counted: Evaluation,
    tested: Evaluation | None,
) -> tuple[Listing, str]:
    """With a hint on how to read it."""
    model = wording.model
    unit = effect_unit(model)
    outcome = "mean" if model.target.ordered else "rate"
    rows = band_rows(model, bands, counted, tested)
    largest = max((abs(row.counted.mean or 0) for row in rows), default=0)
    format = partial(amount, scale=largest / 10) if model.target.ordered else fine_percent

    def text(row: BandRow) -> Words:
        pieces = row.band.pieces
        return Words([Phrase("", piece + _such_as(wording.input, row.band)) for piece in pieces])

    series = [
        Series("#", lambda row: row.band.own_rule, lambda number: number or "", kind="number"),
        words("band", text),
        Series(unit, lambda row: row.effect, partial(effect_figure, model)),
        Series("rows", lambda row: row.counted.covered, counted_on=on(counted)),
        Series(outcome, lambda row: getattr(row.counted, outcome), format, counted_on=on(counted)),
        *tested_series(tested, outcome, lambda row: getattr(row.tested, outcome), format),
        *provenance_series(model, lambda row: row.band.own_rule and row.band.own_rule - 1),
    ]
    meaning = (
        f"*mean* is their mean {model.target.name}"
        if model.target.ordered
        else f"*rate* is the share of them that have {event_text(model)}"
    )
    hint = (
        f"Each block parts a column's values into *bands*. A row gets the *{unit}* of its band in"
        f" each. *Rows* counts the {rows_name(counted)} in a band, and {meaning}. A band has the"
        f" number of the rule that sets it apart.{provenance_hint(model)}"
    )
    return Listing(series, rows, group=lambda row: attribute_text(row.band.attribute)), hint


def _such_as(trained: RunInput, band: ColumnBand) -> str:
    """The commonest values that a band of any other has."""
    census = trained.columns.get(band.attribute.name.lower())
    if band.text != OTHER_TEXT or not census or not census.values:
        return ""
    counts, named = census.values, {*map(spell, band.without)}
    own = sorted(counts.keys() - named, key=lambda text: (-counts[text], text))
    written = value_text if band.attribute.family in TEXTS else str
    shown = [written(text) for text in own[:2] if counts[text] >= ROWS_TO_BE_NAMED]
    has_more = len(own) > len(shown) or census.unlisted
    return f" ({', '.join(shown)}{', …' * bool(has_more)})" if shown else ""


def provenance_hint(model: Model) -> str:
    meanings = {
        "stability": " *Stability* is how often a rule like it is found again, when learning from"
        " a random half of the training rows.",
        "origin": " *Origin* says whether it was kept from the starting rules, tuned or is new.",
    }
    return "".join(meanings[series.title] for series in provenance_series(model, int))


def provenance_series(model: Model, index: Callable[[Any], int | None]) -> list[Series]:
    """How often a record's rule comes back, and where it is from, if the model says."""

    def of(name: str) -> Callable[[Any], Any]:
        return lambda record: (
            None if (at := index(record)) is None else getattr(model.rules[at], name)
        )

    every = [
        Series(
            "stability", of("stability"), lambda own: Figure("" if own is None else f"{own:.0%}")
        ),
        Series("origin", of("origin"), lambda origin: Figure(origin or ""), kind="label"),
    ]
    return [each for each in every if any(getattr(r, each.title) is not None for r in model.rules)]
