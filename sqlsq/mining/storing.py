"""Stores what associate and sequences share: the rules, and the items that may be recommended."""

from typing import Any

from sqlsq.db.scratch import Scratch, Temporary
from sqlsq.mining.options import Thresholds
from sqlsq.mining.statements import sql

_MOST_RANKED = 20_000
_PURPOSE = "store the run"


def store_rules(
    work: Scratch,
    run: str,
    rules: object,
    lookup: Temporary,
    transactions: int,
    options: Thresholds,
    is_sequence: bool = False,
) -> dict[str, Any]:
    """Returns how many there are and, where a varied choice of them is ranked, how many that
    has.
    """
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
