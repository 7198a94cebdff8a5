"""At every width, on paper, and after Back."""

import pytest

from tests.report.pages import fits, learn, shown
from tests.support import execute

pytestmark = pytest.mark.slow

WIDTHS = (360, 390, 600, 761, 820, 961, 1024, 1280)
ITEMS = ["vegetables", "margarine", "strawberries", "mayonnaise", "frankfurter", "newspapers"]
BROKEN_WORDS = """cells => cells.flatMap((cell) => {
  const [texts, broken] = [document.createTreeWalker(cell, NodeFilter.SHOW_TEXT), []];
  while (texts.nextNode()) {
    for (const word of texts.currentNode.data.matchAll(/[a-z]+/gi)) {
      const range = new Range();
      range.setStart(texts.currentNode, word.index);
      range.setEnd(texts.currentNode, word.index + word[0].length);
      if (range.getClientRects().length > 1) broken.push(word[0]);
    }
  }
  return broken;
})"""
SMALLEST_TEXT = """all => Math.min(...all.map((each) =>
  parseFloat(getComputedStyle(each).fontSize) * (each.getScreenCTM?.().a ?? 1)))"""


def assert_readable(page):
    for width in WIDTHS:
        assert fits(page, width), width
        assert page.locator("main").evaluate_all(BROKEN_WORDS) == [], width
        texts = page.locator("main :is(bdi, text, td, th, small, p):visible")
        assert texts.evaluate_all(SMALLEST_TEXT) >= 11, width


def test_basket_rules_and_their_graph_are_readable(db, visit):
    execute(
        db,
        "CREATE TABLE b AS SELECT i, item FROM range(900) r(i),"
        " unnest(?) WITH ORDINALITY t(item, n)"
        " WHERE i % 3 = n % 3 OR md5_number(item || i) % 5 = 0",
        [ITEMS],
    )
    page = visit(db, db.associate("b", transaction="i", item="item"))
    assert {*shown(page, ".graph bdi")} == {*shown(page, "#rules .chip")} == {*ITEMS}
    assert shown(page, "#opening p")[0].startswith("Of the transactions with ")
    assert_readable(page)


@pytest.mark.parametrize(
    ("target", "options"),
    [
        ("leaves", {"budget": "20%", "stability": 2}),
        ("leaves", {"algorithm": "scorecard", "pdo": 20}),
        ("spend", {"algorithm": "boost"}),
        ("grade", {}),
    ],
)
def test_a_classifier_is_readable(db, visit, target, options):
    run = learn(db, target, rows=900, holdout="1/3", **options)
    run.evaluate("t", by="plan")
    run.monitor("SELECT * REPLACE (10 * months AS months) FROM t", by="id % 2")
    assert_readable(visit(db, run))


def test_paper_has_every_rule_after_a_search(db, visit):
    execute(db, "CREATE TABLE t AS SELECT i AS a, i % 3 AS y FROM range(70) r(i)")
    rules = "\n".join(f"IF a = {at} THEN {at % 3}" for at in range(70))
    page = visit(db, db.import_rules(rules, "t"))
    page.get_by_role("searchbox").fill("a = 12")
    assert len(shown(page, "#rules td.words")) == 1
    page.emulate_media(media="print")
    assert len(shown(page, "#rules td.words")) == 70
    opacities = "dots => dots.map(dot => getComputedStyle(dot).fillOpacity)"
    assert len({*page.locator("#plot circle").evaluate_all(opacities)}) == 1


def test_controls_and_results_are_in_step_after_back(db, visit):
    page = visit(db, learn(db, budget="20%"))

    def state():
        controls = page.locator("input, select").evaluate_all("all => all.map(own => own.value)")
        return controls, shown(page, "#gains output, #scorer dd"), shown(page, "#rules td.words")

    before = state()
    page.locator("#gains input").fill("55")
    page.get_by_role("searchbox").fill("else")
    page.locator("#scorer").get_by_label("months").fill("59")
    after = state()
    assert all(one != other for one, other in zip(before, after, strict=True))
    page.goto("about:blank")
    page.go_back()
    assert state() in (before, after)
