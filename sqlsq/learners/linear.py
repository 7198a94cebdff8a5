"""iwp: linear threshold units, by iterative weight perturbation from a smoothed start."""

from sqlsq.learners.concepts import Concept, Learned, concept_model
from sqlsq.learners.units import learn_unit
from sqlsq.learners.units.features import Unit, features_of
from sqlsq.learners.units.typical import with_typical_values
from sqlsq.model.rules import Model
from sqlsq.training.workspace import Training


def learn(training: Training) -> Model:
    return with_typical_values(training, concept_model(training, _linear_unit, is_symmetric=True))


def _linear_unit(concept: Concept) -> Learned | None:
    features = features_of(concept, squared=False)
    return learn_unit(concept, Unit(features, (0.0,) * len(features)), ">=")
