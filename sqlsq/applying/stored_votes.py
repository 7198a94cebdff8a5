"""Joins the rules that fired to their stored votes, and adds the votes up."""

from dataclasses import dataclass
from decimal import Decimal

from sqlsq.db.session import Session
from sqlsq.db.statements import literal, statement
from sqlsq.model.rules import SMOOTHING_ROWS, Model, Resolution


@dataclass(frozen=True)
class Verdict:
    """Lists are by class. All is None where no rule voted, and `label` also on an abstention."""

    weights: list[Decimal] | None
    label: int | None
    shares: list[float] | None


def verdicts_query(run: str, model: Model, patterns: str) -> str:
    of_run = f"JOIN sq.stored_classes USING (run, class) WHERE run = {literal(run)}"
    if model.resolution is Resolution.COVERED_ROWS:
        return combination_verdicts(model, patterns, f"sq.stored_combinations {of_run}")
    voters = "SELECT pattern, unnest(fired) AS voter FROM patterns"
    votes = f"SELECT rule AS voter, position, count, weight FROM sq.stored_votes {of_run}"
    return _vote(model, patterns, voters, votes)


def combination_verdicts(model: Model, patterns: str, combinations: str) -> str:
    """`combinations` follows FROM, and has the columns rules, position, count and weight."""
    votes = statement("classify/combination_votes", combinations=combinations)
    voters = statement("classify/combination_voters", combinations=votes)
    return _vote(model, patterns, voters, votes)


def _vote(model: Model, patterns: str, voters: str, votes: str) -> str:
    labels = range(len(model.classes))
    if model.resolution is Resolution.SUMMED_WEIGHTS:
        evidence = "list_transform(odds, lambda own: exp(own - list_max(odds)))"
    else:
        prior = f"{SMOOTHING_ROWS} / {len(labels)}"
        evidence = f"list_transform(counts, lambda count: count::DOUBLE + {prior})"
    return statement(
        "classify/verdicts",
        patterns=patterns,
        voters=voters,
        votes=votes,
        weights=", ".join(f"sum(if(position = {label}, weight, 0))" for label in labels),
        counts=", ".join(f"sum(if(position = {label}, count, 0))" for label in labels),
        odds=", ".join(
            f"weights[{at + 1}]::DOUBLE * {model.scale:.17e} + {model.shifts.get(at, 0):.17e}"
            for at in labels
        ),
        evidence=evidence,
        ties_abstain=str(model.resolution is Resolution.MOST_RULES).lower(),
    )


def verdicts(session: Session, run: str, model: Model, fired: list[list[int]]) -> list[Verdict]:
    """The verdict on each list of rule numbers."""
    patterns = f"SELECT DISTINCT unnest({fired}::INTEGER[][]) AS fired"
    rows = session.rows(verdicts_query(run, model, patterns), "add up the votes")
    found = {tuple(rules): Verdict(*verdict) for rules, *verdict in rows}
    return [found[tuple(rules)] for rules in fired]
