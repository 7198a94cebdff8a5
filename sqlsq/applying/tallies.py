"""Passes over a source that add up its rows, by part, class and rule."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from operator import itemgetter
from typing import Any

from sqlglot import exp

from sqlsq.applying.flat_votes import FlatVotes
from sqlsq.core.errors import SqlsqError
from sqlsq.db.session import Row
from sqlsq.db.trees import case, column, grouped, named, number, select, total
from sqlsq.model.attributes import Value
from sqlsq.model.rules import ZERO, Model, Rule
from sqlsq.rows.draws import remainder
from sqlsq.rows.population import Population

# Three sums a rule stay below PostgreSQL's limit on a result's columns.
_RULES_A_STATEMENT = 500
MOST_RULES_IN_A_PATTERN = 62


@dataclass(frozen=True)
class Size:
    rows: int = 0
    observations: Decimal = ZERO
    weight: Decimal = ZERO

    def __add__(self, other: "Size") -> "Size":
        return Size(
            self.rows + other.rows,
            self.observations + other.observations,
            self.weight + other.weight,
        )


# Sizes by a key and the actual class.
Tally = defaultdict[tuple[Any, Value], Size]


class Counting:
    """Each pass gives two tallies: of the training rows, and of the held-out ones.

    With `expected` rows and their checksum, a source that has changed meanwhile is refused.
    """

    def __init__(self, population: Population, expected: tuple[int, int] | None = None) -> None:
        self.population, self._expected = population, expected
        self.predicates = population.engine.predicates

    def by_decider(self, model: Model) -> list[Tally]:
        """By the index of the rule that decides a row, or None."""
        decider = FlatVotes(model, self.predicates).deciding_rule(lambda at: number(at - 1))
        return self.by_key(
            {"rule": exp.cast(decider, "INT", copy=False)}, [column("rule")], itemgetter(0)
        )

    def by_pattern(self, rules: Sequence[Rule]) -> list[Tally]:
        """By the rules that hold, as the bits of a number."""
        bits = (
            case(
                [(self.predicates.body(rule.body), exp.cast(number(1 << at), "BIGINT"))], number(0)
            )
            for at, rule in enumerate(rules)
        )
        pattern = exp.cast(total(list(bits)), "BIGINT", copy=False)
        return self.by_key({"pattern": pattern}, [column("pattern")], itemgetter(0))

    def by_fired(self, model: Model) -> list[Tally]:
        """By the numbers of the rules that vote."""
        fired = FlatVotes(model, self.predicates).fired_rules()
        return self.by_key({"fired": fired}, [column("fired")], lambda key: tuple(key[0]))

    def by_rule(self, rules: Sequence[Rule]) -> list[Tally]:
        """By the index of each rule that holds."""
        tallies: list[Tally] = [defaultdict(Size), defaultdict(Size)]
        width = len(self.sizes())
        for start in range(0, len(rules), _RULES_A_STATEMENT):
            batch = range(start, min(start + _RULES_A_STATEMENT, len(rules)))
            cells = {
                f"r{at}": case([(self.predicates.body(rules[at].body), number(1))]) for at in batch
            }
            sums = [each for name in cells for each in self.sizes(column(name))]
            for held, actual, *found in self.groups(cells, [], sums):
                for place, at in enumerate(batch):
                    tallies[held][at, actual] = size_of(found[place * width : (place + 1) * width])
        return tallies

    def by_key(
        self,
        cells: Mapping[str, exp.Expr],
        keys: list[exp.Expr],
        as_key: Callable[[Row], Any] = tuple,
    ) -> list[Tally]:
        """`keys` are over the named `cells`."""
        tallies: list[Tally] = [defaultdict(Size), defaultdict(Size)]
        for held, actual, *found in self.groups(cells, keys, self.sizes()):
            tallies[held][as_key(tuple(found[: len(keys)])), actual] += size_of(found[len(keys) :])
        return tallies

    def groups(
        self, cells: Mapping[str, exp.Expr], keys: list[exp.Expr], sums: list[exp.Expr]
    ) -> list[Row]:
        """By part, class and `keys`. The sums may also use the cells `times` and `weight`."""
        population, target = self.population, self.population.columns.target
        actual = exp.cast(number(0), "INT") if target.ordered else self.predicates.cell(target)
        common = {"held": population.held(), "actual": actual}
        common |= {"times": population.observations(), "weight": population.weight()}
        checks: list[exp.Expr] = [exp.Count(this=exp.Star())]
        if self._expected and population.has_holdout:
            common["hash"] = remainder(population.row_hash())
            checks.append(exp.Sum(this=column("hash")))
        every = {**common, **cells}
        rows = population.select(map(named, every.values(), every))
        query = select([column("held"), column("actual"), *keys, *sums, *checks], rows)
        found = population.engine.rows(grouped(query, 2 + len(keys)), "count the rules")
        self._check([group[-len(checks) :] for group in found])
        return [group[: -len(checks)] for group in found]

    def _check(self, groups: list[Row]) -> None:
        """The first pass tells, and the later ones need not pay for a checksum."""
        expected, self._expected = self._expected, None
        found = tuple(sum(map(int, each)) for each in zip(*groups, strict=True))
        if expected and (not found or found != expected[: len(found)]):
            raise SqlsqError(
                f"{self.population.table.name} changed while it was read, so its figures would be"
                " wrong. Learn from a copy of it in a table."
            )

    def sizes(self, mark: exp.Expr | None = None, *further: str) -> list[exp.Expr]:
        """The sums of a `Size` and of `further` cells, in all rows or in those whose mark is 1."""
        sums: list[exp.Expr] = [exp.Count(this=mark or exp.Star())]
        for name in ("times", "weight", *further) if self.population.is_weighted else further:
            is_marked = mark and exp.EQ(this=mark.copy(), expression=number(1))
            sums.append(
                exp.Sum(this=case([(is_marked, column(name))]) if is_marked else column(name))
            )
        return sums


def size_of(sums: Sequence[Any]) -> Size:
    rows, *weighted = sums
    observations, weight = weighted or (rows, rows)
    return Size(rows, Decimal(observations or 0), Decimal(weight or 0))


def regrouped(tally: Tally, new_key: Callable[[Any], Any]) -> Tally:
    result: Tally = defaultdict(Size)
    for (key, actual), size in tally.items():
        result[new_key(key), actual] += size
    return result
