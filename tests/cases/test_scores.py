"""Tables on which a sum of rules easily says something absurd."""

import pytest

from sqlsq.model.text import body_text
from tests.cases import CASES, create_case
from tests.service.applicants import quick_for
from tests.support import execute
from tests.tables import added, notes, predictions

SUMS = pytest.mark.parametrize("algorithm", quick_for(["scorecard"], ["scorecard", "boost"]))


def bodies(run):
    return [body_text(rule.body) for rule in run.model.rules[:-1]]


@SUMS
def test_a_blank_leaves_the_rent_typical(db, algorithm):
    run = db.induce(CASES / "blank.csv", algorithm=algorithm)
    whole, *blanks = predictions(run, CASES / "blank-new.csv")
    assert blanks == [whole, whole] and whole == pytest.approx(700, rel=0.03)


@pytest.mark.slow
@SUMS
def test_a_blank_leaves_an_applicant_clean(db, algorithm):
    run = db.induce(CASES / "blank-event.csv", algorithm=algorithm)
    whole, *blanks = added(run, CASES / "blank-event-new.csv", "risk")
    assert blanks == [whole, whole] and whole == pytest.approx(0.03, abs=0.01)


@pytest.mark.slow
def test_no_rules_cancel_on_noise_and_the_base_is_a_typical_row(db):
    run = db.induce(CASES / "cancel.csv")
    assert {each.name for each in run.model.attributes} == {"sales", "discount"}
    typical = "SELECT quantile_disc(sales, 0.5) AS sales, quantile_disc(discount, 0.5) AS discount"
    execute(db, f"CREATE TABLE typical AS {typical} FROM cancel")
    [(low, high)] = execute(
        db, "SELECT quantile_cont(profit, 0.1), quantile_cont(profit, 0.9) FROM cancel"
    )
    assert predictions(run, "typical") == [base := float(run.model.rules[-1].weights[0])]
    assert low < base < high


@pytest.mark.slow
@SUMS
def test_a_payout_is_never_negative(db, algorithm):
    run = db.induce(CASES / "negative.csv", algorithm=algorithm)
    assert min(predictions(run, "negative")) > 0 and run.model.rule_count >= 6


@pytest.mark.slow
def test_far_values_that_a_condition_explains_are_no_slips(db):
    run = db.induce(create_case(db, "accounts"))
    assert bodies(run) == ["plan = enterprise"]
    assert run.evaluations[0].r2 > 0.99 and "tamed" not in run.record.details


def test_a_true_slip_is_capped_for_the_search(db):
    run = db.induce(create_case(db, "one_slip"))
    assert bodies(run) == ["b = r0"]
    assert max(predictions(run, "one_slip")) == pytest.approx(90, rel=0.02)
    assert "1 value of y lay far beyond all others" in notes(run)


@pytest.mark.parametrize("algorithm", quick_for(["scorecard"], ["sq-pruned", "scorecard", "boost"]))
def test_a_special_code_is_a_value_of_its_own(db, algorithm):
    run = db.induce(CASES / "codes.csv", algorithm=algorithm, special=["bureau=-9"])
    assert "bureau = -9" in bodies(run)
    holding = f"SELECT DISTINCT rules FROM sq.classify('{run.name}', 'codes') WHERE bureau = -9"
    [(rules,)] = execute(db, holding)
    assert not any(
        c.is_threshold
        for at in rules
        for c in run.model.rules[at - 1].conditions
        if c.attribute.name == "bureau"
    )


@pytest.mark.parametrize("algorithm", quick_for(["sq-pruned"], ["sq-pruned", "scorecard"]))
def test_a_threshold_that_parts_one_far_value_names_it(db, algorithm):
    run = db.induce(CASES / "codes.csv", algorithm=algorithm)
    tested = [
        c for rule in run.model.rules for c in rule.conditions if c.attribute.name == "bureau"
    ]
    assert {each.value for each in tested if not each.is_threshold} == {-9}
    assert all(each.value >= 30 for each in tested if each.is_threshold)
