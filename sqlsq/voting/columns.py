"""What `classify` adds beside the prediction, each as one plain SQL expression over a row."""

from collections.abc import Callable

from sqlglot import exp

from sqlsq.core.errors import SqlsqError
from sqlsq.db.trees import call, case, number, total
from sqlsq.model.points import Scorecard
from sqlsq.model.rules import Rule
from sqlsq.voting.flat import FlatVotes


def probability(votes: FlatVotes) -> exp.Expr:
    """The chance of the predicted class."""
    return _share(votes, lambda rule: rule.winning_label, votes.verdict)


def chance_of(label: int, votes: FlatVotes) -> exp.Expr:
    return _share(votes, lambda rule: label, lambda evidence: evidence(label))


def rules_text(votes: FlatVotes) -> exp.Expr:
    """The numbers of the rules that vote, as text such as 2,5. It is empty where none does."""
    model, text = votes.model, votes.dialect.text
    if model.resolution.one_rule_decides:
        decider = votes.deciding_rule(lambda at: text(str(at)))
        is_sure = any(rule.is_default for rule in model.rules)
        return decider if is_sure else call("COALESCE", decider, text(""))
    marks = [
        text(f",{at}")
        if rule.is_default
        else case([(votes.predicates.body(rule.body), text(f",{at}"))], text(""))
        for at, rule in model.voting_rules
    ]
    fired = call("SUBSTR", votes.dialect.joined(marks), number(2)) if marks else text("")
    if model.waiting_default is None:
        return fired
    return call("COALESCE", call("NULLIF", fired, text("")), text(str(model.waiting_default)))


def _share(
    votes: FlatVotes,
    label_of: Callable[[Rule], int],
    chosen: Callable[[Callable[[int], exp.Expr]], exp.Expr],
) -> exp.Expr:
    """`label_of` names the class where one rule decides. Elsewhere `chosen` picks its evidence."""
    model, dialect = votes.model, votes.dialect

    def chance(at: int) -> exp.Expr:
        rule = model.rules[at - 1]
        return dialect.double(model.chance(rule, label_of(rule)))

    if model.resolution.one_rule_decides:
        return votes.deciding_rule(chance)
    unvoted = None if model.waiting_default is None else chance(model.waiting_default)
    if not model.voting_rules:
        return unvoted or exp.Null()
    evidence = votes.voted_evidence()
    part = exp.Paren(this=chosen(lambda label: evidence[label].copy()))
    share = exp.Div(this=part, expression=exp.Paren(this=total(evidence)), typed=True)
    if any(rule.is_default for _, rule in model.voting_rules):
        return share
    bodies = (votes.predicates.body(rule.body) for _, rule in model.voting_rules)
    fired = total([case([(body, number(1))], number(0)) for body in bodies])
    return case([(exp.GT(this=fired, expression=number(0)), share)], unvoted)


def score(votes: FlatVotes) -> exp.Expr:
    """The total of the points, the log-odds that the weights add up to, or the number."""
    model = votes.model
    if not model.has_one_score:
        raise SqlsqError(
            "Only a scorecard or boost for an event or a number has a score."
            + (" A list ranks by its risk." if model.event is not None else "")
        )
    if model.event is None:
        return votes.amount()
    card, event = Scorecard.of(model), model.event
    signs = (
        {card.label: 1}
        if card
        else {at: 1 if at == event else -1 for at in range(len(model.classes))}
    )
    return votes.signed_sum(signs)
