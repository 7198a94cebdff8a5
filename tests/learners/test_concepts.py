"""What holds for each form of threshold concept."""

from datetime import date, timedelta
from random import Random

import pytest

from sqlsq.model.rules import Resolution
from tests.learners.concept_support import accuracy, mixed_rows, store, texts
from tests.support import execute


@pytest.fixture(params=["hct", "iwp", "sphere"])
def options(request):
    is_unit = request.param in ("iwp", "sphere")
    return {"algorithm": request.param} | ({"max_iterations": 1} if is_unit else {})


@pytest.mark.slow
@pytest.mark.parametrize("classes", [2, 3])
def test_the_views_classify_explain_and_evaluate_agree(db, options, classes):
    store(db, *mixed_rows(200, classes=classes))
    run = db.induce("t", **options)
    model = run.model
    assert model.resolution is (
        Resolution.FIRST_MATCH if classes == 2 else Resolution.LARGEST_MARGIN
    )
    assert accuracy(run) > 0.62
    for predicate, covered in execute(
        db, "SELECT predicate, covered FROM sq.rules WHERE form <> 'all'"
    ):
        counts = f"SELECT count(*) FILTER ({predicate}), count({predicate}) FROM t"
        assert execute(db, counts) == [(covered, 200)]
    assert execute(db, "SELECT count(*) FROM sq.conditions") == [(model.condition_count,)]
    right = run.classify("t").filter("prediction = y").fetchall()
    assert len(right) / 200 == accuracy(run) == run.evaluate("t").accuracy
    for explanation in run.explain("t", "true", limit=60):
        [decider] = [rule for rule in explanation.rules if rule.voted]
        assert model.classes[model.rules[decider.rule - 1].label] == explanation.prediction
        concepts = [rule for rule in explanation.rules if rule.margin is not None]
        best = max(concepts, key=lambda rule: rule.margin)
        assert (best is decider) == (classes == 3 or best.margin >= 0)
        parts = (part.met if part.adds is None else part.adds for part in best.parts)
        assert sum(parts) == pytest.approx(best.total)


@pytest.mark.slow
def test_the_commands_work(cli, tmp_path, options):
    rows, columns = mixed_rows(60, classes=3)
    lines = (",".join("" if v is None else str(v) for v in row) for row in (columns, *rows))
    (tmp_path / "t.csv").write_text("\n".join(lines))
    flags = [
        word for name, value in options.items() for word in (f"--{name}".replace("_", "-"), value)
    ]
    assert "y = top: the concept is" in cli.ok("induce", "d", "t.csv", *flags, "--trace").stdout
    assert cli.ok("rules", "d").stdout.count("THEN") == 3
    assert "Margins" in cli.ok("explain", "d", "t", "--where", "x IS NULL").stdout
    assert len(cli.json("explain", "d", "t", "--where", "x IS NULL")["rows"][0]["rules"]) == 3
    assert "precision" in cli.ok("evaluate", "d", "t").stdout
    compared = cli.json("compare", "d", "t", *flags, "--folds", 2, "--class", "low")
    assert compared["summary"][0]["accuracy"]["mean"] > compared["baseline"]


def test_limits_are_honoured(db, options):
    store(db, *mixed_rows(600, classes=3))
    run = db.induce("t", max_conditions=1, only_class="low", sample=300, **options)
    concept, default = run.model.rules
    assert len(concept.body) == 1
    assert run.model.classes[concept.label] == "low"
    assert default.is_default
    assert run.record.details["searched_rows"] < 400


def test_a_rare_class_is_found_with_balanced_weights(db, options):
    rows = [(x, "common") for x in range(10) for _ in range(20)] + [(8, "rare"), (9, "rare")] * 4
    store(db, rows, "xy")
    run = db.induce("t", class_weight="balanced", **options)
    assert run.evaluations[0].balanced_accuracy == pytest.approx(0.9)


def test_without_a_concept_there_is_only_a_default_rule(db, options):
    store(db, [(x, y) for x in (1, 2, 3) for y in "ppqr"], "xy")
    assert texts(db.induce("t", **options)) == ["ALWAYS p"]


AWKWARD_COLUMNS = {
    "two rows": [1.5, 2.5],
    "infinite": [-float("inf"), *range(10), float("inf")],
    "outlier": [*range(39), 1e90],
    "huge": [at * 1e300 for at in range(-6, 6)],
    "tiny": [at * 1e-300 for at in range(12)],
    "beyond doubles": [2**62 + at for at in range(12)],
    "dates": [date(2020, 1, 1) + timedelta(days=at) for at in range(40)],
    "quotes": ["O'Neil"] * 3 + ["'); DROP TABLE t; -- @x $y"] * 3,
}


@pytest.mark.parametrize("name", AWKWARD_COLUMNS)
@pytest.mark.parametrize("algorithm", ["iwp", "sphere"])
def test_awkward_columns(db, algorithm, name):
    values = AWKWARD_COLUMNS[name]
    rows = [(value, 7, None, at < len(values) / 2) for at, value in enumerate(values)]
    store(db, rows, ['say "hi"', "constant", "empty", "w"])
    assert accuracy(db.induce("t", algorithm=algorithm, only_class=True)) == 1


def test_very_many_values_do_not_lengthen_a_concept(db, options):
    random = Random(0)
    cells = [(random.randrange(100), f"v{random.randrange(200)}") for _ in range(1500)]
    store(db, [(x, s, x + random.gauss(0, 8) > 50) for x, s in cells], "xsy")
    run = db.induce("t", **options)
    assert run.model.condition_count <= 3
    assert accuracy(run) > 0.9
