"""What is strange about recent rows."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from operator import itemgetter
from typing import Any, ClassVar, cast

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
from sqlsq.runs.base import SHOWN_ROWS, Naming, OnSource, run_class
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
        later = "A later rule's figures are of the rows that the rules above it leave."
        is_of_rows_left = len(rules) > 1 and "volume" in details
        listing = Listing(series, rules, footnote=later * is_of_rows_left, noun="changes")
        sections = [Section("rules", "The changes", [listing], hint)] if rules else []
        volume = details.get("volume", {})
        if is_strange := volume.get("is_strange", False):
            sections.insert(0, Section("volume", "The number of rows", [_volume_text(volume)]))
        found = len(rules) + is_strange
        return Summary(
            headline=[
                f"Run {self.name}: {plural(found, 'anomaly', 'anomalies')} in {record.source}",
                f"{plural(recent, 'row')} from {since} on, against"
                f" {plural(earlier, 'earlier row')}",
            ],
            sections=[*sections, *self._empty()],
            data={"rules": rules, "volume": volume},
            title=f"What has changed in {record.source}",
            lead=f"The rows from {since} on, against earlier ones.",
            tiles=[
                (
                    figure(found),
                    "significant change" if found == 1 else "significant changes",
                ),
                (figure(recent), "recent rows"),
                (figure(earlier), "earlier rows"),
            ],
        )


def _volume_text(volume: Mapping[str, Any]) -> str:
    recent, usual = volume["recent"], volume["baseline"]
    times = f"{recent / usual:,.0f}" if recent >= 10 * usual else f"{recent / usual:.3g}"
    recent, usual = (f"{rows:,.0f}" if rows >= 100 else f"{rows:.3g}" for rows in (recent, usual))
    return (
        f"{times} times the usual rows per {volume['unit']}: {recent} against {usual}"
        f" (corrected p {p_value(volume['p_value'])})."
    )


RUN = AnomalyRun


@takes(FindingAnomalies)
def anomalies(session: Session, options: FindingAnomalies) -> MinedRun:
    """Finds what is strange about the rows from `since` on, against the earlier ones.

    With a `metric`, it finds the segments that moved that number.
    """
    kind = "anomalies" if options.metric is None else "changes"
    return cast(type[MinedRun], run_class(kind)).start(session, kind, options)
