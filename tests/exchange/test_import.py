"""Rules as people type, edit and paste them."""

import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import sqlsq
from sqlsq.core.options import picked
from sqlsq.db.catalog import find_table
from sqlsq.db.scratch import Scratch
from sqlsq.engines.local import LocalEngine
from sqlsq.exchange.assembly import assemble
from sqlsq.exchange.importing import repeat_import, with_audit
from sqlsq.exchange.reading import draft_of
from sqlsq.exchange.writing import bare_document, json_text, model_text
from sqlsq.model.attributes import Columns
from sqlsq.model.rules import Resolution
from sqlsq.model.text import model_digest
from sqlsq.related.source import LinkedSource
from sqlsq.rows.options import DataOptions
from sqlsq.rows.population import Population, Split
from sqlsq.store.runs import RunRecord
from sqlsq.targets import target_on
from tests.exchange.engines import classified
from tests.exchange.models import CLASSES, OF_CLASSES, TARGET, create_awkward, models
from tests.support import execute

PEOPLE = """
CREATE TABLE people AS
SELECT i AS id, 20 + i AS age, ['red', 'dark blue', 'C#', NULL][i % 4 + 1] AS colour,
       (i / 10)::DOUBLE AS "petal length", (i / 10)::FLOAT AS f, (i / 10)::DECIMAL(4, 1) AS price,
       DATE '2024-01-01' + i::INT AS day, i % 2 = 0 AS "default", [i] AS list,
       if(i < 12, 'no', 'yes') AS buys
FROM range(20) r(i)
"""


@pytest.fixture(scope="module")
def people():
    with sqlsq.connect(threads=1) as db:
        execute(db, PEOPLE)
        create_awkward(db, "odd")
        yield db


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rule", "sql"),
    [
        ("if AGE>30 then yes", "age > 30"),
        ("1. IF age >= 30 AND age < 35 THEN buys = yes;", "age >= 30 AND age < 35"),
        ("age between 25 and 27.5 -> yes  # a remark", "age BETWEEN 25 AND 27.5"),
        ("colour = dark blue & age ≤ 30 → 'yes'", "colour = 'dark blue' AND age <= 30"),
        ("IF (colour == “red”) AND\n  (age != 24) THEN yes", "colour = 'red' AND age <> 24"),
        ("IF colour IN (C#, red) => yes -- a remark", "colour IN ('C#', 'red')"),
        ("IF colour not in ('C#', red) THEN yes", "colour NOT IN ('C#', 'red')"),
        ("IF colour is missing THEN yes", "colour IS NULL"),
        ("IF petal length < 0.7 THEN yes", "id < 7"),
        ("IF f >= 0.7 AND f < 1.1 THEN yes", "id >= 7 AND id < 11"),
        ("IF price < 0.7 AND price >= 0.25 THEN yes", "id < 7 AND id >= 3"),
        ("IF day >= 2024-01-05 THEN yes", "id >= 4"),
        ("default = TRUE -> yes", "id % 2 = 0"),
        (
            "IF at least 2 of (age > 30, default = true, colour = red) THEN yes",
            "id % 4 = 0 OR id IN (14, 18)",
        ),
        ("IF 2*age-10*[default = true] > 60 THEN yes", "2 * age - 10 * (id % 2 = 0)::INT > 60"),
        ("IF (age - 30)^2 + id <= 12 THEN yes", "(age - 30) ** 2 + id <= 12"),
    ],
)
def test_a_typed_rule_selects_the_rows_that_it_says(people, rule, sql):
    run = people.import_rules(f"{rule}\notherwise: no", "people")
    [expected] = zip(*execute(people, f"SELECT if({sql}, 'yes', 'no') FROM people"), strict=True)
    assert classified(run, "people") == list(expected)
    assert run.rules[0].covered == expected.count("yes")


def json_rule(**rule):
    return '{"rules": [\n{"conditions": [], "class": "no"},\n' + json.dumps(rule) + "]}"


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("# mine\n\nIF agee > 3 THEN yes", 3, "no column 'agee'. Did you mean 'age'?"),
        ("IF age > 3\nAND age <= old THEN yes", 2, "'age' takes a number, not 'old'"),
        ("IF age > 3 THEN yse\n", 1, "class 'yse' in 'buys'. Did you mean 'yes'?"),
        ("IF age > 3\nIF age > 4 THEN no", 1, "expected AND, OR or THEN"),
        ("IF age > 3 THEN\nELSE no", 1, "expected a class"),
        ("IF age > 3 OR age <= 1 THEN yes +1\n", 1, "Write them apart"),
        ("IF colour > red THEN yes\n", 1, "has no order"),
        ("IF colour = NULL THEN yes\n", 1, "IS NULL"),
        ("IF colour = 'red THEN yes\nELSE 'no'", 1, "not closed"),
        ("IF list = 1 THEN yes\n", 1, "BIGINT[]"),
        ("IF buys = yes THEN yes\n", 1, "the target"),
        ("ELSE no\nIF age > 3 THEN yes", 2, "no row reaches"),
        ("IF age > 3 THEN yes +1\nELSE no", 2, "needs one"),
        ("IF age > 3 THEN yes +0.123456789012345\n", 1, "decimal places"),
        ("IF age > 3 THEN buys = yes\nELSE colour = red", 2, "'buys' on line 1"),
        ("IF at least 3 of age > 3, id > 1 THEN yes\n", 1, "cannot be met"),
        ("IF 2 * colour >= 1 THEN yes\n", 1, "not a number"),
        ("resolution: first-macth\n", 1, "Did you mean 'first-match'?"),
        ("target: sells\nELSE no", 1, "no column 'sells'"),
        ("DROP TABLE people\n", 1, "expected a rule"),
        ("IF age > 3; DROP TABLE people; -- THEN yes\n", 1, "not: ; DROP"),
        ("IF age > 3 THEN yes; DROP TABLE people\n", 1, "end of the line"),
        ("IF age > (SELECT 1) THEN yes\n", 1, "expected a value"),
        ("IF upper(colour) > 3 THEN yes\n", 1, "no column"),
        ("IF colour = red UNION SELECT 1 THEN yes\n", 1, "in quotes"),
        ('{"rules": [\n}', 2, "not valid JSON"),
        (json_rule(condition=[]), 3, "Did you mean 'conditions'?"),
        (json_rule(conditions=[]), 3, '"class" is missing'),
        (json_rule(predicate="TRUE"), 3, 'no "predicate"'),
        (json_rule(text="IF agee > 1 THEN no"), 3, "no column 'agee'"),
        ('{"kind": "associations",\n"rules": []}', 1, "only the rules of a classifier"),
        ('{"a":' * 5000 + "\n", 1, "nested too deeply"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_mistake_gets_its_line_and_cause(people, text, line, cause):
    before = people.runs()
    with pytest.raises(sqlsq.SqlsqError) as refusal:
        people.import_rules(text, "people")
    assert f"line {line}: " in str(refusal.value)
    assert cause in str(refusal.value)
    assert people.runs() == before


def test_likely_slips_get_a_note(people):
    run = people.import_rules("IF colour = rde THEN yes\nIF age < 30 THEN no ELSE yes", "people")
    notes = " ".join(run.notes)
    assert "has colour = rde" in notes
    assert "rule on line 1" in notes
    assert "age < 30 is age <= 29" in notes
    assert [(rule.covered, rule.correct) for rule in run.rules] == [(0, 0), (10, 10), (10, 8)]


def test_stated_votes_stay_and_others_are_counted(people):
    rules = "resolution: summed counts\nIF age > 29 THEN yes\nIF age > 34 THEN no{}\nELSE no"
    counted = people.import_rules(rules.format(""), "people")
    stated = people.import_rules(rules.format(" (votes no +6.5)"), "people")
    assert "THEN yes (votes yes +8, no +2)" in counted.to_text()
    assert classified(counted, "people") == ["no"] * 10 + ["yes"] * 10
    assert classified(stated, "people") == ["no"] * 10 + ["yes"] * 5 + ["no"] * 5
    assert [run.evaluations[0].correct for run in (counted, stated)] == [18, 13]


def test_an_import_can_be_repeated_from_what_is_stored(people):
    rules = "resolution: summed-counts\nIF age >= 30 THEN yes\nIF id > 14 THEN no (votes no +99)"
    run = people.import_rules(rules, "people", weight="price", holdout=0.25, seed=3)
    table = find_table(people.session, "people")
    population = Population(
        LocalEngine(Scratch(people.session)),
        table,
        run.columns,
        target_on(run.columns.target),
        picked(DataOptions, run.record.parameters),
        Split(is_tables=True),
    )
    fit = repeat_import(population, people.run(run.name).record.parameters)
    assert (fit.fingerprint, model_digest(fit.model)) == (
        run.record.fingerprint,
        model_digest(run.model),
    )
    assert with_audit(fit).evaluations == run.evaluations


def parsed(db, text):
    draft = draft_of(text, "rules", LinkedSource(find_table(db.session, "odd"), "UTC"))
    return assemble(draft, Columns(TARGET, ()), CLASSES[:2])


def gist(model):
    rules = bare_document(model)["rules"]
    if model.resolution is Resolution.SUMMED_WEIGHTS:
        rules = [rule | {"class": None} for rule in rules if rule["votes"]]
    return model.classes, model.resolution, rules


ANY_MODEL = st.sampled_from(OF_CLASSES).flatmap(models)


def files_of(model):
    record = RunRecord(
        run="a\nb",
        kind="classifier",
        algorithm="x",
        source="odd",
        parameters={},
        fingerprint="",
        training_rows=0,
        seconds=0,
    )
    return model_text(model, record), json_text(bare_document(model))


@pytest.mark.slow
@given(ANY_MODEL, st.lists(st.text(max_size=6), min_size=4, max_size=4, unique=True))
def test_text_and_json_read_back_as_the_same_model(people, model, names):
    if not {*names} & {*CLASSES}:
        model = replace(model, classes=(*CLASSES[:2], *names))
    for text in files_of(model):
        assert gist(parsed(people, text)) == gist(model)


PIECES = st.sampled_from(
    [
        *"'\"()[]{},:#\\\n-+*=<",
        "E'",
        "IF ",
        " THEN ",
        " AND ",
        "1e999",
        "nan",
        "9" * 5000,
        "null",
        "[]",
    ]
)
EDITS = st.lists(st.tuples(st.floats(0, 1), st.integers(0, 8), PIECES | st.text(max_size=3)))


@pytest.mark.slow
@given(ANY_MODEL, st.lists(EDITS.filter(bool), min_size=4, max_size=8), st.text())
def test_any_damage_gives_a_model_or_one_clear_line(people, model, damages, noise):
    texts = [noise]
    for edits in damages:
        for text in files_of(model):
            for where, length, piece in edits[:2]:
                at = int(where * len(text))
                text = text[:at] + piece + text[at + length :]
            texts.append(text)
    for text in texts:
        try:
            assert parsed(people, text).classes
        except sqlsq.SqlsqError as error:
            assert str(error).startswith(("rules, line ", "rules holds no rule"))
