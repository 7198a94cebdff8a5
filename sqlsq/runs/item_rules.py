"""What associations and sequences share: rules over items, and recommending with them."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from operator import itemgetter
from typing import Annotated, Any, ClassVar, cast

from duckdb import DuckDBPyRelation

from sqlsq.core.errors import SqlsqError, plural
from sqlsq.core.options import Destination, Option, picked, takes, whole
from sqlsq.core.presentation import figure, fine_percent, percent
from sqlsq.db.destinations import write_table
from sqlsq.db.scratch import Scratch
from sqlsq.db.session import Session
from sqlsq.db.statements import literal
from sqlsq.engines.sources import reading_table, source_files
from sqlsq.files.writing import write_file
from sqlsq.mining.layouts import LongLayout, stored_layout
from sqlsq.mining.options import Item, Transaction
from sqlsq.mining.recommend import fitting_layout, recommendations
from sqlsq.model.text import value_text
from sqlsq.render.plots import Plot, Point, amount_axis, shade, share_axis, share_text
from sqlsq.render.summary import MOST_ROWS, Listing, Phrase, Section, Series, Words, words
from sqlsq.runs.base import OnSource, RunOption, open_run
from sqlsq.runs.mined import MinedRun, ResultView, with_figures

ITEM_RULES = ResultView(
    "associations",
    "lift DESC, confidence DESC, count DESC, len(antecedent) + len(consequent), antecedent,"
    " consequent",
)


@dataclass(kw_only=True)
class Recommend(Destination, OnSource):
    top: Annotated[int, Option("The most items for a basket.", "N", whole(1))] = 5
    transaction: Transaction = None
    item: Item = None


@dataclass(kw_only=True)
class RecommendWithRun(Recommend):
    run: RunOption = None


class ItemRulesRun(MinedRun):
    arrow: ClassVar[str]
    units: ClassVar[tuple[str, str]]  # what is counted: one, and several

    @takes(Recommend)
    def recommend(self, options: Recommend) -> DuckDBPyRelation:
        """For each basket of the source, the `top` most confident consequents that it lacks.

        The columns are basket, rank, item, confidence, lift and antecedent. They are also written
        to the table `into` or the file `output`.
        """
        if self.record.parameters.get("itemsets_only"):
            raise SqlsqError(f"The run {self.name} has no rules: it was made with --itemsets-only.")
        session, learned = self.session, stored_layout(self.record.details["layout"])
        with session.transaction(), Scratch(session) as scratch:
            table = reading_table(
                scratch, options.source, options.reading, self._types(options.item)
            )
            layout = fitting_layout(table, learned, options.transaction, options.item)
            found = recommendations(scratch, self.name, table, layout, options.top)
            query = f"FROM {found} ORDER BY basket, rank"
            if options.into is not None:
                written = write_table(
                    session, options.into, query, replace=options.replace, sources=[table]
                )
                query = f"FROM {written.sql}"
            else:
                scratch.keep(found)
            if options.output is not None:
                protect = source_files(session, options.source)
                write_file(session, query, options.output, replace=options.replace, protect=protect)
        return self._relation(query)

    def _types(self, item: str | None) -> dict[str, str]:
        """A file is read as the run's source was, so that the item 007 stays 007."""
        layout = stored_layout(self.record.details["layout"])
        if isinstance(layout, LongLayout):
            return {item or layout.item: self.record.details["item_type"]}
        return {column.name: column.type for column in layout.columns}

    def text_lines(self) -> Iterator[str]:
        for rule in self.records():
            sides = (
                ", ".join(map(value_text, rule[side])) for side in ("antecedent", "consequent")
            )
            measures = ("count", "support", "confidence", "lift")
            yield with_figures(f" {self.arrow} ".join(sides), rule, measures)

    def _headline(self, found: Sequence[str]) -> list[str]:
        record, details = self.record, self.record.details
        limits = [f"Support at least {details['min_support']:.4g} (count {details['min_count']:,})"]
        for measure in ("confidence", "lift"):
            if (least := details[f"min_{measure}"]) is not None:
                limits.append(f"{measure} at least {least:g}")
        if gap := record.parameters.get("max_gap"):
            limits.append(f"gap at most {gap}")
        rows = plural(record.training_rows, *self.units)
        return [
            f"Run {self.name}: {' and '.join(found)} from {rows} of {record.source}",
            ", ".join(limits),
        ]

    def _tiles(
        self, found: int, noun: str, rules: Sequence[dict[str, Any]]
    ) -> list[tuple[str, str]]:
        details = self.record.details
        support = f"support at least, which is {details['min_count']:,} of them"
        tiles = [
            (str(figure(found)), noun),
            (figure(self.record.training_rows), self.units[1]),
            (fine_percent(details["min_support"]), support),
        ]
        if rules:
            tiles.append((f"{max(rule['lift'] for rule in rules):,.1f}×", "the highest lift"))
        return tiles

    def _rule_sections(self, rules: Sequence[dict[str, Any]]) -> list[Section]:
        if not self.record.details["rules"]:
            return []

        def measure(name: str, digits: int, whole: float | None = None) -> Series:
            return Series(name, itemgetter(name), partial(figure, digits=digits), whole)

        series = [
            *support_series(rules),
            Series("confidence", itemgetter("confidence"), percent, whole=1),
            measure("lift", 2, max((rule["lift"] for rule in rules), default=1)),
            measure("leverage", 4),
            measure("conviction", 2),
            words("rule", lambda rule: Words(rule_phrases(rule, self.arrow))),
        ]
        listing = Listing(
            series,
            rules,
            footnote=self._footnote("rules", len(rules), "with the highest lift"),
            noun="rules",
            anchor="rule",
            items=lambda rule: [*rule["antecedent"], *rule["consequent"]],
        )
        hint = (
            f"Each dot is a rule. *Support* is the share of {self.units[1]} that hold all its"
            f" items."
            " *Confidence* is how often its right side follows from its left. *Lift* says how many"
            " times likelier the left side makes the right."
        )
        plot = Section("plot", "Support, confidence and lift", [_plot(rules[:MOST_ROWS])], hint)
        return [plot, Section("rules", "The rules", [listing])]


@takes(RecommendWithRun)
def recommend(session: Session, options: RecommendWithRun) -> DuckDBPyRelation:
    """The `recommend` of that run, or else of the latest of associations or sequences."""
    run = cast(ItemRulesRun, open_run(session, options.run, ["associations", "sequences"]))
    return run.recommend(**vars(picked(Recommend, options)))


def support_series(records: Sequence[dict[str, Any]]) -> list[Series]:
    widest = max((record["support"] for record in records), default=1)
    return [
        Series("count", itemgetter("count")),
        Series("support", itemgetter("support"), fine_percent, widest),
    ]


def rule_phrases(rule: Mapping[str, Any], arrow: str) -> list[Phrase]:
    return [items_phrase("", rule["antecedent"]), items_phrase(arrow, rule["consequent"])]


def items_phrase(keyword: str, items: Sequence[str]) -> Phrase:
    """In text, an item is quoted where it could be taken for two."""

    def text(item: str) -> str:
        ambiguous = ("," in item and not item.endswith("]")) or "->" in item or item != item.strip()
        return literal(item) if ambiguous or not item else item

    return Phrase(keyword, ", ".join(map(text, items)), items)


def _plot(rules: Sequence[dict[str, Any]]) -> Plot:
    lifts = [rule["lift"] for rule in rules] or [1]
    least, most = min(lifts), max(lifts)
    points = [
        Point(
            rule["support"],
            rule["confidence"],
            f"{', '.join(rule['antecedent'])} → {', '.join(rule['consequent'])}"
            f" (lift {rule['lift']:.2f})",
            f"rule-{number}",
            shade(math.log(rule["lift"] / least) / math.log(most / least) if most > least else 1),
        )
        for number, rule in enumerate(rules, start=1)
    ]
    x = amount_axis("Support", (point.x for point in points), share_text)
    y = share_axis("Confidence", (point.y for point in points))
    # The highest lift is drawn last, on top.
    return Plot(x, y, points[::-1], ramp=(f"Lift {least:,.1f}", f"{most:,.1f}"))
