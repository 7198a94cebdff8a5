"""The last pass over a source: exact counts for every rule, and the confusion matrix."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal

from sqlglot import exp

from sqlsq.applying.covered_rows import labels_of, with_combinations
from sqlsq.applying.flat_votes import FlatVotes
from sqlsq.db.session import Row
from sqlsq.db.trees import case, column, grouped, named, select
from sqlsq.model.attributes import Value, spell
from sqlsq.model.evaluation import Evaluation, Part, RuleScore
from sqlsq.model.rules import ONE, VOTE_PLACES, Model, Resolution, Rule
from sqlsq.rows.population import Population

# Two sums a rule stay below PostgreSQL's limit on a result's columns.
_RULES_A_STATEMENT = 750


@dataclass
class Tally:
    """One part of the rows. Keys hold the actual class as a value, and rules by their index."""

    rows: Counter[tuple[int, Value]] = field(default_factory=Counter)
    weights: dict[tuple[int, Value], Decimal] = field(default_factory=lambda: defaultdict(Decimal))
    confusion: Counter[tuple[Value, int | None]] = field(default_factory=Counter)


def counted(
    population: Population, model: Model, class_weights: Sequence[float], min_coverage: int | None
) -> tuple[Model, list[Evaluation]]:
    """The model with its counts and votes, and how it does on the training and held-out rows."""
    while True:
        tallies = _count_rules(population, model)
        model = _with_counts(model, tallies[0], class_weights)
        # Only now is a rule's coverage known for certain: the search may have seen a sample.
        kept = [
            r for r in model.rules if r.is_default or sum(r.counts.values()) >= (min_coverage or 0)
        ]
        if len(kept) == len(model.rules):
            break
        model = replace(model, rules=tuple(kept))
    if model.resolution is Resolution.COVERED_ROWS:
        model = with_combinations(population, model, class_weights)
    _count_verdicts(population, model, tallies)
    parts: list[Part] = ["train", "holdout"] if population.has_holdout else ["train"]
    source = population.table.name
    return model, [_evaluation(model, tallies[at], source, part) for at, part in enumerate(parts)]


def evaluated(population: Population, model: Model, parts: Mapping[int, Part]) -> list[Evaluation]:
    """How a finished model does. `parts` names the rows that are not held out (0) and are (1)."""
    tallies = _count_rules(population, model)
    _count_verdicts(population, model, tallies)
    source = population.table.name
    return [_evaluation(model, tallies[held], source, part) for held, part in parts.items()]


def _grouped_counts(
    population: Population, cells: list[exp.Expr], keys: list[exp.Expr], sums: list[exp.Expr]
) -> list[Row]:
    """Groups by holdout, actual class and `keys`, which like `sums` are over the named `cells`."""
    actual = population.engine.predicates.cell(population.columns.target)
    common = {"held": population.held(), "actual": actual, "weight": population.weight()}
    rows = population.select([*(named(value, name) for name, value in common.items()), *cells])
    query = select([column("held"), column("actual"), *keys, *sums], rows)
    return population.engine.rows(grouped(query, 2 + len(keys)), "count the rules")


def _count_rules(population: Population, model: Model) -> list[Tally]:
    tallies, predicates = [Tally(), Tally()], population.engine.predicates
    if model.resolution is Resolution.FIRST_MATCH:
        rule = named(FlatVotes(model, predicates).deciding_rule(), "rule")
        sums = [exp.Count(this=exp.Star()), exp.Sum(this=column("weight"))]
        for held, actual, at, rows, weight in _grouped_counts(
            population, [rule], [column("rule")], [*sums]
        ):
            tally = tallies[held]
            tally.confusion[actual, model.rules[at - 1].winning_label if at else None] += rows
            if at:
                tally.rows[at - 1, actual] = rows
                tally.weights[at - 1, actual] = Decimal(weight)
        return tallies

    is_weighted = population.columns.weight is not None
    for start in range(0, len(model.rules), _RULES_A_STATEMENT):
        batch = range(start, min(start + _RULES_A_STATEMENT, len(model.rules)))
        cells = [
            named(case([(predicates.body(model.rules[at].body), population.weight())]), f"r{at}")
            for at in batch
        ]
        kinds = (exp.Count, exp.Sum) if is_weighted else (exp.Count,)
        totals: list[exp.Expr] = [kind(this=column(f"r{at}")) for kind in kinds for at in batch]
        for held, actual, *counts in _grouped_counts(population, cells, [], totals):
            for at, rows, weight in zip(batch, counts, counts[-len(batch) :], strict=False):
                tallies[held].rows[at, actual] = rows
                tallies[held].weights[at, actual] = Decimal(weight or 0)
    return tallies


def _count_verdicts(population: Population, model: Model, tallies: list[Tally]) -> None:
    """A list needs no such pass, because counting its rules has shown their verdicts."""
    predicates = population.engine.predicates
    if model.resolution is Resolution.FIRST_MATCH:
        return
    if model.resolution is Resolution.COVERED_ROWS:
        fired = named(FlatVotes(model, predicates).fired_rules(), "fired")
        found = _grouped_counts(
            population, [fired], [column("fired")], [exp.Count(this=exp.Star())]
        )
        labels = labels_of(population.engine.session, model, (tuple(row[2]) for row in found))
        for held, actual, rules, rows in found:
            tallies[held].confusion[actual, labels[tuple(rules)]] += rows
        return
    verdict = named(exp.cast(FlatVotes(model, predicates).verdict(), "INT", copy=False), "label")
    groups = _grouped_counts(population, [verdict], [column("label")], [exp.Count(this=exp.Star())])
    for held, actual, predicted, rows in groups:
        tallies[held].confusion[actual, predicted] = rows


def _rule_scores(model: Model, tally: Tally) -> list[RuleScore]:
    covered: Counter[int] = Counter()
    for (at, _), rows in tally.rows.items():
        covered[at] += rows
    return [
        RuleScore(at + 1, covered[at], tally.rows[at, model.classes[rule.label]])
        for at, rule in enumerate(model.rules)
    ]


def _with_counts(model: Model, tally: Tally, class_weights: Sequence[float]) -> Model:
    labels = {value: label for label, value in enumerate(model.classes)}
    counts: list[dict[int, Decimal]] = [{} for _ in model.rules]
    for (at, actual), weight in tally.weights.items():
        if weight and actual in labels:
            counts[at][labels[actual]] = round(weight, VOTE_PLACES)

    def weights(rule: Rule, counts: Mapping[int, Decimal]) -> Mapping[int, Decimal]:
        if model.resolution is Resolution.SUMMED_WEIGHTS:
            return rule.weights
        if model.resolution is Resolution.SUMMED_COUNTS and counts and not rule.is_default:
            return {
                label: round(count * Decimal(class_weights[label]), VOTE_PLACES)
                for label, count in counts.items()
            }
        return {rule.label: ONE}

    rules = (
        replace(rule, counts=own, weights=weights(rule, own), covered=s.covered, correct=s.correct)
        for rule, own, s in zip(model.rules, counts, _rule_scores(model, tally), strict=True)
    )
    return replace(model, rules=tuple(rules))


def _evaluation(model: Model, tally: Tally, source: str, part: Part) -> Evaluation:
    # A class keeps its training name when the column has since become wider, as from 1 to 1.0.
    names = {value: spell(value) for value in model.classes}
    known = tuple(names.values())
    confusion = {
        (names.get(actual, spell(actual)), None if label is None else known[label]): rows
        for (actual, label), rows in tally.confusion.items()
    }
    in_order = dict(sorted(confusion.items(), key=lambda cell: (cell[0][0], cell[0][1] or "")))
    return Evaluation(source, part, in_order, tuple(_rule_scores(model, tally)), known)
