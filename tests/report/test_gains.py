"""The gains curve, in a real browser."""

from tests.tables import create_drawn


def test_the_slider_moves_the_operating_point(db, visit):
    create_drawn(db, "i % 10 AS a, if(a = 9, i % 20 < 10, i % 100 = 0) AS y", 2000)
    page = visit(db, db.induce("t", budget="10%"))
    told = page.locator("#gains output")
    # The tenth with a = 9 has 100 of the 120 events.
    assert "are 10.0% of all, and hold 83.3% of the events: precision 50.0%" in told.inner_text()
    page.locator("#gains input").fill("100")
    assert "hold 100.0% of the events" in told.inner_text()
