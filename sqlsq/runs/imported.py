"""`import`: a classifier whose rules were exported, typed or edited."""

import os
from dataclasses import KW_ONLY, dataclass, replace
from typing import Annotated

from sqlsq.applying.audit import CLEARLY, refit_advice
from sqlsq.columns.choosing import columns_now
from sqlsq.columns.options import Labels, Relating
from sqlsq.core.errors import SqlsqError
from sqlsq.core.options import Option, flag_of, given_in, picked, takes
from sqlsq.db.session import Session
from sqlsq.engines.base import Engine
from sqlsq.engines.locating import located
from sqlsq.engines.sources import FRAME, EngineOption, Reading, Source
from sqlsq.exchange.drafts import Draft
from sqlsq.exchange.importing import IMPORT, count_imported
from sqlsq.exchange.reading import draft_of, exported_from, file_text
from sqlsq.exchange.writing import bare_document
from sqlsq.learners.fitting import Fit
from sqlsq.model.attributes import WEIGHTS
from sqlsq.model.rules import Model
from sqlsq.rows.options import DataOptions, Holdout, RowChoice
from sqlsq.runs.base import Naming, NewRun
from sqlsq.runs.classifier import ClassifierRun, classifier, store_fit
from sqlsq.runs.classifier.evaluating import has_own_data
from sqlsq.runs.classifier.starting import linked_like
from sqlsq.runs.labelled import stored_split
from sqlsq.store.runs import all_runs

# The options that decide which rows a run learns from, and which it holds out.
_SPLITTING = ("where", "holdout", "holdout_where", "seed", "group", "time", "keep_copies")


@dataclass
class Import(Naming, Relating, Holdout, RowChoice, Labels):
    rules: Annotated[str | os.PathLike[str], Option("Rules as text or JSON.", "FILE")]
    source: Annotated[
        Source,
        Option(
            "The labelled rows to count them on; default their run's.", "SOURCE", flag="--source"
        ),
    ] = None
    _: KW_ONLY
    like: Annotated[
        str | None,
        Option("Use this run's rows and holdout; default the run that the file came from.", "RUN"),
    ] = None
    reading: Reading = None
    engine: EngineOption = None


@takes(Import)
def import_rules(session: Session, options: Import) -> ClassifierRun:
    """Counts rules on a labelled source, and stores them as a run.

    `rules` is a file's path or, if it holds a line break, the text or JSON itself. Rules that were
    exported from a run of this database are tested on the rows that it held out.
    """
    if isinstance(options.rules, str) and "\n" in options.rules:
        text, origin = options.rules, "The text"
    else:
        text, origin = file_text(options.rules), os.fspath(options.rules)
    earlier, source = _earlier_run(session, text, options), options.source
    if source is None:
        if earlier is None or earlier.record.source == FRAME:
            raise SqlsqError("Name the labelled rows to count the rules on with --source.")
        source = earlier.record.own_source
    with (
        session.writing(),
        located(session, source, options.engine, options.reading) as (engine, table),
        NewRun(session, "classifier", table, options) as new,
    ):
        data = picked(DataOptions, options)
        draft = draft_of(text, origin, linked_like(earlier, engine, table, data, text))
        if earlier and (options.like or _is_on_its_rows(earlier, engine, draft, data)):
            stated, fitted = _counted_like(earlier, engine, draft, data)
        else:
            stated, fitted = count_imported(engine, draft, data, None)
        if off := fitted.evaluations[0].miscalibration(CLEARLY):
            advice = refit_advice(session, new.name, table.name, fitted.population.options.where)
            fitted.details["notes"].append(note := f"On these rows {off}. {advice}")
            session.events.note(note)
        return store_fit(new, IMPORT, {"rules": bare_document(stated)}, fitted)


def _earlier_run(session: Session, text: str, options: Import) -> ClassifierRun | None:
    if options.like is not None:
        for name in (name for name in given_in(options) if name in _SPLITTING):
            raise SqlsqError(f"Give either --like or {flag_of(options, name)}, not both.")
        return classifier(session, options.like)
    record = exported_from(text, (run for run in all_runs(session) if run.kind == "classifier"))
    return ClassifierRun(session, record) if record else None


def _is_on_its_rows(run: ClassifierRun, engine: Engine, draft: Draft, data: DataOptions) -> bool:
    """Whether the rules are counted on that run's source and target, with no split of their own."""
    target = data.target or draft.target or run.columns.target.name
    if given_in(data).keys() & _SPLITTING or target.lower() != run.columns.target.name.lower():
        return False
    if not all(draft.table.find_column(each.name) for each in run.columns.helpers.values()):
        return False
    is_its_table = (draft.table.name, draft.table.query) == (run.record.source, run.record.query)
    return (is_its_table and draft.table.name != FRAME) or has_own_data(run, engine, draft.table)


def _counted_like(
    run: ClassifierRun, engine: Engine, draft: Draft, data: DataOptions
) -> tuple[Model, Fit]:
    """On the rows of that run, split and weighed as there."""
    split, then = stored_split(run.record), given_in(picked(DataOptions, run.record.parameters))
    taken = {name: then[name] for name in (*_SPLITTING, "target", *WEIGHTS) if name in then}
    data = DataOptions(**taken | given_in(data))
    is_by_columns = split.cut is not None and not split.is_tables
    split_by = columns_now(run.columns, draft.table) if is_by_columns else None
    # So that both runs show the same figures for each rule.
    draft.ranks |= bool(run.record.details.get("ranks"))
    stated, fitted = count_imported(engine, draft, data, split, split_by)
    fitted.details["like"] = run.name
    for held in (each for each in run.evaluations if each.part == "holdout"):
        own = fitted.population.split
        # Rows are numbered only to be cut by their number.
        is_same = (own if own.cut is not None else replace(own, numbering=split.numbering)) == split
        if is_same and has_own_data(run, engine, draft.table):
            note = f"Tested on the held-out rows of '{run.name}', where that had {held.in_brief}."
        else:
            note = (
                f"The rows are held out as for '{run.name}', but they have changed since, so it"
                " may have learned from some of them."
            )
        fitted.details["notes"].append(note)
        engine.session.events.note(note)
    return stated, fitted
