"""What is strange about recent rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from operator import itemgetter
from typing import ClassVar

from sqlsq.core.errors import plural
from sqlsq.core.options import takes
from sqlsq.core.presentation import figure, fine_percent, p_value
from sqlsq.db.catalog import Table
from sqlsq.db.scratch import Scratch
from sqlsq.db.session import Session
from sqlsq.mining.findings import Findings
from sqlsq.mining.layouts import row_layout_of
from sqlsq.mining.options import AnomalyOptions
from sqlsq.render.summary import Listing, Section, Series, Summary, words
from sqlsq.runs.base import SHOWN_ROWS, Naming, OnSource
from sqlsq.runs.mined import MinedRun, ResultView, with_figures
from sqlsq.store.runs import RunRecord


@dataclass(kw_only=True)
class FindingAnomalies(Naming, AnomalyOptions, OnSource):
    pass


class AnomalyRun(MinedRun):
    options, algorithm = FindingAnomalies, "wsare"
    views: ClassVar = {"rules": ResultView("anomalies", "rule")}

    @classmethod
    def mine(
        cls,
        scratch: Scratch,
        run: str,
        table: Table,
        options: FindingAnomalies,
        earlier: RunRecord | None,
    ) -> Findings:
        # Showing a stored run needs no sqlglot, which is slow to import.
        from sqlsq.mining.anomalies import Anomalies

        layout = row_layout_of(earlier.details["layout"]) if earlier else None
        return Anomalies(scratch, run, options).mine(table, layout)

    def text_lines(self) -> Iterator[str]:
        for rule in self.records():
            yield with_figures(rule["text"], rule, ("recent_share", "baseline_share", "p_value"))

    def summary_of(self, top: int | None = SHOWN_ROWS) -> Summary:
        record, details, rules = self.record, self.record.details, self.records()
        since, recent, earlier = (
            record.parameters["since"],
            details["recent_rows"],
            details["baseline_rows"],
        )
        widest = max((max(r["recent_share"], r["baseline_share"]) for r in rules), default=0)
        series = [
            Series("recent rows", itemgetter("recent_count")),
            Series("recent", itemgetter("recent_share"), fine_percent, widest),
            Series("baseline", itemgetter("baseline_share"), fine_percent, widest),
            Series("corrected p", itemgetter("p_value"), p_value),
            words("rule", itemgetter("text")),
        ]
        hint = (
            "The share of recent and of earlier rows that meet each description. *Corrected p* is"
            " the chance that the search would find so great a change by luck alone."
        )
        changes = Section("rules", "The changes", [Listing(series, rules, noun="changes")], hint)
        return Summary(
            headline=[
                f"Run {self.name}: {plural(len(rules), 'anomaly', 'anomalies')} in {record.source}",
                f"{plural(recent, 'row')} from {since} on, against"
                f" {plural(earlier, 'earlier row')}",
            ],
            sections=[*([changes] if rules else []), *self._empty()],
            data={"rules": rules},
            title=f"What has changed in {record.source}",
            lead=f"The rows from {since} on, against earlier ones.",
            tiles=[
                (
                    figure(len(rules)),
                    "significant change" if len(rules) == 1 else "significant changes",
                ),
                (figure(recent), "recent rows"),
                (figure(earlier), "earlier rows"),
            ],
        )


RUN = AnomalyRun


@takes(FindingAnomalies)
def anomalies(session: Session, options: FindingAnomalies) -> AnomalyRun:
    """Finds what is strange about the rows from `since` on, against the earlier ones."""
    return AnomalyRun.start(session, "anomalies", options)
