"""What a search hands back for the record of its run."""

from dataclasses import dataclass, field
from typing import Any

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
    }


def no_rule_because(best_confidence: float | None, best_lift: float | None) -> str:
    return (
        "No rule meets the thresholds. The best confidence is"
        f" {best_confidence:.3g}, and the best lift {best_lift:.3g}."
    )


def best_measures(rules: str, transactions: int) -> str:
    """SQL for the arguments of `no_rule_because`."""
    confidence = "count / antecedent_count"
    return (
        f"SELECT max({confidence}), max({confidence} * {transactions} / consequent_count)"
        f" FROM {rules}"
    )
