"""`diff`: what differs between two runs."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Annotated, Any

from sqlsq.api.diff.result import Difference
from sqlsq.api.notebook import ListedRun, runs
from sqlsq.core.errors import SqlsqError
from sqlsq.core.options import Destination, Option, flag_of, given_in, takes
from sqlsq.db.session import Session
from sqlsq.db.statements import statement
from sqlsq.engines.sources import EngineOption, Reading, Source
from sqlsq.model.pairing import RuleChange, rule_changes
from sqlsq.runs.base import Run, open_run
from sqlsq.runs.classifier import ClassifierRun
from sqlsq.runs.classifier.disagreement import disagreement
from sqlsq.runs.mined import MinedRun

_MOST_MINED_RULES = 1000  # of each kind of change
_ITEM_RULE = "array_to_string(antecedent, ', ') || ' -> ' || array_to_string(consequent, ', ')"
_DATA = ("source", "training_rows", "fingerprint", "version", "engine")
_SCORES = ("accuracy", "balanced_accuracy", "auc", "flagged", "precision", "recall", "r2", "mae")


@dataclass
class Diff(Destination):
    before: Annotated[str, Option("A run.", "RUN")]
    after: Annotated[str, Option("Another run.", "RUN")]
    _: KW_ONLY
    on: Annotated[Source, Option("Find the rows whose prediction changes.", "SOURCE")] = None
    reading: Reading = None
    engine: EngineOption = None

    def _check(self) -> None:
        super()._check()
        for name in ("into", "output", "engine") if self.on is None else ():
            if name in given_in(self):
                raise SqlsqError(f"{flag_of(self, name)} is for the rows of --on SOURCE.")


@takes(Diff)
def diff(session: Session, options: Diff) -> Difference:
    """The options, data, rules and scores that differ, and with `on` the rows that change.

    All of those rows go to the table `into` or the file `output`.
    """
    before, after = open_run(session, options.before), open_run(session, options.after)
    listed = {each.run: each for each in runs(session)}
    records = listed[before.name], listed[after.name]
    rows = None
    if isinstance(before, ClassifierRun) and isinstance(after, ClassifierRun):
        rules = rule_changes(before.model, after.model)
        counts: Mapping[str, int] = Counter(each.change for each in rules)
        if options.on is not None:
            rows = disagreement(
                [before, after], options.on, options.reading, options.engine, options
            )
    elif options.on is not None:
        raise SqlsqError("--on is for two classifiers.")
    else:
        rules, counts = _mined_changes(before, after)
    return Difference(
        before.name,
        after.name,
        _differing(*_options(records)),
        _differing(*({name: getattr(each, name) for name in _DATA} for each in records)),
        _side_by_side(_figures(before, records[0]), _figures(after, records[1])),
        rules,
        dict(counts),
        rows,
    )


def _options(records: tuple[ListedRun, ListedRun]) -> list[dict[str, Any]]:
    """Those that were given to either. Two algorithms' own defaults would only be noise."""
    given = dict.fromkeys(name for each in records for name in each.options)
    return [
        {"algorithm": each.algorithm, "target": each.target, "resolution": each.resolution}
        | {name: each.parameters.get(name) for name in given}
        for each in records
    ]


def _figures(run: Run, record: ListedRun) -> dict[str, Any]:
    figures = {"rules": record.rules, "conditions": record.conditions}
    if not isinstance(run, ClassifierRun):
        return figures | ({f"holdout {record.measure}": record.score} if record.measure else {})
    for each in run.evaluations:
        part = f"test on {each.source}:" if each.part == "test" else each.part
        figures |= {f"{part} {name}": getattr(each, name, None) for name in _SCORES}
    return figures


def _side_by_side(before: dict[str, Any], after: dict[str, Any]) -> dict[str, tuple[Any, Any]]:
    pairs = {name: (before.get(name), after.get(name)) for name in before | after}
    return {name: pair for name, pair in pairs.items() if pair != (None, None)}


def _differing(before: dict[str, Any], after: dict[str, Any]) -> dict[str, tuple[Any, Any]]:
    return {name: pair for name, pair in _side_by_side(before, after).items() if pair[0] != pair[1]}


def _mined_changes(before: Run, after: Run) -> tuple[list[RuleChange], dict[str, int]]:
    """The shortest of the rules that only one has, and how many those are."""
    if not isinstance(before, MinedRun) or before.record.kind != after.record.kind:
        return [], {}
    view = before.views["rules"].name
    query = statement(
        "store/rules_apart", view=view, text=_ITEM_RULE if view == "associations" else "text"
    )
    names = {"before": before.name, "after": after.name, "most": _MOST_MINED_RULES}
    found = before.session.rows(query, "compare the rules", names)
    changes = [
        RuleChange(change, None, None, *((None, text) if change == "added" else (text, None)))
        for change, text, _ in found
    ]
    return changes, {change: total for change, _, total in found}
