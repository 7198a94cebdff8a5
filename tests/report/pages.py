"""A table to learn from, and ways to read a page."""

from tests.tables import create_drawn

# Rows of plan c and of few months leave most often. A score of -9 stands for none on record.
CUSTOMERS = """i AS id, floor(60 * u(i, 'months'))::INT AS months,
    if(u(i, 'gap') < 0.1, NULL, round(20 + 80 * u(i, 'fee'), 2)) AS fee,
    ['a', 'b', 'c', NULL][1 + floor(3.2 * u(i, 'plan'))::INT] AS plan,
    u(i, 'paper') < 0.4 AS paper,
    if(u(i, 'code') < 0.15, -9, floor(10 * u(i, 'record')))::INT AS record,
    1.5 - months / 12 + coalesce(fee / 50, 2.5) + 1.4 * (plan IS NOT DISTINCT FROM 'c')::INT
        + (paper AND months > 30)::INT + if(record < 0, 1, -record / 5) - 2 AS pull,
    if(u(i, 'left') < 1 / (1 + exp(-pull)), 'yes', 'no') AS leaves,
    round(100 * exp(pull / 4) * (0.8 + 0.4 * u(i, 'spend')), 2) AS spend,
    ['low', 'mid', 'high'][1 + (pull > -1.5)::INT + (pull + u(i, 'grade') > 1)::INT] AS grade"""
OUTCOMES = ["pull", "leaves", "spend", "grade"]


def learn(db, target="leaves", rows=1500, **options):
    create_drawn(db, CUSTOMERS, rows)
    event = {"only_class": "yes"} if target == "leaves" else {}
    ignored = [name for name in OUTCOMES if name != target]
    return db.induce("t", target=target, ignore=ignored, **event, **options)


def shown(page, selector):
    return [text.strip() for text in page.locator(f"{selector}:visible").all_text_contents()]


def fits(page, width):
    """Whether neither the page nor any table in it has to be scrolled sideways."""
    page.set_viewport_size({"width": width, "height": 740})
    return page.locator("html, .fitted").evaluate_all(
        "boxes => boxes.every(box => box.scrollWidth <= box.clientWidth + 1)"
    )


def fits_a_phone(page):
    return fits(page, 360)
