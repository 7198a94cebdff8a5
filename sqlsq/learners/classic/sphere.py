"""sphere: spheres and axis-parallel ellipsoids, as linear units over squared distances."""

from sqlsq.learners.classic.concepts import Concept, Learned, concept_model
from sqlsq.learners.classic.units import learn_unit
from sqlsq.learners.classic.units.features import Unit, features_of
from sqlsq.learners.classic.units.perturbation import best_weight
from sqlsq.learners.classic.units.typical import with_typical_values
from sqlsq.model.rules import Model
from sqlsq.training.workspace import Training


def learn(training: Training) -> Model:
    return with_typical_values(training, concept_model(training, _ellipsoid))


def _ellipsoid(concept: Concept) -> Learned | None:
    features = features_of(concept, squared=True)
    # With equal weights on its two anchors, an axis is centred on the positives' mean.
    anchors = sum(feature.is_bounded for feature in features)
    start = Unit(features, tuple(1 / anchors if f.is_bounded else 0.0 for f in features))
    radius = best_weight(concept, start, 0)
    concept.trace(
        f"around the positives' mean, the best of {radius.candidates:,} radii"
        f" has score {concept.score(radius.errors)}"
    )
    return learn_unit(concept, start.with_weight(0, radius.value), "<=")
