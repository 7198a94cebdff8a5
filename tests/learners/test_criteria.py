from itertools import product
from random import Random

import pytest

from sqlsq.model.conditions import Operator
from sqlsq.model.rules import Resolution
from tests.learners.concept_support import accuracy, mixed_rows, store, texts


def store_checklist(db, rows, needed, relevant, flipped=0.0, spelling=("no", "yes")):
    random = Random(1)
    labelled = [
        (
            *(spelling[bit] for bit in row),
            spelling[(sum(row[at] for at in relevant) >= needed) != (random.random() < flipped)],
        )
        for row in rows
    ]
    store(db, labelled, [*(f"s{at}" for at in range(len(rows[0]))), "ill"])


def checklist(needed, relevant):
    criteria = ", ".join(f"s{at} = yes" for at in relevant)
    return [f"IF at least {needed} of {criteria} THEN yes", "ELSE no"]


@pytest.mark.parametrize(
    ("needed", "relevant", "width"), [(2, (0, 2, 3), 5), (3, (0, 1, 3, 4, 6, 8, 9), 10)]
)
@pytest.mark.parametrize("options", [{}, {"only_class": "yes", "beam": 1}])
def test_hct_recovers_a_checklist_from_its_truth_table(db, needed, relevant, width, options):
    store_checklist(db, list(product((0, 1), repeat=width)), needed, relevant)
    assert texts(db.induce("t", algorithm="hct", **options)) == checklist(needed, relevant)


def test_hct_recovers_it_among_twenty_attributes_with_flipped_labels(db):
    random, relevant = Random(0), (1, 4, 5, 9, 12, 17, 18)
    rows = [[random.randrange(2) for _ in range(20)] for _ in range(5000)]
    store_checklist(db, rows, 3, relevant, flipped=0.05)
    assert texts(db.induce("t", algorithm="hct")) == checklist(3, relevant)


def test_hct_finds_rare_symptoms_that_the_prototype_lacks(db):
    random, relevant = Random(0), range(6)
    rows = [[random.random() < 0.2 for _ in range(9)] for _ in range(1500)]
    store_checklist(db, rows, 2, relevant)
    assert texts(db.induce("t", algorithm="hct", only_class="yes")) == checklist(2, relevant)


def test_hct_finds_thresholds_of_numbers(db):
    rows = [(*row, sum(x > 3 for x in row[:3]) >= 2) for row in product(range(6), repeat=4)]
    store(db, rows, "abcdy")
    assert texts(db.induce("t", algorithm="hct"))[0] == (
        "IF at least 2 of a > 3, b > 3, c > 3 THEN true"
    )


def test_hct_generalises_by_the_textbook_operators(db):
    store_checklist(db, list(product((0, 1), repeat=5)), 2, (0, 1, 2))
    steps = []
    db.session.events.on_step = steps.append
    db.induce("t", algorithm="hct", only_class="yes")
    first, second, *_ = (step for step in steps if "generalise" in step.title)
    assert "at least 5 of" in first.title
    assert [row[2] for row in first.rows] == ["4 of 4"] * 5
    assert {(row[1].split()[0], row[2]) for row in second.rows} <= {
        ("drop", "3 of 3"),
        ("add", "4 of 5"),
    }


@pytest.mark.parametrize("seed", range(4))
def test_trg_and_trs_take_the_best_m_of_the_prototype(db, seed):
    random = Random(seed)
    cells = [[random.choice(["a", "a", "b", "c", None]) for _ in range(6)] for _ in range(40)]
    rows = [(*row, row.count("a") + random.gauss(0, 0.7) > 2.5) for row in cells]
    store(db, rows, "uvwxzqy")
    for algorithm, tie in (("trg", max), ("trs", min)):
        body = db.induce("t", algorithm=algorithm, only_class=True).model.rules[0].body
        assert len(body) == 6
        for at, condition in enumerate(body.conditions):
            among_positives = [row[at] for row in rows if row[-1]]
            assert among_positives.count(condition.value) == max(map(among_positives.count, "abc"))
        met = [sum(row[at] == c.value for at, c in enumerate(body.conditions)) for row in rows]
        right = {
            m: sum((count >= m) == row[-1] for count, row in zip(met, rows, strict=True))
            for m in range(1, 7)
        }
        assert body.needed == tie(m for m in right if right[m] == max(right.values()))


def test_of_equally_good_m_trg_keeps_the_highest_and_trs_the_lowest(db):
    store(db, [tuple("aaap"), tuple("bbbn")] * 3, "uvwy")
    runs = (db.induce("t", algorithm=name, only_class="p") for name in ("trg", "trs"))
    assert [run.model.rules[0].body.needed for run in runs] == [3, 1]


def test_no_negation_keeps_not_equal_out(db):
    rows = [(*row, sum(v != "a" for v in row) >= 2) for row in product("abcd", repeat=3)] * 3
    store(db, rows, "uvwy")

    def operators(**options):
        run = db.induce("t", algorithm="hct", only_class=True, **options)
        return {condition.operator for condition in run.model.rules[0].body.conditions}

    assert Operator.NOT_EQUAL in operators()
    assert Operator.NOT_EQUAL not in operators(negation=False)


def test_the_beam_is_as_wide_as_asked(db):
    store_checklist(db, list(product((0, 1), repeat=6)), 2, (0, 1, 2))
    for beam in (1, 3):
        steps = []
        db.session.events.on_step = steps.append
        db.induce("t", algorithm="hct", beam=beam)
        moves = [step.rows for step in steps if "goes on as" in step.columns]
        assert max(len({row[-1] for row in rows} - {""}) for rows in moves) == beam


@pytest.mark.parametrize("algorithm", ["hct", "trg"])
def test_with_three_classes_no_single_m_can_gain_much(db, algorithm):
    rows, columns = mixed_rows(300, classes=3)
    store(db, rows, columns)
    run = db.induce("t", algorithm=algorithm)
    model = run.model
    assert model.resolution is Resolution.LARGEST_MARGIN
    bodies = [rule.body for rule in model.rules]

    def right(needed):
        def verdict(row):
            met = (sum(c.holds(row[c.attribute.position]) for c in b.conditions) for b in bodies)
            margins = [count - m for count, m in zip(met, needed, strict=True)]
            return model.classes[model.rules[margins.index(max(margins))].label]

        return sum(verdict(row) == row[-1] for row in rows)

    chosen = [body.needed for body in bodies]
    assert right(chosen) == round(300 * accuracy(run))
    for at, body in enumerate(bodies):
        for m in range(max(1, body.needed - 2), min(len(body), body.needed + 2) + 1):
            assert right([*chosen[:at], m, *chosen[at + 1 :]]) <= right(chosen) + 3


def test_explain_shows_the_criteria_that_a_row_met(cli, tmp_path):
    rows = [
        f"{a},{b},{c},{'flu' if (a + b + c).count('y') >= 2 else 'cold'}"
        for a, b, c in product("ny", repeat=3)
    ]
    (tmp_path / "t.csv").write_text("\n".join(["fever,cough,ache,illness", *rows]))
    assert "IF at least 2 of" in cli.ok("induce", "d.duckdb", "t.csv", "--algorithm", "hct").stdout
    where = "fever = 'y' AND cough = 'n' AND ache = 'n'"
    lines = cli.ok("explain", "d.duckdb", "t", "--where", where).stdout.splitlines()
    assert [" ".join(line.split()) for line in lines[3:9]] == [
        "Rule 1, for flu, does not decide (right on 4 of 4 training rows)",
        "condition this row met",
        "fever = y y yes",
        "cough = y n no",
        "ache = y n no",
        "1 of 3 met and 2 needed, so the rule does not hold.",
    ]
