"""An expert's reasons as the conditions of a rule, which has no < and no >=."""

from dataclasses import dataclass

from sqlsq.learners.classic.abcn2.argument import Argument
from sqlsq.learners.classic.abcn2.syntax import HIGH, LOW
from sqlsq.model.attributes import Attribute
from sqlsq.model.conditions import Condition, Operator, merged
from sqlsq.training.workspace import Training

_SIDES = {HIGH: Operator.ABOVE, LOW: Operator.AT_MOST}


@dataclass(frozen=True)
class Premises:
    """An argument in a rule's terms: conditions, and sides whose threshold is still open."""

    text: str
    conditions: tuple[Condition, ...]
    directions: tuple[tuple[Attribute, Operator], ...]

    def are_in(self, rule: tuple[Condition, ...]) -> bool:
        """Whether the rule says all this, or something stricter."""
        sides = {(condition.attribute, condition.operator) for condition in rule}
        return sides.issuperset(self.directions) and merged((*rule, *self.conditions)) == rule


def premises_of(training: Training, argument: Argument) -> Premises:
    """Every reason must be on a column that the run may use."""
    attributes = {each.name: each for each in training.population.columns.attributes}
    conditions, directions = [], []
    for reason in argument.reasons:
        attribute = attributes[reason.attribute.name]
        if reason.operator in _SIDES:
            directions.append((attribute, _SIDES[reason.operator]))
        else:
            conditions += reason.conditions(attribute)
    return Premises(argument.name, merged(conditions), tuple(directions))
