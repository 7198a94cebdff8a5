"""The picture of each kind of model."""

import pytest

from tests.report.pages import CUSTOMERS, learn, shown
from tests.tables import create_drawn

pytestmark = pytest.mark.slow

BARS = """rows => rows.map((row) => {
  const [axis, bar] = [".swing", ".swing i"].map((own) => row.querySelector(own));
  const [whole, own] = [axis, bar].map((each) => each.getBoundingClientRect());
  const reach = (own.left + own.right - whole.left - whole.right) / (whole.width / 2);
  return [Number(row.querySelector(".figure").textContent), reach, axis.classList[1]];
})"""


def bars(page, section):
    """Each one's figure, how far it reaches from -1 to 1, and its colour."""
    return page.locator(f"{section} tr:has(.swing)").evaluate_all(BARS)


def test_a_list_is_drawn_as_tiers_by_size_and_risk(db, visit):
    run = learn(db, budget="20%")
    page, train = visit(db, run), run.evaluations[0]
    columns = page.locator(".tier .column").all()
    widths, heights = (
        [float(each.get_attribute(side)[:-1]) for each in columns] for side in ("width", "height")
    )
    assert widths == pytest.approx([score.covered / 15 for score in train.rules], abs=0.01)
    risks = [float(text.split()[-1][:-1]) for text in shown(page, "#rules .chip")]
    assert heights == pytest.approx(risks, abs=0.06)
    flagging = [rule for rule in run.rules if "leaves = yes" in rule.text]
    assert page.locator(".tier.raises").count() == len(flagging) > 0

    page.locator(".tier").last.tap()
    rows = train.rules[-1].covered
    told = f"Rule {len(risks)}: risk {risks[-1]}%, for {rows} training rows"
    assert page.locator("#tiers .readout").inner_text().startswith(told)
    page.keyboard.press("Shift+Tab")
    assert page.locator("#tiers .readout").inner_text().startswith(f"Rule {len(risks) - 1}:")


def test_the_few_rows_of_a_rare_events_tiers_are_given_room(db, visit):
    create_drawn(db, "i % 50 AS a, i % 100 = 0 AS y", 1000)
    page = visit(db, db.import_rules("IF a = 0 THEN true\nELSE false\n", "t"))
    widths = [column.get_attribute("width") for column in page.locator(".tier .column").all()]
    assert widths == ["66.67%", "33.33%"]
    assert "3%" in shown(page, "#tiers text")
    assert shown(page, "#tiers .hint")[0].endswith("The last is cut short.")


def test_a_rule_for_the_safest_rows_is_drawn_by_its_rate(db, visit):
    create_drawn(db, "i % 10 AS a, a = 9 OR i % 100 = 0 AS y", 1000)
    rules = "event: true\nresolution: summed-counts\nIF a = 9 THEN true\nIF a <= 4 THEN false\n"
    page = visit(db, db.import_rules(rules, "t"))
    risky, safe = page.locator("#plot circle").all()
    assert safe.text_content().startswith("Rule 2: 500 training rows, 2.0% with y = true")
    base_rate = page.locator("#plot .level").bounding_box()["y"]
    assert risky.bounding_box()["y"] < base_rate < safe.bounding_box()["y"]
    safe.press("Enter")
    assert page.locator("#rule-2").evaluate("row => row === document.activeElement")


@pytest.mark.parametrize(("options", "riskier"), [({}, 1), ({"pdo": 20}, -1)])
def test_a_scorecard_is_drawn_as_bars_of_points(db, visit, options, riskier):
    run = learn(db, algorithm="scorecard", max_conditions=1, **options)
    drawn = bars(visit(db, run), "#bands")
    points = [float(own) for (own,) in db.sql("SELECT points FROM sq.bands WHERE rows > 0").rows]
    assert sorted(figure for figure, _, _ in drawn) == sorted(points)
    assert min(points) < 0 < max(points)
    for figure, reach, colour in drawn:
        assert reach == pytest.approx(figure / max(map(abs, points)), abs=0.01)
        assert colour == ("raises" if riskier * figure > 0 else "lowers")


def test_the_largest_falls_of_a_number_are_in_sight(db, visit):
    create_drawn(db, CUSTOMERS, 300)
    rules = (f"IF months = {at} AND fee > 0 THEN spend {at - 40.5:+}" for at in range(60))
    page = visit(db, db.import_rules("\n".join([*rules, "ALWAYS spend +100"]), "t", target="spend"))
    drawn = bars(page, "#effects")
    assert drawn[-1] == [-40.5, pytest.approx(-1, abs=0.01), "lowers"]
    assert drawn[0][0] == 18.5
    assert page.locator("#effects, #effects *").evaluate_all(
        "all => all.every(each => getComputedStyle(each).overflowY === 'visible')"
    )


def test_the_sides_of_the_confusion_matrix_are_named(db, visit):
    page = visit(db, learn(db, "grade", rows=300))
    actual, predicted, cell = (
        page.locator(selector).first.bounding_box()
        for selector in (".matrix :text('Actual')", ".matrix :text('Predicted')", ".matrix .right")
    )
    assert actual["x"] + actual["width"] <= cell["x"] == predicted["x"]
    assert predicted["y"] < cell["y"]


def test_stability_and_segments_show_where_they_exist(db, visit):
    run = learn(db, rows=600, stability=2)
    assert not visit(db, run).locator("#segments").count()
    segments = run.evaluate("t", by="plan").segments
    page = visit(db, run)
    stated = [f"{rule.stability:.0%}" for rule in run.model.rules[:-1]]
    assert shown(page, "[data-title=Stability]") == [*stated, ""]
    assert "Stability" in shown(page, "#rules .hint b")
    assert shown(page, "#segments td.words") == [name or "(missing)" for name in segments]
    assert shown(page, "#segments [data-title=Rows]") == [str(s.rows) for s in segments.values()]
    assert shown(page, "#events td.words")[-1] == "rows of t, which it learned from"
