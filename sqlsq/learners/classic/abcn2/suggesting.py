"""What is worth arguing next: critical examples, and counter-examples to the arguments so far."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from statistics import fmean

from sqlglot import exp

from sqlsq.core.errors import SqlsqError
from sqlsq.db import trees
from sqlsq.db.scratch import Scratch
from sqlsq.learners.classic.abcn2.argued_rows import ArguedRows, unique_among
from sqlsq.learners.classic.abcn2.syntax import parse_claim
from sqlsq.learners.classic.single_rows import Cells, fetch_rows
from sqlsq.learners.effort import Shape
from sqlsq.learners.fitting import Fit, fit
from sqlsq.learners.registry import LEARNERS
from sqlsq.model.attributes import Attribute, Value
from sqlsq.model.conditions import Condition, Operator, one_of
from sqlsq.model.rules import Rule
from sqlsq.model.text import rule_text
from sqlsq.rows.folds import Fold, dealt_folds
from sqlsq.rows.over_folds import over_folds
from sqlsq.rows.population import Population
from sqlsq.rows.profile import profile_of
from sqlsq.rows.splitting import numbered, surveyed
from sqlsq.training.options import Settings
from sqlsq.training.preparing import with_copies_known
from sqlsq.voting.flat import FlatVotes

ALGORITHM = "abcn2"
REPEATS, _FOLDS = 3, 4
_MOST_ROWS_VALIDATED = 2000


@dataclass(frozen=True)
class CriticalExample:
    """Held out `tests` times, it got another class `wrong` times, most often `mistaken_for`."""

    key: Value
    actual: Value
    mistaken_for: Value
    wrong: int
    tests: int
    row: Cells


@dataclass(frozen=True)
class CounterExamples:
    """`rule` covers `count` rows of other classes; `rows` are the first. None: no rule holds it."""

    argument: str
    rule: str | None
    count: int
    rows: list[Cells]


@dataclass(frozen=True)
class Suggestions:
    key_column: str
    target: str
    critical: list[CriticalExample]
    counter_examples: list[CounterExamples]


def suggest(population: Population, settings: Settings, key: Attribute, top: int) -> Suggestions:
    """`settings` are complete, with the arguments in them."""
    if not unique_among(population, [key]):
        raise SqlsqError(f"{key.name} does not tell all rows apart. Give another --key.")
    events, notes = population.engine.session.events, list[str]()
    critical = _critical_examples(population, settings, key, top)
    counter_examples = []
    if settings.arguments:
        events.progress("Looking for counter-examples")
        with events.collecting(notes):
            fitted = fit(population, ALGORITHM, settings)
        counter_examples = list(_counter_examples(fitted, key, top))
        for note in fitted.details.get("unused_arguments", []):
            events.note(note)
    return Suggestions(key.name, population.columns.target.name, critical, counter_examples)


def _critical_examples(
    population: Population, settings: Settings, key: Attribute, top: int
) -> list[CriticalExample]:
    """Of rows that are wrong equally often, first those whose own class got the fewest votes."""
    mistakes: dict[Value, list[Value]] = defaultdict(list)
    shares: dict[Value, list[float]] = defaultdict(list)
    explained = _explained(population, settings, key)
    for value, actual, predicted, share in _held_out_verdicts(population, settings, key, explained):
        shares[value].append(share)
        if predicted != actual and value not in explained:
            mistakes[value].append(predicted)
    worst = sorted(mistakes, key=lambda v: (-len(mistakes[v]), fmean(shares[v]), v))[:top]
    rows, target = ArguedRows.of(population, key, worst).rows, population.columns.target.name
    return [
        CriticalExample(
            value,
            rows[value][0][target],
            max(sorted(mistakes[value]), key=mistakes[value].count),
            len(mistakes[value]),
            len(shares[value]),
            rows[value][0],
        )
        for value in worst
    ]


def _explained(population: Population, settings: Settings, key: Attribute) -> set[Value]:
    """The keys of the rows that have a positive argument."""
    named = defaultdict(list)
    for argument in settings.arguments or []:
        claim = parse_claim(argument["text"])
        if any(clause.is_positive for clause in claim.clauses):
            named[argument["key_column"]].append(claim.key)
    return {
        row[key.name]
        for name, keys in named.items()
        if population.table.find_column(name)
        for rows in ArguedRows.by_text(population, name, keys).rows.values()
        for row in rows
    }


def _held_out_verdicts(
    population: Population, settings: Settings, key: Attribute, explained: set[Value]
) -> Iterator[tuple[Value, Value, Value, float]]:
    """For each test of a row: its key, its class, the verdict, and its class's share of votes."""
    session, seed = population.engine.session, population.options.seed

    def tested(fold: Fold) -> list[tuple[Value, Value, Value, float]]:
        with fold.population.engine.session.events.collecting([]):
            return list(_verdicts(fit(fold.population, ALGORITHM, settings), key))

    with Scratch(session) as scratch:
        population = _few_enough(population, key, explained, scratch.name("validated"))
        population, profile, _ = surveyed(with_copies_known(population))
        if profile.rows < _FOLDS:
            return
        if not settings.force:
            _check_shape(
                Shape(profile.rows, len(population.columns.candidates), len(profile.classes))
            )
        for repeat in range(REPEATS):
            options = replace(population.options, seed=seed ^ repeat)
            folds = dealt_folds(
                replace(population, options=options), profile, _FOLDS, scratch.name("folds")
            )
            with closing(over_folds([(tested, fold) for fold in folds])) as outcomes:
                for at in range(len(folds)):
                    done = (repeat * _FOLDS + at) / (REPEATS * _FOLDS)
                    session.events.progress("Cross-validating", done)
                    yield from next(outcomes)


def _check_shape(shape: Shape) -> None:
    limit, fits = LEARNERS[ALGORITHM].largest, REPEATS * _FOLDS
    if limit and shape.exceeds(limit / fits):
        raise SqlsqError(
            f"Suggesting learns {fits} times, which would take minutes on {shape}. Argue about a"
            " view with fewer of them, or add --force to wait."
        )


def _few_enough(
    population: Population, key: Attribute, explained: set[Value], name: str
) -> Population:
    """A large table gives way to a copy of its argued rows and a random draw of the others."""
    profile, engine, table = profile_of(population), population.engine, population.table
    if profile.rows <= _MOST_ROWS_VALIDATED:
        return population
    engine.session.events.note(
        f"The critical examples are from {_MOST_ROWS_VALIDATED:,} random rows of {profile.rows:,}."
        " Another --seed draws others."
    )
    source = numbered(population, profile)
    order = [source.draw("suggest"), trees.column(key.name)]
    if explained:
        is_argued = engine.predicates.condition(one_of(key, explained))
        order.insert(0, trees.case([(is_argued, trees.number(0))], trees.number(1)))
    columns = [trees.column(column.name) for column in table.columns]
    rows = source.select(columns, drawing=True, whole_rows=True).order_by(*order)
    query = trees.sql_of(rows.limit(max(_MOST_ROWS_VALIDATED, 2 * len(explained))))
    engine.session.execute(f"CREATE TEMP TABLE {name} AS {query}", "draw rows to validate")
    copy, options = replace(table, path=("temp", "main", name)), population.options
    return replace(population, table=copy, options=replace(options, where=None), original=table)


def _verdicts(fitted: Fit, key: Attribute) -> Iterator[tuple[Value, Value, Value, float]]:
    population, model = fitted.population, fitted.model
    predicates = population.engine.predicates
    scores = FlatVotes(model, predicates).class_sums()
    cells = [predicates.cell(key), predicates.cell(model.target), *scores]
    query = population.select(cells, [population.in_part("holdout")])
    for value, actual, *votes in population.engine.rows(query, "classify the held-out rows"):
        label = votes.index(max(votes)) if any(votes) else model.rules[-1].label
        own = votes[model.classes.index(actual)] if actual in model.classes else 0
        yield value, actual, model.classes[label], own / (sum(votes) or 1)


def _counter_examples(fitted: Fit, key: Attribute, top: int) -> Iterator[CounterExamples]:
    rules = {rule_text(fitted.model, rule): rule for rule in fitted.model.rules}
    for argument, text in fitted.details.get("argued_rules", {}).items():
        rule = rules.get(text)
        if rule is None:
            yield CounterExamples(argument, None, 0, [])
        else:
            wrong = rule.covered - rule.correct
            rows = _wrongly_covered(fitted, rule, key, top) if wrong else []
            yield CounterExamples(argument, text, wrong, rows)


def _wrongly_covered(fitted: Fit, rule: Rule, key: Attribute, top: int) -> list[Cells]:
    model, predicates = fitted.model, fitted.population.engine.predicates
    other_class = Condition(model.target, Operator.NOT_EQUAL, model.classes[rule.label])
    wanted: list[exp.Expr] = [predicates.body(rule.body), predicates.condition(other_class)]
    return fetch_rows(fitted.population, wanted, top, order=key)
