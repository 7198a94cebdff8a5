"""The attributes that raise a row's risk or number most, as one plain SQL expression."""

from sqlglot import exp

from sqlsq.db.trees import call, case, lookup, number, total
from sqlsq.dialects.predicates import Predicates
from sqlsq.model.attributes import Attribute
from sqlsq.model.reasons import MOST_REASONS, Influence, Reasons, deciding_reasons, reasons_of
from sqlsq.model.rules import AllOf, Resolution
from sqlsq.voting.flat import FlatVotes


def reasons_text(votes: FlatVotes) -> exp.Expr:
    """Such as job,income. It is empty where there are none."""
    model, text = votes.model, votes.dialect.text
    if model.resolution is Resolution.FIRST_MATCH:

        def of_rule(at: int) -> exp.Expr:
            return text(",".join(a.name for a in deciding_reasons(model, model.rules[at - 1])))

        return call("COALESCE", votes.deciding_rule(of_rule), text(""))
    parts = reason_parts(reasons_of(model), votes.predicates)
    named = [(attribute.name, part) for attribute, part in parts.items()]
    return votes.dialect.names_of_largest(named, MOST_REASONS) if named else text("")


def reason_parts(reasons: Reasons, predicates: Predicates) -> dict[Attribute, exp.Expr]:
    """Each attribute's part in a row's score, in the reasons' unit."""
    return {
        attribute: total(
            [
                _part(e, attribute, predicates)
                for e in reasons.influences
                if attribute in e.conditions
            ]
        )
        for attribute in reasons.attributes
    }


def _part(influence: Influence, attribute: Attribute, predicates: Predicates) -> exp.Expr:
    def is_met(own: Attribute) -> exp.Expr:
        return predicates.body(AllOf(tuple(influence.conditions[own])))

    held = (predicates.body(influence.rule.body), number(influence.if_held))
    others = [other for other in influence.conditions if other != attribute]
    if not others or not influence.conditions[attribute]:
        return case([held], number(influence.if_missed[-1]))
    failing = total([case([(is_met(other), number(0))], number(1)) for other in others])
    missed = lookup(failing, enumerate(map(number, influence.if_missed)))
    return case([held, (is_met(attribute), number(0))], missed)
