"""--textbook against transcriptions of the sources, step for step, and on their worked examples."""

import re
from itertools import product
from random import Random
from statistics import mean

import pytest

import sqlsq
from sqlsq.render.terminal import summary_lines
from tests.learners import transcriptions as source
from tests.support import DATA
from tests.tables import create, predictions, texts

NAMES = "abcd"
SEEDS = range(3)


def random_rows(db, seed, values="uvw", classes="pqr", count=18, is_consistent=False):
    draw = Random(seed)
    rows = []
    for _ in range(count):
        cells = [draw.choice(values) for _ in NAMES]
        follows = classes[sum(cell == values[0] for cell in cells[:3]) % len(classes)]
        rows.append((*cells, draw.choice(classes) if draw.random() < 0.2 else follows))
    rows = list({row[:-1]: row for row in rows}.values()) if is_consistent else rows
    kind = "VARCHAR" if isinstance(values, str) else "INTEGER"
    columns = ", ".join(f"{name} {kind}" for name in NAMES)
    create(db, f"{columns}, y VARCHAR, id INTEGER", [(*row, at) for at, row in enumerate(rows)])
    return rows


def traced(db, algorithm, table="t", **options):
    steps = []
    db.session.events.on_step = steps.append
    options = ({"target": "y"} if table == "t" else {}) | options
    return db.induce(table, algorithm=algorithm, textbook=True, **options), steps


def pairs_in(text):
    return frozenset((NAMES.index(name), v) for name, v in re.findall(r"\b([a-d]) = (\w+)", text))


def rules_of(run):
    return [(pairs_in(rule.text), rule.label) for rule in run.rules if rule.conditions]


@pytest.mark.parametrize("seed", SEEDS)
def test_sq(db, seed):
    rows = [tuple(map(str, row)) for row in random_rows(db, seed, values=(1, 2, 30))]
    run, steps = traced(db, "sq")
    expected = [step for label in source.classes_of(rows) for step in source.sq(rows, label)]
    added = [pairs_in(step.outcome) for step in steps if step.outcome.startswith("add")]
    assert added == [{step} for step in expected if isinstance(step[0], int)]
    assert [body for body, _ in rules_of(run)] == [step[0] for step in expected if step[1] is True]


@pytest.mark.parametrize(("seed", "beam"), [*zip(SEEDS, (1, 2, 5), strict=True)])
def test_aq(db, seed, beam):
    rows = random_rows(db, seed, is_consistent=True)
    run, steps = traced(db, "aq", beam=beam, seed=seed)
    steps, uncovered, rules = iter(steps), list(rows), iter(run.model.rules)

    def row_in(step):
        cells = tuple(value for _, value in sorted(pairs_in(step.title)))
        return next(row for row in rows if row[:-1] == cells)

    for label in source.classes_of(rows):
        negatives = [row for row in rows if row[-1] != label]
        while positives := [row for row in uncovered if row[-1] == label]:
            the_seed = row_in(next(steps))
            assert the_seed in positives
            for negative, star in source.aq_star(the_seed, positives, negatives, beam):
                assert row_in(next(steps)) == negative
                kept = [row[1:3] for row in next(steps).rows if row[-1] == "kept"]
                assert kept == [(len(p), len(n)) for p, n, _ in star]
            covered, *_ = max(star, key=lambda c: (len(c[0]), -len({at for at, _ in c[2]})))
            conditions = next(rules).body.conditions
            holds = [
                r for r in positives if all(c.holds(r[c.attribute.position]) for c in conditions)
            ]
            assert holds == covered
            assert next(steps).title.startswith("Rule")
            uncovered = [row for row in uncovered if row not in covered]
    assert next(rules).is_default


@pytest.mark.parametrize("algorithm", ["cn2", "cn2-unordered"])
@pytest.mark.parametrize(
    ("seed", "beam", "level"), [(0, 1, 1), (1, 2, 0.05), (2, 3, 1), (3, 5, 0.2)]
)
def test_cn2(db, algorithm, seed, beam, level):
    rows = random_rows(db, seed, count=24)
    run, steps = traced(db, algorithm, beam=beam, significance=level, negation=False)
    if algorithm == "cn2":
        searches = list(source.cn2(rows, beam, level))
    else:
        labels = source.classes_of(rows)
        searches = [each for c in labels for each in source.cn2_unordered(rows, c, beam, level)]
    assert rules_of(run) == [rule for _, rule in searches if rule]
    assert run.rules[-1].label == source.classes_of(rows)[0]

    steps = iter(steps)
    for stars, _ in searches:
        # The trace ends as soon as nothing in the star could lead to a better complex.
        for star in stars:
            if not (step := next(steps)).rows:
                break
            assert [pairs_in(row[0]) for row in step.rows if "in the star" in row[-1]] == star
    assert next(steps, None) is None


@pytest.mark.parametrize("seed", SEEDS)
def test_abcn2(db, seed):
    rows, draw = random_rows(db, seed, values="uv", classes="pq", count=30), Random(seed)
    argued, arguments = [], []
    for at in sorted(draw.sample(range(10), 4)):
        first, second, third = (frozenset([p]) for p in draw.sample([*enumerate(rows[at][:-1])], 3))
        argued.append((rows[at], [first, second], [third]))
        for word, [(column, _)] in (("because", first), ("because", second), ("despite", third)):
            arguments.append(f"{at}: {rows[at][-1]} {word} {NAMES[column]}")
    run, steps = traced(db, "abcn2", arguments=arguments, beam=2, ignore="id")
    assert rules_of(run) == list(source.abcn2(rows, argued, 2))
    assert all(rule.argument for rule in run.model.rules[:-1])
    assert steps[-1].title.startswith("Steps 10 and 11")


@pytest.mark.parametrize(("seed", "beam"), [*zip(SEEDS, (1, 2, 5), strict=True)])
def test_hct(db, seed, beam):
    rows = random_rows(db, seed, values="uv", classes="pq", count=30)
    run, steps = traced(db, "hct", only_class="q", beam=beam)

    def concepts(step, kind):
        own = (text for name, text, _ in step.rows if name.startswith(kind))
        return [(int(text.split()[2]), pairs_in(text)) for text in own]

    expected = list(source.hct(rows, "q", beam))
    sets = [step for step in steps if "OPEN-SET" in step.title]
    assert [(concepts(step, "open"), concepts(step, "closed")) for step in sets] == expected
    assert (run.model.rules[0].body.needed, rules_of(run)[0][0]) == expected[-1][1][0]


def test_hct_takes_the_commoner_of_two_numbers(db):
    rows = [
        (*bits, int(at == 7), sum(bits) >= 2) for at, bits in enumerate(product((0, 1), repeat=3))
    ]
    create(db, "a INT, b INT, c INT, d INT, y BOOL", rows * 2)
    run, steps = traced(db, "hct", only_class=True)
    assert steps[0].title.endswith("a > 0, b > 0, c > 0, d <= 0")
    assert texts(run)[0] == "IF at least 2 of a > 0, b > 0, c > 0 THEN true"


@pytest.mark.parametrize("algorithm", ["trg", "trs"])
@pytest.mark.parametrize("seed", SEEDS)
def test_trg_and_trs(db, algorithm, seed):
    rows = random_rows(db, seed, count=30)
    run, _ = traced(db, algorithm)
    for rule, label in zip(run.model.rules, source.classes_of(rows), strict=True):
        conditions = source.prototype(rows, label)
        walk = sorted(range(1, len(conditions) + 1), reverse=algorithm == "trg")
        scores = [source.table_score(rows, label, needed, conditions) for needed in walk]
        assert rule.body.needed == walk[scores.index(max(scores))]
        assert [(c.attribute.position, c.value) for c in rule.body.conditions] == conditions


@pytest.mark.parametrize("seed", SEEDS)
def test_iwp(db, seed):
    rows = random_rows(db, seed, values=(-3, 0, 1, 2, 7), classes="pq", count=12)
    run, (start, *steps) = traced(db, "iwp", only_class="q", max_iterations=2, seed=seed)
    weights = [float(weight) for _, weight in start.rows]
    assert all(-1 < weight < 1 for weight in weights)
    moves = [step for step in steps if "U values" in step.title]
    for step, (u, weight, score) in zip(moves, source.iwp(rows, "q", weights, 2), strict=True):
        assert [float(row[0]) for row in step.rows[1:]] == pytest.approx(u, rel=1e-4, abs=1e-6)
        [best] = [row for row in step.rows if row[-1] == "best"]
        assert [float(best[2]), float(best[3])] == pytest.approx([weight, score], rel=1e-3)
    assert run.evaluations[0].accuracy == score


def test_iwp_separates_by_perturbation_alone_and_each_seed_finds_its_own_unit(db):
    rows = [(a, b, a + 2 * b > 10) for a in range(8) for b in range(8) if not 9 < a + 2 * b < 12]
    create(db, "a INT, b INT, y BOOL", rows)
    purposes = []
    db.session.events.on_sql = lambda purpose, _: purposes.append(purpose)
    runs = [db.induce("t", algorithm="iwp", textbook=True, seed=seed) for seed in range(4)]
    assert {run.evaluations[0].accuracy for run in runs} == {1}
    assert len({texts(run)[0] for run in runs}) == 4
    assert "measure a unit's loss" not in purposes


def test_the_flu_trace_has_the_sets_of_the_source(db):
    _, steps = traced(db, "sq", DATA / "flu.csv", only_class="tak")
    assert steps[0].title.endswith("C = {1, 2, 4, 5}, NC = {3, 6, 7}")
    sets = [step.outcome.rpartition(", so ")[2] for step in steps if step.outcome]
    nc = "||φ||NC = "
    assert sets == [f"{nc}{{}}", "C = {5}", f"{nc}{{6}}", f"{nc}{{}}", "C = {}"]


def test_objects_without_an_identifier_go_by_their_place_and_many_by_their_number(db):
    create(db, "a VARCHAR, y VARCHAR", [("u", "p"), ("v", "n"), ("u", "p")])
    assert traced(db, "sq")[1][0].title.endswith("C = {1, 3}, NC = {2}")
    create(db, "a VARCHAR, y VARCHAR", [("u", "p"), ("v", "n"), ("u", "p")] * 50)
    assert traced(db, "sq")[1][0].title.endswith("C = {100 objects}, NC = {50 objects}")


def test_on_the_lenses_cn2_ends_in_none_and_marks_what_is_not_significant(db):
    run, steps = traced(db, "cn2", DATA / "lenses.csv")
    assert texts(run)[0] == "IF tear_rate = reduced THEN none"
    assert texts(run)[-1] == "ELSE none"
    assert steps[0].title == "Rule 1, 24 rows left, depth 1"
    assert any(row[-1].endswith("not significant") for row in steps[0].rows)


def test_aq_prints_a_cover_for_each_class_that_reads_back(db):
    run, steps = traced(db, "aq", DATA / "lenses.csv", beam=1)
    causes = {row[-1].partition(" by ")[0] for step in steps for row in step.rows}
    assert causes >= {"kept", "dropped: not among the best 1"}
    for text in (run.to_text(), "\n".join(summary_lines(run.summary_of()))):
        assert text.count("THEN ") == 3 < run.model.rule_count
        again = db.import_rules(text, "lenses")
        assert texts(again) == texts(run)
        assert predictions(again, "lenses") == predictions(run, "lenses")


def test_aq_compares_attributes_through_a_query(db):
    rows = [(a, b, "tall" if a <= b else "flat") for a in range(5) for b in range(5)]
    create(db, "length INT, width INT, y VARCHAR", rows)
    query = 'SELECT length, width, length <= width AS "length <= width", y FROM t'
    run = db.induce(query, algorithm="aq", textbook=True)
    assert 'IF "length <= width" = true THEN tall' in texts(run)


def test_the_assignment_on_iris(db):
    db.load(DATA / "iris.tab")
    tests = [db.induce("iris", textbook=True, holdout=50, seed=s).evaluations[1] for s in range(3)]
    assert mean(test.correct / 50 for test in tests) == pytest.approx(0.73, abs=0.1)
    assert mean(test.unclassified / 50 for test in tests) == pytest.approx(0.22, abs=0.1)


@pytest.mark.parametrize("algorithm", ["sq", "aq", "cn2", "iwp"])
def test_a_run_says_that_it_is_the_textbooks_and_repeats(db, algorithm):
    random_rows(db, 0, values=(1, 2, 3, None), count=12)
    options = {"max_iterations": 1} if algorithm == "iwp" else {}
    run = db.induce("t", algorithm=algorithm, target="y", textbook=True, **options)
    assert run.record.parameters["textbook"] is True
    assert db.reproduce(run.name).same_rules


def test_it_is_refused_without_a_source(db):
    with pytest.raises(sqlsq.SqlsqError, match=r"cannot honour --textbook\. It is for: sq, aq"):
        db.induce(DATA / "lenses.csv", algorithm="sphere", textbook=True)
