"""Rules "X, and strictly later Y" among each entity's events."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from sqlsq.core.errors import plural
from sqlsq.core.options import takes
from sqlsq.db.catalog import Table
from sqlsq.db.scratch import Scratch
from sqlsq.db.session import Session
from sqlsq.mining.findings import Findings
from sqlsq.mining.options import SequenceOptions
from sqlsq.mining.sequences import Sequences
from sqlsq.render.summary import Phrase, Summary
from sqlsq.runs.base import SHOWN_ROWS, Naming, OnSource
from sqlsq.runs.item_rules import ITEM_RULES, ItemRulesRun, items_phrase
from sqlsq.store.runs import RunRecord


@dataclass(kw_only=True)
class Sequencing(Naming, SequenceOptions, OnSource):
    pass


class SequenceRun(ItemRulesRun):
    options, algorithm = Sequencing, "sequences"
    arrow, units = "-> later", ("entity", "entities")
    views: ClassVar = {"rules": ITEM_RULES}

    @classmethod
    def mine(
        cls,
        scratch: Scratch,
        run: str,
        table: Table,
        options: Sequencing,
        earlier: RunRecord | None,
    ) -> Findings:
        return Sequences(scratch, run, options).mine(table)

    def _phrases(self, rule: Mapping[str, Any]) -> list[Phrase]:
        first, *later = rule["antecedent"] + rule["consequent"]
        return [items_phrase("", [first]), *(items_phrase(self.arrow, [item]) for item in later)]

    def summary_of(self, top: int | None = SHOWN_ROWS) -> Summary:
        rules, total = self.records("rules", top), self.record.details["rules"]
        return Summary(
            self._headline([plural(total, "rule")]),
            [*self._rule_sections(rules), *self._empty()],
            {"rules": rules},
            f"What follows what in {self.record.source}",
            "A rule says that who has the item on its left tends to have the one on its"
            " right later.",
            self._tiles(total, "rules", rules),
            self._opening(rules),
        )


RUN = SequenceRun


@takes(Sequencing)
def sequences(session: Session, options: Sequencing) -> SequenceRun:
    """Finds rules "X, and strictly later Y" among each entity's events, or longer chains."""
    return SequenceRun.start(session, "sequences", options)
