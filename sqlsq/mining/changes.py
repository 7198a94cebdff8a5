"""One run of anomalies with --metric: which segments moved that number?"""

from collections.abc import Sequence
from itertools import islice
from typing import Any

from sqlsq.db.catalog import Table
from sqlsq.db.scratch import Scratch
from sqlsq.mining.conditions import ConditionCodes, condition_columns, predicate
from sqlsq.mining.findings import Findings
from sqlsq.mining.layouts import RowLayout, layout_data
from sqlsq.mining.metric import check_values, contributions, metric_of, parts_of
from sqlsq.mining.options import AnomalyOptions
from sqlsq.mining.periods import Periods
from sqlsq.mining.segments import SegmentSearch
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
    layout = layout or condition_columns(table, periods, notes, measured)
    conditions = ConditionCodes(table, periods, layout, one_sided=True)
    work.events.progress("Searching for segments")
    search = SegmentSearch(conditions, metric, options.significance)
    found = list(islice(search.segments(), MOST_SEGMENTS))

    [total] = contributions(periods, metric, [whole])
    details: dict[str, Any] = {
        "layout": layout_data(layout),
        "metric": {"name": str(metric), "function": metric.function}
        | {name: total[name] for name in ("baseline", "recent", "contribution")},
        "periods": {name: getattr(periods.clock, name) for name in ("unit", "baseline", "recent")},
        "recent_rows": whole.rows[1],
        "baseline_rows": whole.rows[0],
        "rules": len(found),
        "notes": notes,
    }
    if found:
        bodies = [conditions.body(segment.conditions) for segment in found]
        parts = parts_of(periods, metric, [*map(predicate, bodies)])
        named = [
            {"rule": at + 1, "text": body_text(body), "p_value": segment.p_value}
            for at, (body, segment) in enumerate(zip(bodies, found, strict=True))
        ]
        named.append({"rule": None, "text": "everything else", "p_value": None})
        figures = zip(named, _exclusive(bodies), contributions(periods, metric, parts), strict=True)
        records = [{"run": run, "predicate": test} | name | part for name, test, part in figures]
        work.session.insert("sq.stored_changes", records, "store the run")
    else:
        details["empty"] = (
            "No segment stands out: the change is spread evenly, or chance explains it"
            f" (at {options.significance:g}, once the search is allowed for)."
        )
    return Findings(sum(whole.rows), conditions.fingerprint(*measured), details)


def _exclusive(bodies: Sequence[AllOf]) -> list[str]:
    """SQL for each segment's rows, which no earlier one holds, and then for the remainder's."""
    tests = [*map(predicate, bodies)]
    others = [f"({test}) IS NOT TRUE" for test in tests]
    return [" AND ".join(tests[at : at + 1] + others[:at]) for at in range(len(tests) + 1)]
