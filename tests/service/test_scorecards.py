"""What a person who signs a scorecard relies on."""

import math
import re
from itertools import groupby, pairwise
from statistics import fmean, median_low, mode

import pytest

import sqlsq
from tests.service.applicants import SCORES, classified, learn, printed, quick_for, rows_of
from tests.support import execute
from tests.tables import create_drawn, notes


def outcomes(run, table):
    return [row.get("risk", row["prediction"]) for row in classified(run, table)]


def assert_keeps_to_directions(bank, run):
    """Each fresh row is tried with every age, and then with every income."""
    for name, values, sign in (("age", "15, 85", -1), ("income", "5, 105", 1)):
        tried = f"""SELECT fresh.* REPLACE (id * 1000 + v AS id, v AS {name})
                    FROM fresh, range({values}) r(v) WHERE id < 3080"""
        execute(bank, f"CREATE OR REPLACE TABLE tried AS {tried}")
        found = zip(
            execute(bank, "SELECT id FROM tried ORDER BY id"), outcomes(run, "tried"), strict=True
        )
        steps = [
            sign * (after - before)
            for _, own in groupby(found, key=lambda each: each[0][0] // 1000)
            for (_, before), (_, after) in pairwise(own)
        ]
        assert min(steps) >= 0, name
        yield max(steps) > 0


@pytest.mark.parametrize("target", ["status", "loss"])
@pytest.mark.parametrize("algorithm", quick_for(["sq-pruned"], ["sq-pruned", "scorecard", "boost"]))
def test_no_change_moves_a_prediction_the_wrong_way(bank, algorithm, target):
    options = {
        "algorithm": algorithm,
        "max_rules": 14,
        "decreasing": ["age"],
        "increasing": ["income"],
    }
    age_matters, _ = assert_keeps_to_directions(bank, learn(bank, target, **options))
    assert age_matters


@pytest.mark.parametrize("options", [{}, {"budget": "20%"}, {"algorithm": "scorecard"}], ids=str)
@pytest.mark.slow
def test_nor_with_starting_rules_in_an_awkward_order(bank, options):
    start = """IF owns = true THEN good
               IF income > 95 AND bureau > 90 THEN bad
               IF age <= 70 AND bureau <= 45 THEN bad
               ELSE good"""
    directions = {"decreasing": ["age"], "increasing": ["income"]}
    run = learn(bank, "status", from_=start, add=1, **directions, **options)
    assert any([*assert_keeps_to_directions(bank, run)])


@pytest.mark.parametrize("kind", quick_for(["credit"], SCORES))
def test_a_blank_or_unseen_value_scores_as_the_typical_one(bank, learned, kind):
    run, rows = learned(kind), rows_of(bank, "applicants")

    def with_cell(name, value):
        execute(bank, "CREATE OR REPLACE TABLE tried AS FROM fresh")
        execute(bank, f"UPDATE tried SET {name} = ?", [value])
        return outcomes(run, "tried")

    for name in ("age", "bureau"):
        typical = median_low(row[name] for row in rows if row[name] != -9)
        assert with_cell(name, None) == with_cell(name, typical) != with_cell(name, 20)
    usual = with_cell("job", mode(row["job"] for row in rows))
    assert with_cell("job", None) == with_cell("job", "pilot") == usual != with_cell("job", "temp")


@pytest.mark.parametrize("kind", quick_for(["credit", "factors"], [*SCORES, "means"]))
@pytest.mark.parametrize("form", quick_for(["summary"], ["summary", "text"]))
def test_what_is_printed_is_imported_as_the_same_model(bank, learned, kind, form):
    run = learned(kind)
    again = bank.import_rules(printed(run) if form == "summary" else run.to_text())
    first, second = (re.sub("#.*", "", each.to_text()) for each in (run, again))
    assert first == second
    assert classified(again, "fresh") == classified(run, "fresh")


@pytest.mark.parametrize("kind", quick_for(["credit"], ["credit", "amounts"]))
def test_each_row_is_in_one_band_of_each_block_with_the_rows_that_it_states(bank, learned, kind):
    outcome = "(status = 'bad')::INT" if kind == "credit" else "margin"
    stated = "SELECT attribute, predicate, rows, coalesce(rate, mean) FROM sq.bands WHERE run = ?"
    blocks = groupby(execute(bank, stated, [learned(kind).name]), key=lambda band: band[0])
    for _, bands in ((name, [*own]) for name, own in blocks):
        for _, predicate, *figures in bands:
            recount = f"SELECT count(*), avg({outcome}) FROM applicants WHERE {predicate}"
            assert execute(bank, recount) == [pytest.approx(tuple(figures))]
        met = " + ".join(f"(({band[1]}) IS TRUE)::INT" for band in bands)
        assert execute(bank, f"SELECT DISTINCT {met} FROM fresh") == [(1,)]


def test_on_a_credit_scale_the_whole_points_are_the_model(learned):
    run = learned("credit")
    [cut_off] = (int(line.split()[-2]) for line in run.to_text().splitlines() if "below" in line)
    rows = classified(run, "applicants", with_="score")
    for row in rows:
        assert row["score"] == round(row["score"])
        assert math.isclose(
            1 / row["risk"] - 1, 50 * 2 ** ((row["score"] - 700) / 20), rel_tol=1e-8
        )
        assert (row["prediction"] == "bad") == (row["score"] < cut_off)
    assert 0.12 < fmean(row["prediction"] == "bad" for row in rows) <= 0.15


@pytest.mark.slow
def test_points_that_run_against_their_rates_are_pointed_out(db, learned):
    columns = """floor(u(i, 'a') * 10) AS months, months + floor(u(i, 'b') * 4) AS paid,
        u(i, 'y') < 1 / (1 + exp(1.3 * months - 0.8 * paid)) AS leaves"""
    said = notes(db.induce(create_drawn(db, columns, 2000), algorithm="scorecard"))
    assert "The effects of paid run against its bands' rates" in said
    assert "of months" not in said and "run against" not in notes(learned("credit"))


def test_factors_keep_the_mean(bank, learned):
    [(mean,)] = execute(bank, "SELECT avg(loss) FROM applicants")
    assert fmean(outcomes(learned("factors"), "applicants")) == pytest.approx(float(mean), rel=1e-3)


@pytest.mark.parametrize("options", [{}, {"pdo": 20}], ids=str)
@pytest.mark.slow
def test_stability_tells_a_sure_rule_from_a_slight_one(db, options):
    risk = "0.1 + 0.5 * (a > 6)::INT + 0.09 * (b = 'rare')::INT"
    columns = f"i % 10 AS a, if(i // 10 % 4 = 0, 'rare', 'usual') AS b, u(i, 'y') < {risk} AS y"
    run = db.induce(create_drawn(db, columns, 1800), stability=6, keep_copies=True, **options)
    shares = dict(execute(db, "SELECT predicate, stability FROM sq.rules WHERE stability >= 0"))
    assert shares.pop('"a" > 6') == 1
    assert shares.pop("\"b\" = 'rare'") < 1
    assert "stability" in printed(run)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"increasing": ["job"]}, "is for a column with an order"),
        ({"increasing": ["age"], "decreasing": ["age"]}, "given to both"),
        ({"algorithm": "boost", "pdo": 20}, "It is for: scorecard"),
        ({"target": "loss", "pdo": 20}, "--pdo"),
        ({"target": "margin", "effects": "multiply"}, "negative|below"),
    ],
)
def test_options_that_do_not_fit_are_refused(bank, options, message):
    with pytest.raises(sqlsq.SqlsqError, match=message):
        learn(bank, **{"target": "status"} | options)
