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


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_sq(db, seed):
    rows = [tuple(map(str, row)) for row in random_rows(db, seed, values=(1, 2, 30))]
    run, steps = traced(db, "sq")
    expected = [step for label in source.classes_of(rows) for step in source.sq(rows, label)]
    added = [pairs_in(step.outcome) for step in steps if step.outcome.startswith("add")]
    assert added == [{step} for step in expected if isinstance(step[0], int)]
    assert [body for body, _ in rules_of(run)] == [step[0] for step in expected if step[1] is True]


@pytest.mark.slow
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
            for negative, star in source.aq_star(the_seed, positives, negatives, rows, beam):
                assert row_in(next(steps)) == negative
                kept = [row for row in next(steps).rows if row[-1] == "kept"]
                assert [row[1:3] for row in kept] == [(len(p), len(n)) for p, n, _ in star]
                assert [set(re.findall(r"\b[a-d]\b", row[0])) for row in kept] == [
                    {NAMES[column] for column, _ in excluded} for *_, excluded in star
                ]
            covered, *_ = max(star, key=lambda complex_: len(complex_[0]))
            conditions = next(rules).body.conditions
            holds = [
                r for r in positives if all(c.holds(r[c.attribute.position]) for c in conditions)
            ]
            assert holds == covered
            assert next(steps).title.startswith("Rule")
            uncovered = [row for row in uncovered if row not in covered]
    assert next(rules).is_default


@pytest.mark.slow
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
            step = next(steps)
            assert [pairs_in(row[0]) for row in step.rows if "in the star" in row[-1]] == star
            if "The search ends" in step.outcome:
                break
        assert not next(steps).rows
    assert next(steps, None) is None


@pytest.mark.slow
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
    searches = list(source.abcn2(rows, argued, 2))
    assert rules_of(run) == [rule for _, rule in searches]
    unions = (step.rows[-1][-1].strip("{}") for step in steps if "5.7" in step.title)
    assert [[pairs_in(text) for text in union.split(", ") if text] for union in unions] == [
        star for stars, _ in searches for star in stars
    ]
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


def letters(db, names, rows):
    create(db, ", ".join(f"{name} VARCHAR" for name in names), [*map(tuple, rows.split())])


@pytest.mark.parametrize("rows", ["xkn xlp xmp xop zkp", "xkp xlp xmn"])
def test_sq_stops_where_the_best_premise_removes_no_negative(db, rows):
    letters(db, "aby", rows)
    run, steps = traced(db, "sq", only_class="p", approximation="upper")
    assert texts(run) == ["ALWAYS p"]
    assert steps[1].outcome == "the best premise, a = x, removes no negative, so b = false"
    assert texts(traced(db, "sq", only_class="p")[0]) == []


def test_sq_offers_no_premise_twice_and_says_when_a_rule_is_too_long(db):
    letters(db, "aby", "xkp xlp xmp xon zkn zln zmn")
    run, _ = traced(db, "sq", only_class="p")
    assert texts(run)[0] == "IF a = x AND b = k THEN p"
    _, steps = traced(db, "sq", only_class="p", max_conditions=1)
    assert "b = k, goes beyond --max-conditions" in steps[2].outcome


def test_to_sq_a_missing_value_is_one_more_value(db):
    create(db, "a VARCHAR, y VARCHAR", [("u", "p"), ("v", "p"), (None, "n"), (None, "n")])
    assert set(texts(traced(db, "sq")[0])) == {
        "IF a = u THEN p",
        "IF a = v THEN p",
        "IF a IS NULL THEN n",
    }


def test_cn2_settles_a_tie_by_column_and_value(db):
    letters(db, "uvy", "bbp cbn cap ban can")
    run, _ = traced(db, "cn2", significance=1, negation=False)
    assert texts(run)[0] == "IF u = b AND v = a THEN n"


def test_cn2_settles_a_tie_among_more_complexes_than_it_reads_at_once(db):
    rows = [(f"u{u}", f"v{v}", "pn"[(u + v) % 2]) for u in range(8) for v in range(8)]
    create(db, "u VARCHAR, v VARCHAR, y VARCHAR", [*rows, *rows])
    options = {"algorithm": "cn2", "textbook": True, "significance": 1, "negation": False}
    untraced = db.induce("t", beam=1, max_rules=3, **options)
    assert texts(untraced)[0] == "IF u = u0 AND v = v0 THEN p"
    db.session.events.on_step = [].append
    assert texts(db.induce("t", beam=1, max_rules=3, **options)) == texts(untraced)


def test_hct_lists_a_move_as_going_on_only_under_a_parent_that_it_improves(db):
    _, steps = traced(db, "hct", DATA / "flu.csv", only_class="tak")
    rounds = [step for step in steps if "generalise" in step.title]
    assert all(float(row[4]) > float(row[3]) for step in rounds for row in step.rows if row[5])
    assert [row[0] for row in rounds[3].rows if row[5]] == [3, 4]
    assert "No move improves table 1" in rounds[3].outcome


def test_the_abcn2_trace_names_the_sets_and_why_a_complex_leaves(db):
    argument = "Miss White: yes because PaysRegularly despite Rich"
    _, steps = traced(db, "abcn2", DATA / "credit.csv", arguments=argument)
    selectors, newstar, stars = (
        next(s for s in steps if n in s.title) for n in ("5.3", "5.4", "5.7")
    )
    assert selectors.title == (
        "Step 5.3: SELECTORS = {PaysRegularly = yes, Rich = no, HairColor = blond}"
        " and ARG_REASONS = {PaysRegularly = yes}"
    )
    assert [row[-1].partition(":")[0] for row in newstar.rows] == [
        "dropped in 5.5",
        "dropped in 5.6",
    ]
    assert [row[1] for row in stars.rows] == ["STAR", "ABNEWSTAR", "ABSTAR", "STAR"]


def test_abcn2_traces_its_thresholds_and_removes_covered_rows_of_any_class(db):
    rows = [("a", 10, "n"), ("b", 50, "p"), ("c", 60, "p"), ("d", 60, "n"), ("e", 70, "p")]
    create(db, "id VARCHAR, x INT, y VARCHAR", rows)
    _, steps = traced(db, "abcn2", arguments="c: p because x is high")
    assert [row[1:3] for row in steps[1].rows] == [(3, 1), (2, 1)]
    assert steps[1].outcome.startswith("x > 30")
    assert "ES = {a}" in steps[-1].title


@pytest.mark.parametrize("algorithm", ["trg", "iwp"])
def test_a_constant_column_is_an_attribute_too(db, algorithm):
    create(db, "a INT, k INT, c VARCHAR, y VARCHAR", [(0, 1, "u", "n"), (1, 1, "u", "p")] * 2)
    _, (first, *_) = traced(db, algorithm, only_class="p")
    expected = {"trg": ["a > 0", "k = 1", "c = u"], "iwp": ["threshold", "a", "k", "[c = u]"]}
    assert [row[0] for row in first.rows] == expected[algorithm]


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
    stars = (step for step in steps if step.title == "The star")
    causes = {row[-1].partition(" by ")[0] for step in stars for row in step.rows}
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


@pytest.mark.slow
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
