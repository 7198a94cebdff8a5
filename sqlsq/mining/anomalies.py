"""One run of anomalies: what is strange about the recent rows?"""

from dataclasses import dataclass, field
from typing import Any

from sqlsq.core.errors import plural
from sqlsq.core.events import Step
from sqlsq.core.presentation import Figure, percent
from sqlsq.db.catalog import Table
from sqlsq.db.scratch import Scratch, Temporary
from sqlsq.mining.clock import Clock
from sqlsq.mining.conditions import ConditionCodes, condition_columns, predicate
from sqlsq.mining.findings import Findings
from sqlsq.mining.layouts import RowLayout, layout_data
from sqlsq.mining.options import AnomalyOptions
from sqlsq.mining.periods import Periods
from sqlsq.mining.statements import sql
from sqlsq.mining.wsare import Pattern, Wsare, pairs_fit
from sqlsq.model.text import body_text

MOST_ANOMALIES = 50
_TRACED = 10
# Of the accepted chance of a false alarm, the test of the volume may add this much.
_SHARE_OF_THE_VOLUME = 0.1


@dataclass
class Anomalies:
    work: Scratch
    run: str
    options: AnomalyOptions
    notes: list[str] = field(default_factory=list)

    def mine(self, table: Table, layout: RowLayout | None) -> Findings:
        """`layout` is an earlier run's, when that is repeated."""
        work, options = self.work, self.options
        periods = Periods(work, table, options, self.notes)
        clock = Clock(periods)
        layout = layout or condition_columns(table, clock, self.notes)
        self.conditions = conditions = ConditionCodes(table, periods, layout)
        rows = periods.recent + periods.baseline
        pairs = pairs_fit(conditions.by_column, rows)
        if not pairs:
            self.notes.append(
                "Searched only rules of one condition, as there are too many pairs. To search those"
                " too, leave out columns, above all those with many values, with --ignore, or rows"
                " with --where."
            )
        coded = conditions.coded(f"{periods.is_recent} AS recent")
        select = sql("patterns", coded=coded, last=sum(conditions.by_column))
        patterns = work.create("patterns", select, "gather equal rows")
        work.drop(coded)
        found, searched = self._search(patterns, pairs)
        work.session.insert("sq.stored_anomalies", found, "store the run")
        volume = clock.volume()
        self.notes += clock.notes
        volume["p_value"] = min(1, volume["p_value"] / _SHARE_OF_THE_VOLUME)
        volume["is_strange"] = volume["p_value"] <= options.significance
        details: dict[str, Any] = {
            "layout": layout_data(layout),
            "recent_rows": periods.recent,
            "baseline_rows": periods.baseline,
            "volume": volume,
            "searched": searched,
            "rules": len(found),
            "notes": self.notes,
        }
        if not found:
            details["empty"] = self._no_rule_because(searched, pairs, volume["is_strange"])
        return Findings(rows, conditions.fingerprint(), details)

    def _no_rule_because(self, searched: int, pairs: bool, is_volume_strange: bool) -> str:
        """The all-clear is given only for what was searched."""
        if not searched:
            usual = "" if is_volume_strange else "The number of rows is not strange. "
            return f"{usual}No kind of row was searched for: no column gives a condition."
        verdict = "No kind of row stands out" if is_volume_strange else "Nothing is strange"
        verdict = verdict if pairs else "No single condition stands out"
        return (
            f"{verdict} in {self.conditions.column_names}: of {plural(searched, 'rule')}, none is"
            f" significant at {self.options.significance:g} once the search is allowed for."
            + " Pairs of conditions were not searched."
            * (not pairs)
        )

    def _search(self, patterns: Temporary, pairs: bool) -> tuple[list[dict[str, Any]], int]:
        """Takes the best rule, sets its rows aside, and goes on: one change is reported once."""
        work, options = self.work, self.options
        found: list[dict[str, Any]] = []
        searched = 0
        while True:
            work.events.progress(f"Searching for anomaly {len(found) + 1}")
            search = Wsare(work, patterns, options.significance, options.seed, pairs)
            searched = searched or len(search.candidates)
            best = search.best(_TRACED if work.events.tracing else 1)
            if not best or search.recent in (0, search.total):
                break
            rule, p = search.judge(best[0])
            if work.events.tracing:
                self._trace(len(found) + 1, search, best, rule, p)
            if p > options.significance:
                break
            if len(found) == MOST_ANOMALIES:
                self.notes.append(
                    f"Stopped at {MOST_ANOMALIES} anomalies, and there are more. Narrow the"
                    " comparison with --baseline, --where or --ignore."
                )
                break
            holds = f"list_has_all(items, {list(rule.conditions)})"
            found.append(self._record(len(found) + 1, rule, p, search))
            patterns = work.create(
                "patterns", f"FROM {patterns} WHERE NOT {holds}", "set rows aside"
            )
        return found, searched

    def _record(self, number: int, rule: Pattern, p: float, search: Wsare) -> dict[str, Any]:
        """Its figures are of the rows that were searched, as its p-value is."""
        body = self.conditions.body(rule.conditions)
        return {
            "run": self.run,
            "rule": number,
            "text": body_text(body),
            "predicate": predicate(body),
            "recent_count": rule.recent,
            "recent_rows": search.recent,
            "baseline_count": rule.count - rule.recent,
            "baseline_rows": search.total - search.recent,
            "p_value": p,
        }

    def _trace(
        self, number: int, search: Wsare, best: list[Pattern], chosen: Pattern, p: float
    ) -> None:
        rows = [
            (
                body_text(self.conditions.body(rule.conditions)),
                percent(rule.recent / search.recent),
                percent((rule.count - rule.recent) / (search.total - search.recent)),
                Figure(f"{search.p(rule):.2g}"),
            )
            for rule in best
        ]
        verdict = "significant" if p <= self.options.significance else "not significant"
        self.work.events.step(
            Step(
                f"Search {number}: the best of {plural(len(search.candidates), 'rule')}"
                f" on {plural(search.total, 'row')}",
                ("rule", "recent", "baseline", "uncorrected p"),
                rows,
                f"{body_text(self.conditions.body(chosen.conditions))}: corrected p {p:.2g},"
                f" {verdict}",
            )
        )
