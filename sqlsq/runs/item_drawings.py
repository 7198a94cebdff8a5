"""Rules over items as the drawings of a report."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from sqlsq.render.graph import MOST_LINKS, Graph, Link
from sqlsq.render.plots import Plot, Point, amount_axis, shade, share_axis, share_text


def rules_plot(rules: Sequence[dict[str, Any]]) -> Plot:
    shades, ramp = _shades(rules)
    points = [
        Point(rule["support"], rule["confidence"], _title(rule), f"rule-{at + 1}", shades[at])
        for at, rule in enumerate(rules)
    ]
    x = amount_axis("Support", (point.x for point in points), share_text)
    y = share_axis("Confidence", (point.y for point in points))
    # The first rules are drawn last, on top.
    return Plot(x, y, points[::-1], ramp=ramp)


def rules_graph(rules: Sequence[dict[str, Any]]) -> Graph:
    drawn = rules[:MOST_LINKS]
    shades, ramp = _shades(drawn)
    links = [
        Link((*rule["antecedent"],), (*rule["consequent"],), rule["confidence"], colour)
        for rule, colour in zip(drawn, shades, strict=True)
    ]
    return Graph(links, ramp)


def _shades(rules: Sequence[dict[str, Any]]) -> tuple[list[str], tuple[str, str]]:
    """Each rule's colour, by its lift, and what the ends of that scale stand for."""
    lifts = [rule["lift"] for rule in rules]
    least, most = min(lifts, default=1), max(lifts, default=1)
    shares = (
        math.log(lift / least) / math.log(most / least) if most > least else 1 for lift in lifts
    )
    return [*map(shade, shares)], (f"Lift {least:,.1f}", f"{most:,.1f}")


def _title(rule: Mapping[str, Any]) -> str:
    left, right = (", ".join(rule[side]) for side in ("antecedent", "consequent"))
    return f"{left} → {right} (confidence {rule['confidence']:.0%}, lift {rule['lift']:.2f})"
