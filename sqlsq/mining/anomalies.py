"""One run of anomalies: what is strange about the recent rows?"""

from dataclasses import dataclass, field
from typing import Any

from sqlsq.core.errors import SqlsqError, plural
from sqlsq.core.events import Step
from sqlsq.core.presentation import Figure, percent
from sqlsq.db.catalog import Table
from sqlsq.db.scratch import Scratch, Temporary
from sqlsq.db.statements import identifier
from sqlsq.db.trees import sql_of
from sqlsq.dialects.predicates import DUCKDB, Predicates
from sqlsq.mining.baskets import coded_rows, fingerprint
from sqlsq.mining.columns import ColumnChooser
from sqlsq.mining.findings import Findings
from sqlsq.mining.layouts import RowLayout, known_cell, layout_data, text_cell
from sqlsq.mining.options import AnomalyOptions
from sqlsq.mining.statements import chosen_rows, condition_sql, sql
from sqlsq.mining.timeline import time_column
from sqlsq.mining.wsare import Pattern, Wsare
from sqlsq.model.attributes import Attribute
from sqlsq.model.conditions import Condition, Operator
from sqlsq.model.rules import AllOf
from sqlsq.model.text import body_text

MOST_ANOMALIES = 50
_RAREST_CONDITION = 3
_TRACED = 10


@dataclass
class Anomalies:
    work: Scratch
    run: str
    options: AnomalyOptions
    notes: list[str] = field(default_factory=list)

    def mine(self, table: Table, layout: RowLayout | None) -> Findings:
        """`layout` is an earlier run's, when that is repeated."""
        work, options = self.work, self.options
        rows, is_recent = self._periods(table)
        time = table.column(options.time).name
        chooser = ColumnChooser(work.session, table, rows, options, self.notes, time)
        self.layout = layout or chooser.layout()
        cells = f"{self.layout.cells(table)}, {identifier(time)}"
        _, checksum = work.row(sql("checksum", rows=rows, cells=cells), "count the rows")
        found, searched = self._search(self._patterns(table, rows, is_recent))
        work.session.insert("sq.stored_anomalies", found, "store the run")
        details: dict[str, Any] = {
            "layout": layout_data(self.layout),
            "recent_rows": self.recent,
            "baseline_rows": self.baseline,
            "searched": searched,
            "rules": len(found),
            "notes": self.notes,
        }
        if not found:
            details["empty"] = (
                f"Nothing is strange: of {plural(searched, 'rule')}, none is significant"
                f" at {options.significance:g} once the search is allowed for."
            )
        return Findings(self.recent + self.baseline, fingerprint(checksum), details)

    def _periods(self, table: Table) -> tuple[str, str]:
        """The recent and baseline rows, and the test that tells them apart, as SQL."""
        options = self.options
        column = time_column(table, options.time)
        try:
            since = Attribute(column.name, column.type).parse(options.since)
        except ValueError:
            raise SqlsqError(
                f"--since '{options.since}' is not a value of {column.name}, a {column.type}."
                " Write dates as in 2025-03-31, and times as in '2025-03-31 14:00'."
            ) from None
        time, start = known_cell(column), sql_of(DUCKDB.literal(since))
        is_recent, is_baseline = f"{time} >= {start}", f"{time} < {start}"
        if options.baseline is not None:
            is_baseline += f" AND {condition_sql(options.baseline, '--baseline')}"
        rows = chosen_rows(table, options.where)
        tests = (is_recent, is_baseline, f"{time} IS NULL")
        counts = ", ".join(f"count(*) FILTER ({test})" for test in tests)
        self.recent, self.baseline, timeless, first, last = self.work.row(
            f"SELECT {counts}, min({time})::VARCHAR, max({time})::VARCHAR FROM {rows}",
            "split the rows by time",
        )
        if first is None:
            raise SqlsqError(f"{table.name} has no rows with a {column.name}.")
        span = f"{column.name} runs from {first} to {last}."
        if not self.recent:
            raise SqlsqError(f"No row is from {options.since} on: {span}")
        if not self.baseline:
            meeting = " and meets --baseline" if options.baseline else ""
            raise SqlsqError(f"No row is before {options.since}{meeting}: {span}")
        if timeless:
            self.notes.append(f"Left out {plural(timeless, 'row')} with no {column.name}.")
        alias = identifier(table.path[-1])
        return f"(FROM {rows} WHERE {is_recent} OR {is_baseline}) AS {alias}", is_recent

    def _patterns(self, table: Table, rows: str, is_recent: str) -> Temporary:
        """A condition is spelled by its column's number and then, unless missing, =value."""
        work, purpose = self.work, "list the conditions"
        work.events.progress("Coding the rows")
        spelled = []
        for number, column in enumerate(self.layout.columns):
            value = text_cell(table.column(column.name))
            if column.cuts:
                value = column.by_range([str(index) for index in range(len(column.cuts) + 1)])
            spelled.append(f"concat('{number:05}', '=' || {value})")
        items = f"[{', '.join(spelled)}]"
        census = work.create("census", sql("census_of_rows", rows=rows, items=items), purpose)
        select = sql("number_items", census=census, order=f"count < {_RAREST_CONDITION}, item")
        self.items = work.create("items", select, purpose, {"leading": []})
        select = f"SELECT count(*) FROM {self.items} WHERE count >= {_RAREST_CONDITION}"
        [last] = work.row(select, purpose)
        coded = coded_rows(work, rows, items, self.items, f", {is_recent} AS recent")
        patterns = work.create("patterns", sql("patterns", coded=coded, last=last), purpose)
        work.drop(coded)
        return patterns

    def _search(self, every: Temporary) -> tuple[list[dict[str, Any]], int]:
        """Takes the best rule, sets its rows aside, and goes on: one change is reported once."""
        work, options = self.work, self.options
        found: list[dict[str, Any]] = []
        patterns, searched = every, 0
        while True:
            work.events.progress(f"Searching for anomaly {len(found) + 1}")
            search = Wsare(work, patterns, options.significance, options.seed)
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
            found.append(self._record(len(found) + 1, rule, p, f"{every} WHERE {holds}"))
            patterns = work.create(
                "patterns", f"FROM {patterns} WHERE NOT {holds}", "set rows aside"
            )
        return found, searched

    def _record(self, number: int, rule: Pattern, p: float, covered: str) -> dict[str, Any]:
        select = f"SELECT sum(recent), sum(count - recent) FROM {covered}"
        recent, baseline = self.work.row(select, "count the rule's rows")
        body = self._body(rule)
        return {
            "run": self.run,
            "rule": number,
            "text": body_text(body),
            "predicate": sql_of(Predicates().body(body)),
            "recent_count": recent,
            "recent_rows": self.recent,
            "baseline_count": baseline,
            "baseline_rows": self.baseline,
            "p_value": p,
        }

    def _body(self, rule: Pattern) -> AllOf:
        select = f"SELECT item FROM {self.items} WHERE id IN (SELECT unnest($ids)) ORDER BY id"
        conditions: list[Condition] = []
        for (item,) in self.work.session.rows(
            select, "name a rule", {"ids": list(rule.conditions)}
        ):
            number, known, value = item.partition("=")
            column = self.layout.columns[int(number)]
            attribute = column.attribute
            if not known:
                conditions.append(Condition(attribute, Operator.MISSING))
            elif column.cuts:
                conditions += column.ranges()[int(value)]
            else:
                conditions.append(Condition(attribute, Operator.EQUAL, attribute.parse(value)))
        return AllOf(tuple(conditions))

    def _trace(
        self, number: int, search: Wsare, best: list[Pattern], chosen: Pattern, p: float
    ) -> None:
        rows = [
            (
                body_text(self._body(rule)),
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
                f"{body_text(self._body(chosen))}: corrected p {p:.2g}, {verdict}",
            )
        )
