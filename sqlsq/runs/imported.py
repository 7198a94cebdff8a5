"""`import`: a classifier whose rules were exported, typed or edited."""

import os
from dataclasses import KW_ONLY, dataclass
from typing import Annotated

from sqlsq.columns.options import Labels
from sqlsq.core.options import Option, picked, takes
from sqlsq.db.session import Session
from sqlsq.engines.locating import located
from sqlsq.engines.sources import EngineOption, Reading, Source
from sqlsq.exchange.importing import IMPORT, count_imported
from sqlsq.exchange.reading import draft_of, file_text
from sqlsq.exchange.writing import bare_document
from sqlsq.rows.options import DataOptions, Holdout, RowChoice
from sqlsq.runs.base import Naming, NewRun
from sqlsq.runs.classifier import ClassifierRun, store_fit


@dataclass
class Import(Naming, Holdout, RowChoice, Labels):
    rules: Annotated[str | os.PathLike[str], Option("Rules as text or JSON.", "FILE")]
    source: Annotated[
        Source, Option("The labelled rows to count them on.", "SOURCE", flag="--source")
    ]
    _: KW_ONLY
    reading: Reading = None
    engine: EngineOption = None


@takes(Import)
def import_rules(session: Session, options: Import) -> ClassifierRun:
    """Counts rules on a labelled source, and stores them as a run.

    `rules` is a file's path or, if it holds a line break, the text or JSON itself.
    """
    if isinstance(options.rules, str) and "\n" in options.rules:
        text, origin = options.rules, "The text"
    else:
        text, origin = file_text(options.rules), os.fspath(options.rules)
    with (
        session.writing(),
        located(session, options.source, options.engine, options.reading) as (engine, table),
        NewRun(session, "classifier", table, options) as new,
    ):
        stated, fitted = count_imported(
            engine, draft_of(text, origin, table), picked(DataOptions, options)
        )
        return store_fit(new, IMPORT, {"rules": bare_document(stated)}, fitted)
