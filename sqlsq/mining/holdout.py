"""Measures recommendations: an item is hidden in each held-out basket, and is then to be
offered.
"""

from dataclasses import replace

from sqlsq.core.errors import SqlsqError, plural
from sqlsq.db.scratch import Scratch, Temporary
from sqlsq.mining.baskets import Baskets, basket_totals
from sqlsq.mining.layouts import BasketLayout
from sqlsq.mining.options import AssociateOptions
from sqlsq.mining.recommend import Recommender
from sqlsq.mining.statements import sql

TOPS = (1, 3, 5, 10)
_PURPOSE = "hold baskets out"


def hold_out(
    baskets: Baskets, layout: BasketLayout, options: AssociateOptions
) -> tuple[Baskets, Temporary]:
    """The baskets to mine, and the others as basket, item and is_hidden."""
    work, total = baskets.work, baskets.transactions
    if layout.has_values:
        raise SqlsqError(
            "--holdout hides an item of a basket, and these rows hold values of columns instead."
            " To predict a column, use induce."
        )
    held = options.held_out(total)
    if not 0 < held < total:
        left = "none to mine" if held else "none held out"
        raise SqlsqError(f"--holdout {options.holdout} of {plural(total, 'basket')} leaves {left}.")
    slots = {"items": baskets.items, "seed": options.seed, "held": held}
    dealt = work.create("dealt", sql("dealt_baskets", baskets=baskets.table, **slots), _PURPOSE)
    select = sql(
        "hidden_items",
        dealt=dealt,
        items=baskets.items,
        for_sale=baskets.for_sale,
        implied=_implied(baskets, dealt),
    )
    held_out = work.create("held_out", select, _PURPOSE)
    if not held_out.rows:
        raise SqlsqError("No held-out basket has two items, one to hide and one to go by.")
    kept = work.create("baskets", f"SELECT items FROM {dealt} WHERE NOT is_held", _PURPOSE)
    work.drop(dealt, baskets.table)
    first_row, occurrences = basket_totals(work, kept)
    items = work.create("items", sql("recount_items", items=baskets.items, baskets=kept), _PURPOSE)
    mined = replace(baskets, table=kept, items=items, transactions=total - held)
    return replace(mined, occurrences=occurrences, first_row=first_row), held_out


def _implied(baskets: Baskets, dealt: Temporary) -> str:
    """An ancestor of the hidden item would give it away."""
    if not baskets.related:
        return "(SELECT NULL::UBIGINT AS draw, NULL::INTEGER AS id)"
    held = f"(SELECT draw, unnest(items) AS below FROM {dealt} WHERE is_held)"
    links = f"{baskets.related} ON below = low + high - ancestor"
    return f"(SELECT draw, ancestor AS id FROM {held} JOIN {links})"


def score_recommendations(work: Scratch, run: str, held_out: Temporary) -> None:
    """Stores the hit rates of the stored run, and of its bestsellers alone."""
    seen = f"(SELECT basket, item FROM {held_out} WHERE NOT is_hidden)"
    for method in ("rules", "bestsellers"):
        offered = Recommender(work, run, uses_rules=method == "rules").offers(seen, max(TOPS))
        insert = sql("store_hit_rates", held_out=held_out, offered=offered)
        values = {"run": run, "method": method, "tops": list(TOPS)}
        work.session.execute(insert, "store the hit rates", values)
        work.drop(offered)
