"""Frequent itemsets and association rules."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import Any, ClassVar

from duckdb import DuckDBPyRelation

from sqlsq.core.errors import SqlsqError, plural
from sqlsq.core.options import takes
from sqlsq.core.presentation import p_value, percent
from sqlsq.db.catalog import Table, find_table, no_such_source
from sqlsq.db.destinations import write_table
from sqlsq.db.scratch import Scratch
from sqlsq.db.session import Session
from sqlsq.dialects import Names, dialect_named
from sqlsq.engines.sources import learning_table
from sqlsq.mining.associate import Associate
from sqlsq.mining.findings import Findings
from sqlsq.mining.layouts import stored_layout
from sqlsq.mining.options import AssociateOptions
from sqlsq.model.text import value_text
from sqlsq.render.summary import Listing, Section, Series, Summary, Words, words
from sqlsq.runs.base import SHOWN_ROWS, Exporting, Naming, OnSource
from sqlsq.runs.item_rules import (
    ITEM_RULES,
    USUAL_TOP,
    ItemRulesRun,
    items_phrase,
    rule_phrases,
    support_series,
)
from sqlsq.runs.mined import ResultView, with_figures
from sqlsq.store.runs import RunRecord

_MOST_RULES_IN_A_PAGES_SQL = 2000


@dataclass(kw_only=True)
class Associating(Naming, AssociateOptions, OnSource):
    pass


class AssociationRun(ItemRulesRun):
    options, algorithm = Associating, "apriori"
    arrow, units = "->", ("transaction", "transactions")
    export_formats = ("sql", "text", "json")
    views: ClassVar = {
        "rules": ITEM_RULES,
        "itemsets": ResultView("itemsets", "count DESC, len(items), items"),
        "differences": ResultView(
            "differences",
            "p_value, confidence - child_confidence DESC, antecedent, consequent, child",
        ),
        "hit_rates": ResultView("hit_rates", "top, method DESC"),
    }

    @classmethod
    def mine(
        cls,
        scratch: Scratch,
        run: str,
        table: Table,
        options: Associating,
        earlier: RunRecord | None,
    ) -> Findings:
        taxonomy = None
        if options.taxonomy is not None and earlier:
            taxonomy = cls(scratch.session, earlier).kept_table(options.taxonomy)
        elif options.taxonomy is not None:
            taxonomy = learning_table(scratch, options.taxonomy)
        layout = stored_layout(earlier.details["layout"]) if earlier else None
        found = Associate(scratch, run, options).mine(table, taxonomy, layout)
        return replace(found, parameters={"taxonomy": taxonomy and taxonomy.name})

    @property
    def itemsets(self) -> DuckDBPyRelation:
        """The commonest first."""
        return self._relation(self._query("itemsets"))

    @property
    def differences(self) -> DuckDBPyRelation:
        """The most significant first."""
        return self._relation(self._query("differences"))

    @property
    def hit_rates(self) -> DuckDBPyRelation:
        """Of the rules and of the bestsellers, if baskets were held out."""
        return self._relation(self._query("hit_rates"))

    @property
    def has_sql_to_show(self) -> bool:
        details = self.record.details
        is_plain = not stored_layout(details["layout"]).has_values and not self._lists_items
        return is_plain and 0 < details["rules"] <= _MOST_RULES_IN_A_PAGES_SQL

    def exported(self, options: Exporting) -> str:
        if options.format != "sql":
            return super().exported(options)
        if options.with_:
            raise SqlsqError(f"--with is for a classifier, and '{self.name}' holds associations.")
        query = self.to_sql(options.dialect or "duckdb", options.table, names=options.names)
        if options.view is not None:
            with self.session.writing():
                name = options.table or self.record.source
                source = find_table(self.session, name)
                if source is None and (options.table or not self.record.query):
                    raise no_such_source(self.session, name)
                sources, is_replaced = [source] if source else [], options.replace
                write_table(
                    self.session,
                    options.view,
                    query,
                    replace=is_replaced,
                    sources=sources,
                    kind="VIEW",
                )
        return query

    def to_sql(
        self,
        dialect: str = "duckdb",
        table: str | None = None,
        *,
        names: Names | None = None,
        top: int = USUAL_TOP,
    ) -> str:
        """One query for the basket, rank, item, score and method that `recommend` gives."""
        from sqlsq.mining.exporting import RecommendingQuery

        details = self.record.details
        layout = stored_layout(details["layout"])
        if layout.has_values or not details["rules"]:
            lacking = "is about the values of columns" if details["rules"] else "has no rules"
            raise SqlsqError(
                f"The SQL of a run recommends items for baskets, and '{self.name}' {lacking}."
                " Use --format text or --format json."
            )
        query = RecommendingQuery(self.session, self.record, dialect_named(dialect, names))
        return query.over(table, layout, self._lists_items, int(top))

    @property
    def _lists_items(self) -> bool:
        details = self.record.details
        types = (column["type"] for column in details["layout"].get("columns", ()))
        return any(kind.endswith("]") for kind in (details.get("item_type", ""), *types))

    def text_lines(self) -> Iterator[str]:
        yield from super().text_lines()
        for itemset in () if self.record.details["rules"] else self.records("itemsets"):
            text = ", ".join(map(value_text, itemset["items"]))
            yield with_figures(text, itemset, ("count", "support"))

    def summary_of(self, top: int | None = SHOWN_ROWS) -> Summary:
        record, details = self.record, self.record.details
        data = {
            part: self.records(part, None if part == "hit_rates" else top) for part in self.views
        }
        kind = record.parameters["itemsets"].replace("all", "frequent")
        found = [] if record.parameters["itemsets_only"] else [plural(details["rules"], "rule")]
        found.append(plural(details["itemsets"], f"{kind} itemset"))
        if details["rules"]:
            lead = (
                "A rule says that where the items on its left occur, those on its right tend to"
                " occur too."
            )
            tiles = self._tiles(details["rules"], "rules", data["rules"])
            sections = self._rule_sections(data["rules"])
        else:
            lead = "Sets of items that often occur together."
            tiles = self._tiles(details["itemsets"], "sets of items", [])
            sections = [self._itemsets(data["itemsets"])] if details["itemsets"] else []
        if "differences" in details:
            sections.append(self._differences(data["differences"]))
        if data["hit_rates"]:
            sections.append(_hit_rates(data["hit_rates"]))
        title = f"What goes together in {record.source}"
        sections, opening = [*sections, *self._empty()], self._opening(data["rules"])
        return Summary(self._headline(found), sections, data, title, lead, tiles, opening)

    def _itemsets(self, itemsets: Sequence[dict[str, Any]]) -> Section:
        text = words("itemset", lambda itemset: Words([items_phrase("", itemset["items"])]))
        listing = Listing(
            [*support_series(itemsets), text],
            itemsets,
            footnote=self._footnote("itemsets", len(itemsets), "commonest"),
            noun="sets",
            items=itemgetter("items"),
        )
        return Section("rules", "The sets of items", [listing])

    def _differences(self, differences: Sequence[dict[str, Any]]) -> Section:
        def text(row: dict[str, Any]) -> Words:
            left, right = rule_phrases(row, self.arrow)
            exception = items_phrase("but not for", [row["child"]])
            return Words([left, replace(right, text=f"{right.text},"), exception])

        total = self.record.details["differences"]
        if not total:
            rules = plural(self.record.details["rules"], "rule")
            none = f"No differences: of the run's {rules}, none clearly fails for a child."
            return Section("differences", "Exceptions", [none])
        series = [
            Series("confidence", itemgetter("confidence"), percent, whole=1),
            Series("for the child", itemgetter("child_confidence"), percent, whole=1),
            Series("p", itemgetter("p_value"), p_value),
            words("rule", text),
        ]
        footnote = self._footnote("differences", len(differences), "most significant")
        count = f"{plural(total, 'difference')}, where a rule fails for a child:"
        listing = Listing(series, differences, footnote=footnote, noun="exceptions")
        return Section("differences", "Exceptions", [count, listing])


def _hit_rates(rates: Sequence[dict[str, Any]]) -> Section:
    found = {(rate["method"], rate["top"]): rate["hit_rate"] for rate in rates}

    def series(method: str) -> Series:
        return Series(method, lambda top: found[method, top], percent, whole=1)

    listing = Listing(
        [words("offered", lambda top: plural(top, "item")), series("rules"), series("bestsellers")],
        sorted({rate["top"] for rate in rates}),
        f"Hit rate: how often recommend finds the item hidden in each of"
        f" {plural(rates[0]['baskets'], 'held-out basket')}",
    )
    return Section("hit-rates", "How well it recommends", [listing])


RUN = AssociationRun


@takes(Associating)
def associate(session: Session, options: Associating) -> AssociationRun:
    """Finds frequent itemsets and association rules, and stores them as a run.

    With `transaction` and `item` the source has one item a row; without them its layout is
    recognised. With no threshold, the significant rules are kept. The notes name each choice.
    """
    return AssociationRun.start(session, "associations", options)
