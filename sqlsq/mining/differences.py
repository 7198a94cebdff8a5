"""Finds rules that hold for a parent and clearly fail for one of its children."""

from typing import Any

from sqlsq.mining import limits
from sqlsq.mining.baskets import Baskets
from sqlsq.mining.bitmaps import count_itemsets
from sqlsq.mining.fisher import with_p_values
from sqlsq.mining.significance import USUAL_LEVEL
from sqlsq.mining.statements import sql
from sqlsq.mining.taxonomy import Taxonomy

_MOST_TESTS = 2_000_000
_REMEDY = "Raise --min-support or --min-confidence, or set --max-length or --consequent."


def find_differences(baskets: Baskets, taxonomy: Taxonomy, rules: str) -> list[dict[str, Any]]:
    """Records for sq.stored_differences, without their run."""
    work, purpose = baskets.work, "compare rules with their children's"
    work.events.progress("Looking for differences")
    select = sql(
        "child_rules", rules=rules, edges=taxonomy.edges, items=baskets.items, limit=_MOST_TESTS + 1
    )
    children = work.create("children", select, purpose)
    limits.check(children.rows, _MOST_TESTS, "rules of children", _REMEDY)
    itemsets = work.create("itemsets", sql("child_itemsets", child_rules=children), purpose)
    counts = count_itemsets(baskets, itemsets, _REMEDY)
    tables = sql("weaker_children", child_rules=children, counts=counts, lookup=baskets.lookup)
    found = f"FROM {with_p_values(tables)} WHERE p_value <= {USUAL_LEVEL}"
    return work.session.records(found, purpose)
