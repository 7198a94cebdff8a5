"""What a search leaves behind: its stored rules and items, and the record of its run."""

from dataclasses import dataclass, field
from typing import Any

from sqlsq.core.errors import listing
from sqlsq.core.options import flag_of, given_in
from sqlsq.db.scratch import Scratch, Temporary
from sqlsq.mining.defaults import Support
from sqlsq.mining.options import Thresholds
from sqlsq.mining.statements import sql

_MOST_RANKED = 20_000
_PURPOSE = "store the run"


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


def no_rule_because(
    work: Scratch, rules: str, asked: Thresholds, least: str, longest: int | None
) -> str:
    """Claims nothing beyond the searched `rules`: those with a count of `least`, and its noun."""
    best = "max(count / antecedent_count), max(count / expected), min(p_value)"
    confidence, lift, p = work.row(f"SELECT {best} FROM {rules}", "explain the empty result")
    searched = f"that hold in {least} or more"
    if longest:
        searched = f"of up to {longest} items {searched}"
    names = ("antecedent", "consequent", "exclude", "min_gap", "max_gap")
    if given := [flag_of(asked, name) for name in names if name in given_in(asked)]:
        searched += f", under {listing(given)}"
    if confidence is None:
        return f"No rule: the search was for rules {searched}, and there are none."
    if asked.level and p > asked.level:
        return (
            f"No rule is significant at {asked.level:g} among those {searched}: once the search is"
            " allowed for, chance could explain them all. To list rules anyway, give --min-support"
            " or --min-confidence."
        )
    return (
        f"No rule meets the thresholds among those {searched}. For one item on the right, the best"
        f" confidence is {confidence:.3g}, and the best lift {lift:.3g}."
    )


def store_rules(
    work: Scratch,
    run: str,
    rules: object,
    lookup: Temporary,
    transactions: int,
    options: Thresholds,
    is_sequence: bool = False,
) -> dict[str, Any]:
    """Returns how many there are and, where a varied choice is ranked, how many that has."""
    is_varied = options.level is not None and options.sort is None
    itemset = "antecedent, consequent" if is_sequence else "xor(antecedent_key, consequent_key)"
    most = _MOST_RANKED if is_varied else 0
    select = sql("varied_rules", rules=rules, lookup=lookup, itemset=itemset, most=most)
    ranks = work.create("ranks", select, "choose varied rules")
    slots = {"lookup": lookup, "transactions": transactions, "is_sequence": is_sequence}
    insert = sql("store_rules", rules=rules, ranks=ranks, **slots)
    stored = {"rules": work.session.value(insert, _PURPOSE, {"run": run})}
    return stored | ({"varied": ranks.rows} if is_varied else {})


def store_items(work: Scratch, run: str, items: str, transactions: int) -> None:
    select = f"SELECT $run, item, count, {transactions} FROM {items} WHERE count > 0"
    work.session.execute(f"INSERT INTO sq.stored_items {select}", _PURPOSE, {"run": run})
