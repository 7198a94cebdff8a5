"""What a search hands back for the record of its run."""

from dataclasses import dataclass, field
from typing import Any

from sqlsq.db.scratch import Scratch
from sqlsq.mining.defaults import Support
from sqlsq.mining.options import Thresholds


@dataclass(frozen=True)
class Findings:
    rows: int
    fingerprint: str
    details: dict[str, Any]
    parameters: dict[str, Any] = field(default_factory=dict)  # stored otherwise than given


def threshold_details(
    asked: Thresholds, support: Support, confidence: float | None, transactions: int
) -> dict[str, Any]:
    """The thresholds that held, given or chosen."""
    return {
        "min_count": support.count,
        "min_support": support.share or support.count / transactions,
        "min_confidence": confidence,
        "min_lift": asked.min_lift,
        "significance": asked.level,
    }


def no_rule_because(work: Scratch, rules: str, asked: Thresholds) -> str | None:
    """`rules` are all that are frequent. None if there are none."""
    best = "max(count / antecedent_count), max(count / expected), min(p_value)"
    confidence, lift, p = work.row(f"SELECT {best} FROM {rules}", "explain the empty result")
    if confidence is None:
        return "No rule has that --antecedent and is frequent." if asked.antecedent else None
    if asked.level and p > asked.level:
        return (
            f"No rule is significant at {asked.level:g} once the search is allowed for: chance"
            " could explain them all. To list rules anyway, give --min-support or --min-confidence."
        )
    return (
        "No rule meets the thresholds. The best confidence is"
        f" {confidence:.3g}, and the best lift {lift:.3g}."
    )
