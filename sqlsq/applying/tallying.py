"""The one tally of a source's rows under a model, for fitting, evaluating and monitoring."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import islice
from typing import Any, NamedTuple

from sqlglot import exp

from sqlsq.core.errors import SqlsqError
from sqlsq.db.session import Row
from sqlsq.db.trees import case, column, grouped, named, number, select, shared, total
from sqlsq.dialects.predicates import Predicates
from sqlsq.model.attributes import Value
from sqlsq.model.bands import bands_of
from sqlsq.model.rules import AllOf, Body, Model, Resolution, Rule
from sqlsq.rows.draws import remainder
from sqlsq.rows.evidence import independent_rows
from sqlsq.rows.population import Population
from sqlsq.targets.base import Mean, VerdictKey
from sqlsq.targets.tallies import EVERY_ROW, FIXED_POINT, Size, Tally, regrouped, tally_of
from sqlsq.voting.flat import FlatVotes

# PostgreSQL's limit on a result's columns is 1,664.
_SUMS_A_STATEMENT = 1500
MOST_RULES_IN_A_PATTERN = 62
_MOST_GROUPS = 2_000_000
_MANY_RULES, _FEW_ROWS = 100, 25_000
_ROWS_TO_PLAN_FOR = 1_000_000
_COUNTED_VOTES = (Resolution.MOST_RULES, Resolution.SUMMED_COUNTS, Resolution.COVERED_ROWS)
TRAIN, HOLDOUT = 0, 1

# A tally for each part of the rows.
Tallies = defaultdict[Any, Tally]


class Mark(NamedTuple):
    """The rows that meet a test, or else all, and each one's parts in further sums over them."""

    test: exp.Expr | None = None
    sums: Sequence[exp.Expr] = ()


class Tallying:
    """Rows are told apart by `parts`, which by default are TRAIN and HOLDOUT.

    With `expected` rows and their checksum, a source that has changed meanwhile is refused.
    """

    def __init__(
        self,
        population: Population,
        expected: tuple[int, int] | None = None,
        parts: exp.Expr | None = None,
        predicates: Predicates | None = None,
    ) -> None:
        self.population, self._parts = population, parts or population.held()
        self._expected = None if population.is_divided else expected
        self.predicates = predicates or population.engine.predicates
        self._patterns: tuple[list[Body], Tallies] | None = None
        self._by_rule: dict[tuple[Body, ...], Tallies] = {}
        self._by_fired: dict[object, Tallies] = {}

    def by_rule(self, model: Model) -> Tallies:
        """By the index of each rule that holds, or in a list that decides, and under EVERY_ROW.

        A scorecard's bands are there too, by their bodies.
        """
        bodies = tuple(rule.body for rule in model.rules)
        if bodies not in self._by_rule:
            if model.resolution is Resolution.FIRST_MATCH:
                found = each_regrouped(self.by_decider(model), lambda at: (at, EVERY_ROW))
            elif self.has_few_patterns(model):
                always = [EVERY_ROW, *(at for at, body in enumerate(bodies) if not len(body))]
                found = each_regrouped(
                    self.by_fired(model), lambda fired: {*always, *(at - 1 for at in fired)}
                )
            else:
                bands = {band.body: band.body for band in bands_of(model)}
                found = self.by_test({**dict(enumerate(bodies)), EVERY_ROW: AllOf(), **bands})
            self._by_rule[bodies] = found
        return self._by_rule[bodies]

    def has_few_patterns(self, model: Model) -> bool:
        """Then spelling many rules costs more than reading the rows, and once is enough."""
        if model.resolution not in _COUNTED_VOTES or len(model.rules) < _MANY_RULES:
            return False
        return self._has_at_most(_FEW_ROWS) and not model.has_bands

    def _has_at_most(self, rows: int) -> bool:
        stored = self.population.engine.stored_rows(self.population.table)
        return stored is not None and stored <= rows

    def by_test(self, bodies: Mapping[Any, Body]) -> Tallies:
        """By the name of each body that holds."""
        tests = {n: self.predicates.body(body) if len(body) else None for n, body in bodies.items()}
        return self.by_sql(tests)

    def by_sql(
        self, tests: Mapping[Any, exp.Expr | None], cells: Mapping[str, exp.Expr] = {}
    ) -> Tallies:
        """By the name of each test that holds. They may use the named `cells`."""
        sums = self.weighed(self.population.target.sums(self.predicates))
        marks = {name: Mark(test, sums) for name, test in tests.items()}
        return self._tallies(marks, lambda name, _: name, cells=cells)

    def by_decider(self, model: Model) -> Tallies:
        """By the index of the rule that decides a row, or None."""
        if self._patterns:
            bodies, by_pattern = self._patterns
            bits = [1 << bodies.index(rule.body) for rule in model.rules]
            return each_regrouped(
                by_pattern, lambda holds: [next(at for at, bit in enumerate(bits) if holds & bit)]
            )
        decider = FlatVotes(model, self.predicates).deciding_rule(lambda at: number(at - 1))
        return self.by_value(exp.cast(decider, "INT", copy=False))

    def by_pattern(self, rules: Sequence[Rule]) -> Tallies:
        """By the rules of a list that hold, as bits. Any list of them then needs no more."""
        bits = [
            case([(self.predicates.body(r.body), exp.cast(number(1 << at), "BIGINT"))], number(0))
            for at, r in enumerate(rules)
        ]
        by_pattern = self.by_value(exp.cast(total(bits), "BIGINT", copy=False))
        self._patterns = [rule.body for rule in rules], by_pattern
        return by_pattern

    def by_fired(self, model: Model) -> Tallies:
        """By the numbers of the rules that vote."""
        key = tuple((at, rule.body) for at, rule in model.voting_rules), model.waiting_default
        if key not in self._by_fired:
            fired = FlatVotes(model, self.predicates).fired_rules()
            self._by_fired[key] = self.by_value(fired, tuple)
        return self._by_fired[key]

    def by_value(self, value: exp.Expr, as_key: Callable[[Any], Any] = lambda key: key) -> Tallies:
        marks = {None: Mark(None, self.weighed(self.population.target.sums(self.predicates)))}
        return self._tallies(marks, lambda _, key: as_key(key[0]), [value])

    def by_verdict(self, key: VerdictKey) -> Tallies:
        marks = {None: Mark(None, self.weighed(key.sums))}
        return self._tallies(marks, lambda _, key: key, key.keys, key.cells)

    def evidence(
        self, means: Callable[[], Mapping[str, Mean]] = dict
    ) -> dict[Any, dict[str, float]]:
        """For each part, what its rows are worth. Nothing if each observation is worth one."""
        is_plain = not (self.population.together or self.population.columns.survey_weight)
        return {} if is_plain else independent_rows(self.population, self._parts, means())

    def weighed(self, values: Iterable[exp.Expr], by_count: bool = False) -> list[exp.Expr]:
        """Times the row's weight, or else its observations, for a `Mark`."""
        weight = column("sqlsq times factor" if by_count else "sqlsq weight factor")
        if self.population.is_weighted:
            values = (exp.Mul(this=weight.copy(), expression=exp.paren(each)) for each in values)
        return [exp.cast(each, FIXED_POINT) for each in values]

    def _names_of(self, part: Any) -> Sequence[Any]:
        """Those under which a part's rows are tallied."""
        return [part]

    def _tallies(
        self,
        marks: Mapping[Any, Mark],
        as_key: Callable[[Any, Row], Any],
        keys: Sequence[exp.Expr] = (),
        cells: Mapping[str, exp.Expr] = {},
    ) -> Tallies:
        by_part = defaultdict(list)
        for part, stratum, key, mark, size in self.scan(marks, keys, cells):
            for own in self._names_of(part):
                by_part[own].append((as_key(mark, key), stratum, size))
        return defaultdict(lambda: tally_of([]), {p: tally_of(own) for p, own in by_part.items()})

    def scan(
        self,
        marks: Mapping[Any, Mark],
        keys: Sequence[exp.Expr] = (),
        cells: Mapping[str, exp.Expr] = {},
    ) -> Iterator[tuple[Any, Value, Row, Any, Size]]:
        """For each part, stratum, value of the keys and mark with any rows: their size.

        Keys, tests and sums are over the source's columns and the named `cells`.
        """
        widest = 3 + max(len(mark.sums) for mark in marks.values())
        waiting = iter(marks.items())
        while batch := dict(islice(waiting, _SUMS_A_STATEMENT // widest)):
            for part, stratum, *rest in self._groups([*batch.values()], keys, cells):
                key, found = tuple(rest[: len(keys)]), iter(rest[len(keys) :])
                for name, mark in batch.items():
                    rows = next(found)
                    weights = [*islice(found, 2)] if self.population.is_weighted else [rows, rows]
                    observations, weight, *sums = (
                        Decimal(each or 0) for each in (*weights, *islice(found, len(mark.sums)))
                    )
                    if rows:
                        yield (
                            part,
                            stratum,
                            key,
                            name,
                            Size(rows, observations, weight, tuple(sums)),
                        )

    def _groups(
        self,
        marks: Sequence[Mark],
        keys: Sequence[exp.Expr],
        cells: Mapping[str, exp.Expr],
    ) -> list[Row]:
        population = self.population
        first = {
            "sqlsq part": self._parts.copy(),
            "sqlsq stratum": population.target.stratum(self.predicates),
            **{name: cell.copy() for name, cell in cells.items()},
        }
        weights = [column("sqlsq times"), column("sqlsq weight")] * population.is_weighted
        for name, of in (("times", population.observations), ("weight", population.weight)):
            first |= (
                {f"sqlsq {name}": of(), f"sqlsq {name} factor": of("DOUBLE")} if weights else {}
            )
        checks = [Mark()]
        if self._expected and population.has_holdout:
            first["sqlsq hash"] = remainder(population.row_hash())
            checks = [Mark(None, [column("sqlsq hash")])]
        # Each key, test and summed value is worked out once for a row.
        second: dict[int, exp.Expr] = {}

        def once(value: exp.Expr) -> exp.Expr:
            return column(
                second.setdefault(id(value), named(value.copy(), f"c{len(second)}")).alias
            )

        def sums(mark: Mark, values: Sequence[exp.Expr]) -> Iterator[exp.Expr]:
            test = mark.test and once(mark.test)
            yield exp.Count(this=case([(test.copy(), number(1))]) if test else exp.Star())
            for value in map(once, values):
                yield exp.Sum(this=case([(test.copy(), value)]) if test else value)

        grouping = [column("sqlsq part"), column("sqlsq stratum"), *keys]
        wanted = [
            *map(once, grouping),
            *(each for mark in marks for each in sums(mark, [*weights, *mark.sums])),
            *(checked := [each for mark in checks for each in sums(mark, mark.sums)]),
        ]
        rows = population.select([exp.Star(), *map(named, first.values(), first)])
        query = grouped(select(wanted, shared(select(second.values(), rows))), len(grouping))
        query = query.limit(_MOST_GROUPS + 1, copy=False)
        with population.engine.session.briefly_planned(self._has_at_most(_ROWS_TO_PLAN_FOR)):
            found = population.engine.rows(query, "count the rules")
        if len(found) > _MOST_GROUPS:
            raise SqlsqError(
                f"The rows of {population.table.name} fall into over {_MOST_GROUPS:,} kinds, which"
                " is too many periods, segments or classes to count. Pick fewer with --where."
            )
        self._check([group[-len(checked) :] for group in found])
        return found

    def _check(self, groups: list[Row]) -> None:
        """The first pass tells, and the later ones need not pay for a checksum."""
        expected, self._expected = self._expected, None
        found = tuple(sum(map(int, each)) for each in zip(*groups, strict=True))
        if expected and (not found or found != expected[: len(found)]):
            raise SqlsqError(
                f"{self.population.table.name} changed while it was read, so its figures would be"
                " wrong. Learn from a copy of it in a table."
            )


def each_regrouped(tallies: Tallies, new_keys: Callable[[Any], Iterable[Any]]) -> Tallies:
    found = {part: regrouped(tally, new_keys) for part, tally in tallies.items()}
    return defaultdict(lambda: tally_of([]), found)
