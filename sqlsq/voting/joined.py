"""Joins the rules that fired to their stored votes, and adds the votes up."""

from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal

from sqlsq.db.scratch import Scratch
from sqlsq.db.session import Session
from sqlsq.db.statements import literal, statement
from sqlsq.model.attributes import spell
from sqlsq.model.rules import SMOOTHING_ROWS, Combination, Model, Resolution

Fired = tuple[int, ...]


@dataclass(frozen=True)
class Verdict:
    """Lists are by class. All is None where no rule voted, and `label` also on an abstention."""

    weights: list[Decimal] | None
    label: int | None
    shares: list[float] | None


def verdicts_query(run: str, model: Model, patterns: str) -> str:
    of_run = f"JOIN sq.stored_classes USING (run, class) WHERE run = {literal(run)}"
    if model.resolution is Resolution.COVERED_ROWS:
        return _combination_verdicts(model, patterns, f"sq.stored_combinations {of_run}")
    voters = "SELECT pattern, unnest(fired) AS voter FROM patterns"
    votes = f"SELECT rule AS voter, position, count, weight FROM sq.stored_votes {of_run}"
    return _vote(model, patterns, voters, votes)


def _combination_verdicts(model: Model, patterns: str, combinations: str) -> str:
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


def verdicts_of(session: Session, model: Model, patterns: Iterable[Fired]) -> dict[Fired, Verdict]:
    """The verdict on each list of fired rules. The model need not be stored."""
    purpose = "add up the votes"
    # Under another resolution, each rule votes as a combination of its own.
    combinations = model.combinations or [
        Combination((number,), rule.weights, rule.counts)
        for number, rule in enumerate(model.rules, start=1)
    ]
    votes = [
        {
            "rules": each.rules,
            "position": label,
            "count": spell(each.counts.get(label, 0)),
            "weight": spell(each.weights.get(label, 0)),
        }
        for each in combinations
        for label in {*each.weights, *each.counts}
    ]
    with Scratch(session) as scratch:
        voters, asked = scratch.name("combinations"), scratch.name("patterns")
        session.execute(
            f"CREATE TEMP TABLE {voters} (rules INTEGER[], position INTEGER, count DECIMAL(30, 6),"
            f" weight DECIMAL(30, 6)); CREATE TEMP TABLE {asked} (fired INTEGER[])",
            purpose,
        )
        session.insert(voters, votes, purpose)
        session.insert(asked, [{"fired": fired} for fired in set(patterns)], purpose)
        rows = session.rows(_combination_verdicts(model, f"FROM {asked}", voters), purpose)
    return {tuple(fired): Verdict(*verdict) for fired, *verdict in rows}
