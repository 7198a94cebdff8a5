"""What associations and sequences share: rules over items, and recommending with them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from operator import itemgetter
from typing import Annotated, Any, ClassVar, cast

from duckdb import DuckDBPyRelation

from sqlsq.core.errors import SqlsqError, plural
from sqlsq.core.options import Destination, Option, picked, takes, whole
from sqlsq.core.presentation import figure, fine_percent, p_value, percent
from sqlsq.db.destinations import write_table
from sqlsq.db.scratch import Scratch
from sqlsq.db.session import Session
from sqlsq.db.statements import literal
from sqlsq.engines.sources import reading_table, source_files
from sqlsq.files.writing import write_file
from sqlsq.mining.layouts import LongLayout, stored_layout
from sqlsq.mining.options import Item, Transaction
from sqlsq.mining.recommend import Recommender, fitting_layout
from sqlsq.model.text import value_text
from sqlsq.render.summary import MOST_ROWS, Listing, Phrase, Section, Series, Words, words
from sqlsq.runs.base import OnSource, RunOption, open_run
from sqlsq.runs.item_drawings import rules_graph, rules_plot
from sqlsq.runs.mined import MinedRun, ResultView, with_figures

ITEM_RULES = ResultView(
    "associations",
    "rank NULLS LAST, lift DESC, confidence DESC, count DESC, len(antecedent) + len(consequent),"
    " antecedent, consequent",
    derived=("p_value", "expected", "rank"),
)
USUAL_TOP = 5
_MOST_TOLD = 3  # in the opening of a report


@dataclass(kw_only=True)
class Recommend(Destination, OnSource):
    top: Annotated[int, Option("The most items for a basket.", "N", whole(1))] = USUAL_TOP
    transaction: Transaction = ()
    item: Item = ()


@dataclass(kw_only=True)
class RecommendWithRun(Recommend):
    run: RunOption = None


class ItemRulesRun(MinedRun):
    arrow: ClassVar[str]
    units: ClassVar[tuple[str, str]]  # what is counted: one, and several

    @takes(Recommend)
    def recommend(self, options: Recommend) -> DuckDBPyRelation:
        """For each basket of the source, the `top` likeliest items that it lacks.

        The columns are basket, rank, item, confidence, lift, antecedent, score and method, and
        then a key of several columns. They are also written to the table `into` or the file
        `output`.
        """
        if self.record.parameters.get("itemsets_only"):
            raise SqlsqError(f"The run {self.name} has no rules: it was made with --itemsets-only.")
        session, learned = self.session, stored_layout(self.record.details["layout"])
        with session.transaction(), Scratch(session) as scratch:
            table = reading_table(
                scratch, options.source, options.reading, self._types(options.item)
            )
            layout = fitting_layout(table, learned, options.transaction, options.item)
            recommender = Recommender(scratch, self.name, has_values=learned.has_values)
            found = recommender.offers_for(table, layout, options.top)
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

    def _types(self, items: Sequence[str]) -> dict[str, str]:
        """A file is read as the run's source was, so that the item 007 stays 007."""
        layout = stored_layout(self.record.details["layout"])
        if isinstance(layout, LongLayout):
            types = dict.fromkeys(items or [layout.item], self.record.details["item_type"])
        else:
            types = {column.name: column.type for column in layout.columns}
        return {name: kind for name, kind in types.items() if not kind.endswith("]")}

    def _settled(self) -> dict[str, Any]:
        """A run from before rules were tested is repeated with the thresholds that it chose."""
        parameters, details = self.record.parameters, self.record.details
        if "significance" in details:
            return parameters
        chosen = {name: details[name] for name in ("min_count", "min_confidence")}
        return parameters | chosen | {"min_support": None}

    def _order(self, part: str) -> str:
        measure = self.record.parameters.get("sort")
        if part != "rules" or measure is None:
            return super()._order(part)
        return f"{measure} {'ASC' if measure == 'p_value' else 'DESC'}, {ITEM_RULES.order}"

    def _shown(self, rules: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """Of a varied choice, only the one rule for each itemset."""
        return rules[: self.record.details.get("varied")]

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
        if level := details.get("significance"):
            limits.append(f"corrected p at most {level:g}")
        for option, bound in (("min_gap", "least"), ("max_gap", "most")):
            if gap := record.parameters.get(option):
                limits.append(f"gap at {bound} {gap}")
        rows = plural(record.training_rows, *self.units)
        return [
            f"Run {self.name}: {' and '.join(found)} from {rows} of {record.source}",
            ", ".join(limits),
        ]

    def _tiles(
        self, found: int, noun: str, rules: Sequence[dict[str, Any]]
    ) -> list[tuple[str, str]]:
        details = self.record.details
        support = f"support at least: each is found in {details['min_count']:,} of them or more"
        tiles = [
            (str(figure(found)), noun),
            (figure(self.record.training_rows), self.units[1]),
            (fine_percent(details["min_support"]), support),
        ]
        if rules:
            tiles.append(
                (f"{max(rule['lift'] for rule in rules):,.1f}×", "the highest lift, against chance")
            )
        return tiles

    def _opening(self, rules: Sequence[dict[str, Any]]) -> list[str]:
        def sentence(rule: Mapping[str, Any]) -> str:
            left, right = (" and ".join(rule[side]) for side in ("antecedent", "consequent"))
            later = " later" * ("later" in self.arrow)
            return (
                f"Of the {self.units[1]} with {left}, {percent(rule['confidence'])} have"
                f" {right}{later}: {rule['lift']:,.1f} times what chance would give."
            )

        return [*map(sentence, rules[:_MOST_TOLD])]

    def _rule_sections(self, rules: list[dict[str, Any]]) -> list[Section]:
        details = self.record.details
        if not details["rules"]:
            return []
        rules, is_tested = self._shown(rules), "significance" in details
        which = f"with the highest {self.record.parameters.get('sort') or 'lift'}"
        which = which.replace("highest p_value", "lowest p")
        footnote = self._footnote(
            "rules", len(rules), "strongest" if "varied" in details else which
        )
        if footnote and len(rules) == details.get("varied"):
            footnote = (
                f"Each set of items is shown once. All {details['rules']:,} rules are in"
                f" sq.associations."
            )

        def measure(name: str, digits: int, whole: float | None = None) -> Series:
            return Series(name, itemgetter(name), partial(figure, digits=digits), whole)

        series = [
            *support_series(rules),
            Series("confidence", itemgetter("confidence"), percent, whole=1),
            measure("lift", 2, max((rule["lift"] for rule in rules), default=1)),
            measure("leverage", 4),
            measure("conviction", 2),
            *([Series("p", itemgetter("p_value"), p_value)] if is_tested else []),
            words("rule", lambda rule: Words(self._phrases(rule))),
        ]
        listing = Listing(
            series,
            rules,
            footnote=footnote,
            noun="rules",
            anchor="rule",
            items=lambda rule: [*rule["antecedent"], *rule["consequent"]],
        )
        hint = (
            f"Each dot is a rule. *Support* is the share of {self.units[1]} that hold all its"
            f" items."
            " *Confidence* is how often its right side follows from its left. *Lift* says how many"
            " times likelier the left side makes the right. Choose a dot to find its rule."
        )
        of_columns = (
            f"*Count* is the number of {self.units[1]} behind a rule. *Leverage* is its support"
            " less what chance would give. *Conviction* says how many times more often it would"
            " fail by chance."
        ) + is_tested * (
            " *P* is the chance that the search would find so strong a rule by luck alone."
        )
        plot = Section(
            "plot", "Support, confidence and lift", [rules_plot(rules[:MOST_ROWS])], hint
        )
        hint = (
            "A line leads from a rule's left side to its right. A thicker one has a higher"
            " *confidence*: the right side follows more often. A warmer one has a higher *lift*:"
            " the left side makes the right that many times likelier."
        )
        graph = Section("graph", "The strongest rules", [rules_graph(rules)], hint)
        return [
            *([graph] if rules else []),
            plot,
            Section("rules", "The rules", [listing], of_columns),
        ]

    def _phrases(self, rule: Mapping[str, Any]) -> list[Phrase]:
        return rule_phrases(rule, self.arrow)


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
