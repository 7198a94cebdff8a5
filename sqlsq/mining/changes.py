"""One run of anomalies with --metric: which segments moved that number?"""

from collections.abc import Sequence
from itertools import islice
from typing import Any

from sqlsq.db.catalog import Table
from sqlsq.db.scratch import Scratch
from sqlsq.mining.clock import Clock
from sqlsq.mining.conditions import ConditionCodes, condition_columns, predicate
from sqlsq.mining.findings import Findings
from sqlsq.mining.layouts import RowLayout, layout_data
from sqlsq.mining.metric import check_values, contributions, metric_of, parts_of
from sqlsq.mining.options import AnomalyOptions
from sqlsq.mining.outliers import find_outliers
from sqlsq.mining.periods import Periods
from sqlsq.mining.segments import FEWEST_ROWS, LEAST_SHARE_OF_THE_CHANGE, SegmentSearch
from sqlsq.model.rules import AllOf
from sqlsq.model.text import body_text

MOST_SEGMENTS = 8


def find_changes(
    work: Scratch, run: str, table: Table, options: AnomalyOptions, layout: RowLayout | None
) -> Findings:
    """`layout` is an earlier run's, when that is repeated."""
    notes: list[str] = []
    metric, periods = metric_of(table, str(options.metric)), Periods(work, table, options, notes)
    [whole] = parts_of(periods, metric, [])
    check_values(periods, metric, whole, notes)
    measured = [metric.column.name] if metric.column else []
    clock = Clock(periods, metric.cell)
    layout = layout or condition_columns(table, clock, notes, measured)
    conditions = ConditionCodes(table, periods, layout, one_sided=True)
    work.events.progress("Searching for segments")
    search = SegmentSearch(conditions, clock, metric, options.significance)
    found = list(islice(search.segments(), MOST_SEGMENTS + 1))
    if len(found) > MOST_SEGMENTS:
        found.pop()
        notes.append(f"Stopped at {MOST_SEGMENTS} segments, and there are more.")

    # An average does not depend on how long the periods last.
    notes += clock.notes if metric.function != "avg" else []
    [total] = contributions(clock, metric, [whole])
    details: dict[str, Any] = {
        "layout": layout_data(layout),
        "metric": {"name": str(metric), "function": metric.function}
        | {name: total[name] for name in ("baseline", "recent", "contribution")},
        "periods": {name: getattr(clock, name) for name in ("unit", "baseline", "recent")},
        "recent_rows": whole.rows[1],
        "baseline_rows": whole.rows[0],
        "rules": len(found),
        "notes": notes,
    }
    if outliers := find_outliers(clock, metric, whole):
        details["outliers"] = outliers
    if found:
        bodies = [conditions.body(segment.conditions) for segment in found]
        parts = parts_of(periods, metric, [*map(predicate, bodies)])
        named = [
            {"rule": at + 1, "text": body_text(body), "p_value": segment.p_value}
            for at, (body, segment) in enumerate(zip(bodies, found, strict=True))
        ]
        named.append({"rule": None, "text": "everything else", "p_value": None})
        figures = zip(named, _exclusive(bodies), contributions(clock, metric, parts), strict=True)
        records = [{"run": run, "predicate": test} | name | part for name, test, part in figures]
        work.session.insert("sq.stored_changes", records, "store the run")
    else:
        details["empty"] = _no_segment_because(search, conditions, bool(outliers))
    return Findings(sum(whole.rows), conditions.fingerprint(*measured), details)


def _no_segment_because(
    search: SegmentSearch, conditions: ConditionCodes, has_outliers: bool
) -> str:
    """The all-clear is given only for what was searched to the end."""
    if not search.choices:
        return "No segment was searched for: no column gives a condition."
    lengths = ("one condition", "up to two conditions", "up to three conditions")
    searched = (
        f"No segment stands out at {search.significance:g} among those of"
        f" {lengths[search.exhausted - 1]} on {conditions.column_names} that have"
        f" {FEWEST_ROWS} rows and make {LEAST_SHARE_OF_THE_CHANGE:.0%} of the change, or more."
    )
    if search.exhausted == 1:
        return (
            f"{searched} The search was cut short: it tried only the likeliest longer ones. To try"
            " all pairs, leave out columns with --ignore."
        )
    if has_outliers:
        return searched
    return f"{searched} As far as they show, the change is spread evenly, or chance explains it."


def _exclusive(bodies: Sequence[AllOf]) -> list[str]:
    """SQL for each segment's rows, which no earlier one holds, and then for the remainder's."""
    tests = [*map(predicate, bodies)]
    others = [f"({test}) IS NOT TRUE" for test in tests]
    return [" AND ".join(tests[at : at + 1] + others[:at]) for at in range(len(tests) + 1)]
