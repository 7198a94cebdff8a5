"""What is predicted: classes, an event among them, or a number. Each owns what depends on it."""

from sqlsq.model.attributes import Attribute
from sqlsq.model.rules import Model
from sqlsq.targets.base import Target
from sqlsq.targets.classes import Classes
from sqlsq.targets.classes import Event as Event
from sqlsq.targets.number import Number


def target_on(attribute: Attribute) -> Target:
    """Before its classes are known."""
    return Number(attribute) if attribute.ordered else Classes(attribute)


def target_of(model: Model) -> Target:
    return target_on(model.target).of(model)
