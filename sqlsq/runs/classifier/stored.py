"""What the database holds about a classifier."""

from typing import Any

from sqlsq.core.options import picked
from sqlsq.learners.classic.cn2 import DEFAULT_M
from sqlsq.learners.registry import LEARNERS, learner_of
from sqlsq.model.attributes import Columns
from sqlsq.model.rules import Model
from sqlsq.runs.base import Run
from sqlsq.runs.classifier.of_columns import importances
from sqlsq.runs.classifier.rule_table import RuleTable
from sqlsq.store.classifiers import load_model
from sqlsq.store.columns import stored_columns
from sqlsq.store.evaluations import load_evaluations
from sqlsq.store.inputs import RunInput, load_input
from sqlsq.training.options import Settings


class StoredClassifier(Run):
    @property
    def model(self) -> Model:
        return load_model(self.session, self.record)

    @property
    def rules(self) -> RuleTable:
        return RuleTable.of(self.model)

    @property
    def evaluations(self) -> list[Any]:
        """On the training rows, then on the holdout, then on each source given to `evaluate`.

        Each is an `Evaluation`, or for a number a `NumberEvaluation`.
        """
        return load_evaluations(self.session, self.name, self.model)

    @property
    def importances(self) -> dict[str, float]:
        """The AUC, accuracy or R² lost when each column is shuffled, largest first."""
        return importances(self.record)

    @property
    def input(self) -> RunInput:
        """How its file was read, and the values and missing cells of the columns that it tests."""
        return load_input(self.session, self.name)

    @property
    def implied_options(self) -> dict[str, Any]:
        parameters = self.record.parameters
        # Given rules say which columns they test, and what kind of target they have.
        stated = {name: parameters.get(name) for name in ("use", "target_kind")}
        if self.record.algorithm not in LEARNERS:
            return {"use": stated["use"]}
        learner = learner_of(self.record.algorithm, picked(Settings, parameters))
        implied = {**learner.defaults, "textbook": False, "m": DEFAULT_M}
        return implied | stated if "start" in self.record.details else implied

    @property
    def columns(self) -> Columns:
        return stored_columns(self.record)
