"""A classifier's summary as lines of text."""

from sqlsq.render.terminal import summary_lines
from tests.tables import create_drawn, texts


def test_a_long_list_of_values_fits_100_columns_and_is_read_back(db):
    create_drawn(db, "'it''s, value ' || i % 20 AS a, i % 2 AS y", 100)
    values = ", ".join(f"'it''s, value {at}'" for at in range(12))
    run = db.import_rules(f"IF a IN ({values}) THEN 1\nELSE 0\n", "t")
    lines = list(summary_lines(run.summary_of()))
    assert max(map(len, lines)) <= 100
    assert texts(db.import_rules("\n".join(lines), "t")) == texts(run)


def test_a_cut_off_that_no_row_reaches_is_said_to_flag_none(db):
    create_drawn(db, "i % 10 AS a, i % 50 = 9 AS y", 2000)
    run = db.induce("t", algorithm="scorecard")
    printed = "\n".join(summary_lines(run.summary_of()))
    for shown in (printed, db.report(run.name).html):
        assert "None of the training rows reaches that cut-off, so none is flagged." in shown
    assert texts(db.import_rules(printed, "t")) == texts(run)
    assert "reaches that" not in db.report(db.induce("t", from_=run.name, budget="10%").name).html
