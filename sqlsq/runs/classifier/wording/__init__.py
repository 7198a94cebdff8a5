"""One wording for each kind of target."""

from typing import Any

from sqlsq.model.rules import Model as Model
from sqlsq.runs.classifier.stored import StoredClassifier
from sqlsq.runs.classifier.wording.base import Wording
from sqlsq.runs.classifier.wording.classes import OfClasses
from sqlsq.runs.classifier.wording.events import OfEvent
from sqlsq.runs.classifier.wording.numbers import OfNumber
from sqlsq.store.runs import RunRecord as RunRecord
from sqlsq.targets import target_of
from sqlsq.targets.base import Target
from sqlsq.targets.classes import Classes, Event
from sqlsq.targets.number import Number

_WORDINGS: dict[type[Target], type[Wording[Any]]] = {
    Classes: OfClasses,
    Event: OfEvent,
    Number: OfNumber,
}


def wording_of(run: StoredClassifier) -> Wording[Any]:
    model = run.model
    return _WORDINGS[type(target_of(model))](run.record, model, run.input)
