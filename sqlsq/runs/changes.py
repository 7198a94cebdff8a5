"""The segments that moved a metric."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from operator import itemgetter
from typing import Any, ClassVar

from sqlsq.core.errors import plural
from sqlsq.core.presentation import Figure, figure, p_value
from sqlsq.db.catalog import Table
from sqlsq.db.scratch import Scratch
from sqlsq.mining.findings import Findings
from sqlsq.mining.layouts import row_layout_of
from sqlsq.render.summary import Listing, Section, Series, Summary, words
from sqlsq.render.waterfall import Waterfall
from sqlsq.runs.anomalies import FindingAnomalies
from sqlsq.runs.base import SHOWN_ROWS
from sqlsq.runs.mined import MinedRun, ResultView, with_figures
from sqlsq.store.runs import RunRecord

_HINTS = {
    "count": "",
    "sum": " *Mix* is the part that comes from more or fewer rows, and *rate* from their size.",
    "avg": (
        " *Mix* is the part that comes from its share of the rows, and *rate* from its own mean."
    ),
}


class ChangeRun(MinedRun):
    options, algorithm = FindingAnomalies, "contributions"
    views: ClassVar = {"rules": ResultView("changes", "rule NULLS LAST", derived=("p_value",))}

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
        from sqlsq.mining.changes import find_changes

        layout = row_layout_of(earlier.details["layout"]) if earlier else None
        return find_changes(scratch, run, table, options, layout)

    def text_lines(self) -> Iterator[str]:
        for part in self.records():
            known = [name for name in ("contribution", "mix", "rate") if part[name] is not None]
            yield with_figures(part["text"], part, known)

    def summary_of(self, top: int | None = SHOWN_ROWS) -> Summary:
        record, details, parts = self.record, self.record.details, self.records()
        metric, periods, since = details["metric"], details["periods"], record.parameters["since"]
        before, after, change = metric["baseline"], metric["recent"], metric["contribution"]
        name = metric["name"] + ("" if metric["function"] == "avg" else f" per {periods['unit']}")
        amount = _amounts([change, *(part["contribution"] for part in parts)], before)
        relative = _relative(metric)
        lead = (
            f"{name} went from {amount(before)} to {amount(after)}:"
            f" {_signed(amount, change)}{relative}"
        )
        sections = self._empty()
        if parts:
            steps = [(part["text"], part["contribution"]) for part in parts]
            waterfall = Waterfall(("Baseline", before), steps, (f"From {since}", after), amount)
            sections = [
                Section("waterfall", "From the baseline to now", [waterfall]),
                self._parts(parts, amount),
            ]
        if outliers := details.get("outliers"):
            text = _outliers_text(outliers, name, amount)
            sections.insert(0, Section("outliers", "Rows that stand out alone", [text]))
        return Summary(
            headline=[
                f"Run {self.name}: {plural(details['rules'], 'segment')} moved"
                f" {metric['name']} in {record.source}",
                f"{plural(details['recent_rows'], 'row')} from {since} on, against"
                f" {plural(details['baseline_rows'], 'earlier row')}",
                lead,
            ],
            sections=sections,
            data={"rules": parts, "metric": metric, "outliers": outliers},
            title=f"What moved {metric['name']} in {record.source}",
            lead=f"The rows from {since} on, against earlier ones: {lead}.",
            tiles=[
                (amount(before), f"{name}, in the baseline"),
                (amount(after), f"from {since} on"),
                (_signed(amount, change), f"the change{relative}"),
                (figure(details["rules"]), "segment" if details["rules"] == 1 else "segments"),
            ],
        )

    def _parts(self, parts: Sequence[dict[str, Any]], amount: Callable[[Any], Figure]) -> Section:
        details = self.record.details
        function = details["metric"]["function"]

        def signed(name: str) -> Series:
            return Series(name, itemgetter(name), lambda value: _signed(amount, value))

        series = [Series(name, itemgetter(name), amount) for name in ("baseline", "recent")]
        series += map(
            signed, ("contribution",) if function == "count" else ("contribution", "mix", "rate")
        )
        series.append(
            Series(
                "corrected p",
                itemgetter("p_value"),
                lambda p: Figure("-") if p is None else p_value(p),
            )
        )
        series.append(words("segment", itemgetter("text")))
        if function != "count":
            series.append(words("why", lambda part: _cause(part, details)))
        hint = "A segment's *contribution* is its part of the change." + _HINTS[function]
        footnote = "A row counts in the first segment that holds it, so the contributions add up."
        return Section("rules", "The segments", [Listing(series, parts, footnote=footnote)], hint)


def _relative(figures: Mapping[str, Any]) -> str:
    before = figures["baseline"]
    return f" ({figures['contribution'] / abs(before):+.1%})" if before else ""


def _outliers_text(outliers: Mapping[str, Any], name: str, amount: Callable[[Any], Figure]) -> str:
    count, rest = outliers["rows"], outliers["without"]
    noun = {count: "recent row", 0: "earlier row"}.get(outliers["recent_rows"], "row")
    rows, them = (f"One {noun}", "it") if count == 1 else (plural(count, noun), "them")
    return (
        f"{rows}, far from all other values, made {_signed(amount, outliers['contribution'])} of"
        f" the change. Without {them}, {name} changed by {_signed(amount, rest['contribution'])}"
        f"{_relative(rest)}."
    )


def _cause(part: Mapping[str, Any], details: Mapping[str, Any]) -> str:
    """Which of mix and rate matter, in words."""
    if part["rule"] is None:
        return ""
    mix, rate, causes = abs(part["mix"]), abs(part["rate"]), []
    if 3 * mix >= rate and details["metric"]["function"] == "avg":
        before, after = (part[f"{p}_count"] / details[f"{p}_rows"] for p in ("baseline", "recent"))
        causes.append(f"mix: {before:.1%} to {after:.1%} of the rows")
    elif 3 * mix >= rate:
        before, after = (part[f"{p}_count"] / details["periods"][p] for p in ("baseline", "recent"))
        causes.append(f"mix: {'more' if after > before else 'fewer'} rows")
    if 3 * rate >= mix:
        causes.append(f"rate: a {'higher' if part['rate'] > 0 else 'lower'} mean")
    return "; ".join(causes)


def _amounts(changes: Sequence[float], level: float) -> Callable[[Any], Figure]:
    """A format that shows three digits of the largest change."""
    largest = max(map(abs, changes)) or abs(level) or 1
    digits = min(max(2 - math.floor(math.log10(largest)), 0), 12)
    return lambda value: figure(None if value is None else round(value, digits) + 0.0, digits)


def _signed(amount: Callable[[Any], Figure], value: float) -> Figure:
    text = amount(value)
    return Figure(f"+{text}") if value > 0 and text != amount(0) else text


RUN = ChangeRun
