"""What flagging catches: the opening, the gains curve and every other figure on it."""

import pytest

from tests.report.pages import learn, shown
from tests.support import execute
from tests.tables import create_drawn

pytestmark = pytest.mark.slow


def test_the_slider_moves_the_operating_point(db, visit):
    create_drawn(db, "i % 10 AS a, if(a = 9, i % 20 < 10, i % 100 = 0) AS y", 2000)
    page = visit(db, db.induce("t", budget="10%"))
    told = page.locator("#gains output")
    # The tenth with a = 9 has 100 of the 120 events.
    assert told.inner_text() == (
        "As the rules stand, flagging 10.0% (200 of 2,000 training rows) catches 100 of the 120"
        " with y = true (83.3%): precision 50.0%, lift 8.3."
    )
    page.locator("#gains input").fill("5")
    assert "5.0% (100 of 2,000 training rows) catches 50 of the 120" in told.inner_text()
    page.locator("#gains input").fill("100")
    assert "catches 120 of the 120 with y = true (100.0%)" in told.inner_text()
    page.locator("#gains input").fill("0")
    assert told.inner_text().endswith("catches 0 of the 120 with y = true (0.0%).")


@pytest.mark.parametrize("algorithm", ["sq-pruned", "boost"])
def test_the_slider_answers_for_the_share_that_was_asked_for(db, visit, algorithm):
    run = learn(db, rows=3000, algorithm=algorithm, budget="20%", holdout=1000)
    page, gains = visit(db, run), run.evaluations[1].gains
    tabled = [row.split() for row in page.locator("#gains tbody tr").all_inner_texts()]
    for share in (10, 20, 30):
        page.locator("#gains input").fill(str(share))
        _, rows, events, caught, precision = next(r for r in tabled if r[0] == f"{share}.0%")
        assert (rows, caught) == (f"{10 * share}", f"{gains.caught(share / 100):.1%}")
        assert (
            f"{share}.0% ({rows} of 1,000 held-out rows) catches {events} of the"
            f" {gains.events:.0f} with leaves = yes ({caught}): precision {precision}"
        ) in page.locator("#gains output").inner_text()


@pytest.mark.parametrize("options", [{"budget": "20%"}, {"algorithm": "scorecard"}])
def test_every_figure_of_the_runs_own_point_agrees(db, visit, options):
    run = learn(db, holdout=500, **options)
    held = run.classify("t", part="holdout")
    [(flagged, hits, events)] = held.aggregate(
        "count_if(prediction = 'yes'), count_if(prediction = 'yes' AND leaves = 'yes'),"
        " count_if(leaves = 'yes')"
    ).fetchall()
    part, caught = f"{flagged / 500:.1%}", f"{hits / events:.1%}"
    page = visit(db, run)
    aim, matters, achievement = shown(page, "#opening p")
    assert f"risk of leaves = yes. Of the 500 held-out rows, {events} have it" in aim
    assert matters == "What matters most is {}, then {} and {}.".format(*run.importances)
    assert f"flag {flagged} of the held-out rows ({part}), and {hits} of those" in achievement
    assert f"catches {caught} of the {events}" in achievement
    assert shown(page, ".tile")[0].startswith(f"{caught}of leaves = yes caught by flagging {part}")
    assert float(page.locator("#gains input").input_value()) == float(part[:-1])
    told = page.locator("#gains output").inner_text()
    assert f"{part} ({flagged} of 500 held-out rows) catches {hits} of the {events}" in told
    assert told.endswith(f"lift {shown(page, '.tile strong')[1][:-1]}.")
    totals = shown(page, "#events tbody tr:last-child td")
    assert totals[:5] == ["held-out rows", "500", str(events), part, caught]
    assert shown(page, ".matrix tbody tr:last-child td") == [str(events - hits), str(hits), caught]


def test_counted_rows_give_one_share_caught(db, visit):
    create_drawn(db, "i % 4 AS a, i % 3 = 0 OR a = 0 AS y, 1 + 9 * (a = 0)::INT AS n", 600)
    page = visit(db, db.induce("t", target="y", count="n", only_class=True))
    assert "600 training rows, which stand for 1,950" in shown(page, "#opening p")[0]
    found = shown(page, ".matrix tr:has(th[scope=row]:text-is('true')) .figure")
    assert found == shown(page, ".tile strong")[:1] == ["90.9%"]


def test_a_run_that_flags_nothing_says_so(db, visit):
    create_drawn(db, "i % 10 AS a, a = 9 AND i % 50 = 9 AS y", 2000)
    page = visit(db, db.induce("t", only_class=True))
    assert shown(page, "#opening p")[-1].startswith(
        "The rules flag none. The riskiest tenth is 200 of the training rows (10.0%), and 40 of"
    )
    assert page.locator("#gains output").inner_text().startswith("Flagging the riskiest 10.0%")
    doubt, untested = shown(page, ".warnings li")
    assert "none is flagged" in doubt
    assert "not been tested" in untested


def test_the_opening_doubts_rules_that_fail_on_new_rows(db, visit):
    run = learn(db, budget="20%")
    execute(
        db, "CREATE TABLE new AS SELECT * REPLACE (if(id % 9 = 0, 'yes', 'no') AS leaves) FROM t"
    )
    run.evaluate("new")
    page = visit(db, run)
    chance, off, worse = shown(page, ".warnings li")
    assert chance == "On the rows of new, the risks are not clearly better than chance."
    assert "where the rate is 11.1%" in off
    risk = shown(page, "#rules .chip")[0].split()[-1]
    assert f"rule 1 ({shown(page, '#rule-1 [data-rows=test]')[0]} against {risk})" in worse


def test_the_opening_says_what_a_made_target_means(db, visit):
    create_drawn(db, "i AS who", 60, "customers")
    placed = "DATE '2024-01-01' + (u(i, 'day') * (100 + 6 * who))::INT AS placed"
    create_drawn(db, f"i % 60 AS who, {placed}", 600, "orders")
    outcome = "count(orders, next 90 days) = 0"
    page = visit(db, db.induce("customers", related="orders ON who AT placed", predict=outcome))
    assert shown(page, "#opening p")[1].endswith(f"is yes if {outcome}.")


def test_the_script_rounds_as_python_does(db, visit):
    page = visit(db, learn(db, rows=100))
    numbers = [0.5, 1.5, 2.5, 6.25, 6.75, 0.15, 0.25, 1234.5, 1176.5, 99.95]
    for digits in (0, 1):
        rounded = page.evaluate(f"numbers => numbers.map(each => fixed(each, {digits}))", numbers)
        assert rounded == [f"{number:,.{digits}f}" for number in numbers]
