"""The boundary of a unit over two numbers."""

import re

import pytest

from tests.tables import create

pytestmark = pytest.mark.slow

ROWS = [(a + 0.123, b + 0.456, a + 2 * b > 10) for a in range(8) for b in range(8)]


def points_of(path):
    numbers = [float(text) for text in re.findall(r"[\d.]+", path.get_attribute("d"))]
    return [
        (x / 100 * 8, 8 - y / 100 * 8) for x, y in zip(numbers[::2], numbers[1::2], strict=True)
    ]


@pytest.mark.parametrize(
    ("body", "margin"),
    [
        ("a + 2 * b >= 11.5", lambda a, b: a + 2 * b - 11.5),
        ("(a - 4)^2 + 2 * (b - 5)^2 <= 4", lambda a, b: (a - 4) ** 2 + 2 * (b - 5) ** 2 - 4),
    ],
)
def test_the_boundary_is_where_the_sum_meets_its_threshold(db, visit, body, margin):
    create(db, "a DOUBLE, b DOUBLE, y BOOL", ROWS)
    page = visit(db, db.import_rules(f"IF {body} THEN true\nELSE false\n", "t"))
    points = points_of(page.locator("#plane .boundary"))
    assert len(points) > 50
    assert max(abs(margin(*point)) for point in points) < 0.03
    assert sum(map(int, page.locator("#plane tspan").all_text_contents())) == len(ROWS)
    assert not re.search(r"\d\.(123|456)\b", page.content())


def test_the_slider_replays_the_search(db, visit):
    create(db, "a DOUBLE, b DOUBLE, y BOOL", ROWS)
    page = visit(db, db.induce("t", algorithm="iwp", textbook=True, max_iterations=2))
    page.locator("#plane input").fill("1")
    assert page.locator("#plane output").inner_text().startswith("Iteration 1, weight of threshold")
    assert page.locator("#plane path:not(.later)").count() == 2


def test_three_attributes_have_no_plane(db):
    create(db, "a DOUBLE, b DOUBLE, c DOUBLE, y BOOL", [(1, 2, 3, True), (3, 1, 2, False)])
    assert "plane" not in db.import_rules("IF a + b + c >= 6 THEN true\n", "t").record.details
