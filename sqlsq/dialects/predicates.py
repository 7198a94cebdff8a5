"""The one place that turns conditions into SQL, as sqlglot trees."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from sqlglot import exp

from sqlsq.core.moments import MICROSECOND, OddMoment, moment_at
from sqlsq.db.trees import both, case, column, costly, either, number, total, verbatim
from sqlsq.dialects.base import Dialect
from sqlsq.dialects.cells import Cells
from sqlsq.dialects.duckdb import DuckDB
from sqlsq.dialects.formulas import Formula, parsed_formula
from sqlsq.model.attributes import FLOATS, Attribute, Family, Value, work_name
from sqlsq.model.conditions import Condition, Operator
from sqlsq.model.derivations import Aggregate, Computed, kind_of
from sqlsq.model.derived import LOOKUP
from sqlsq.model.rules import AllOf, AtLeast, Body, Term, WeightedSum
from sqlsq.model.thresholds import float_at_most, single_precision

_COMPARISONS: dict[Operator, type[exp.Expr]] = {
    Operator.EQUAL: exp.EQ,
    Operator.NOT_EQUAL: exp.NEQ,
    Operator.AT_MOST: exp.LTE,
    Operator.ABOVE: exp.GT,
}
_LONGEST_CONJUNCTION = 100
_LEAST_TO_SQUARE = 1e-150
DUCKDB = DuckDB()


def _named_column(attribute: Attribute) -> exp.Expr:
    return column(attribute.name)


@dataclass(frozen=True)
class Predicates:
    """Spells conditions for one dialect.

    A predicate may be NULL where a value is missing, so test it with WHERE or CASE, never NOT.
    With `clean`, the columns already hold NULL for NaN and text for symbols.

    >>> income = Attribute("income", "DOUBLE")
    >>> DUCKDB.sql(Predicates().condition(Condition(income, Operator.ABOVE, 2.5)))
    '"income" > 2.5 AND NOT ISNAN("income")'
    """

    dialect: Dialect = DUCKDB
    column_of: Callable[[Attribute], exp.Expr] = _named_column
    clean: bool = False

    def body(self, body: Body) -> exp.Expr:
        if isinstance(body, AllOf):
            # NaN fails an upper bound, so the attribute's other conditions need no guard.
            capped = {c.attribute for c in body.conditions if c.operator is Operator.AT_MOST}
            return _conjunction(
                [
                    self._test(c) if c.attribute in capped else self.condition(c)
                    for c in body.conditions
                ]
            )
        if isinstance(body, AtLeast):
            return exp.GTE(this=self.conditions_met(body), expression=number(body.needed))
        compare = exp.GTE if body.operator == ">=" else exp.LTE
        value = self.weighted_sum(body)
        if body.operator == ">=":
            value = self._nan_on_top(body, value)
        return compare(this=value, expression=self.dialect.double(body.threshold))

    def margin(self, body: Body) -> exp.Expr:
        """How far the body is from failing: 0 or more where it holds."""
        if isinstance(body, AllOf):
            body = AtLeast(len(body), body.conditions)
        if isinstance(body, AtLeast):
            return exp.Sub(this=self.conditions_met(body), expression=number(body.needed))
        value = exp.paren(self.weighted_sum(body), copy=False)
        limit = exp.paren(self.dialect.double(body.threshold), copy=False)
        left, right = (value, limit) if body.operator == ">=" else (limit, value)
        return self._nan_on_top(body, exp.Sub(this=left, expression=right))

    def _nan_on_top(self, body: WeightedSum, value: exp.Expr) -> exp.Expr:
        numbers = (term.subject for term in body.terms if isinstance(term.subject, Attribute))
        may_be_nan = any(attribute.family in FLOATS for attribute in numbers)
        return self.dialect.nan_on_top(value) if may_be_nan else value

    def conditions_met(self, body: AtLeast) -> exp.Expr:
        return total([case([(self.condition(c), number(1))], number(0)) for c in body.conditions])

    def weighted_sum(self, body: WeightedSum) -> exp.Expr:
        return total([self.term(term) for term in body.terms])

    def term(self, term: Term) -> exp.Expr:
        """In double precision and in a fixed order, so that every engine rounds alike."""
        subject, weight = term.subject, self.dialect.double(term.weight)
        if isinstance(subject, Condition):
            if term.centre is None:
                return case([(self.condition(subject), weight)], number(0))
            met, unmet = (self.dialect.double(term.at(x)) for x in (1, 0))
            return case([(self.condition(subject), met)], unmet)
        x: exp.Expr = exp.cast(self.value(subject), "DOUBLE", copy=False)
        if term.centre == 0 and self.dialect.fails_on_underflow:
            least = self.dialect.double(_LEAST_TO_SQUARE)
            x = case([(exp.LT(this=exp.Abs(this=x.copy()), expression=least), number(0))], x)
        if term.centre is not None:
            centre = exp.paren(self.dialect.double(term.centre), copy=False)
            x = exp.paren(exp.Sub(this=x, expression=centre), copy=False)
            weight = exp.Mul(this=weight, expression=x.copy())
        known = self.condition(Condition(subject, Operator.KNOWN))
        missing = number(0) if term.typical is None else self.dialect.double(term.at(None))
        return case([(known, exp.Mul(this=weight, expression=x))], missing)

    def condition(self, condition: Condition) -> exp.Expr:
        test, nan = self._test(condition), self.is_nan(condition.attribute)
        if nan is not None and condition.operator is Operator.MISSING:
            return either([test, nan])
        # Engines sort NaN above every number, so only these three would let it through.
        lets_through = condition.operator in (Operator.ABOVE, Operator.NOT_EQUAL, Operator.KNOWN)
        return both([test, exp.Not(this=nan)]) if nan is not None and lets_through else test

    def _test(self, condition: Condition) -> exp.Expr:
        """The condition without a thought for NaN."""
        attribute, operator = condition.attribute, condition.operator
        if operator in (Operator.MISSING, Operator.KNOWN):
            is_known = operator is Operator.KNOWN
            return exp.Is(this=self.value(attribute), expression=exp.Null(), negate=is_known)
        if condition.is_on_a_word:
            test = self._contains(attribute, condition.value)
            return test if operator is Operator.CONTAINS else exp.Not(this=test)
        values = [self._operand(condition, value) for value in condition.values]
        if operator is Operator.IN:
            return exp.In(this=self._comparable(attribute), expressions=values)
        test = _COMPARISONS[operator](this=self._comparable(attribute), expression=values[0])
        codes = (Condition(attribute, Operator.NOT_EQUAL, code) for code in condition.excluded)
        return both([test, *map(self._test, codes)])

    @property
    def cells(self) -> Cells:
        return Cells(self.dialect, self.value)

    def value(self, attribute: Attribute) -> exp.Expr:
        """Its column, or what it is computed as."""
        own = None if self.clean else attribute.derivation
        if isinstance(own, Aggregate):
            return self.column_of(replace(attribute, name=own.column_name))
        if not isinstance(own, Computed):
            return self.column_of(attribute)
        if own.kind == "word":
            return self._contains(own.inputs[0], own.text)
        if own.kind != "formula":
            return costly(verbatim(self.cells.part(own)))
        inputs = {each.name.lower(): each for each in own.inputs}
        formula = Formula(self.cells, lambda name: inputs[name.lower()], own.zone)
        return costly(verbatim(formula.typed(parsed_formula(own.text)).sql))

    def _contains(self, attribute: Attribute, word: str) -> exp.Expr:
        text = costly(verbatim(self.cells.lowered(attribute, word)))
        return self.dialect.contains(text, self.dialect.text(word))

    def cell(self, attribute: Attribute) -> exp.Expr:
        """The attribute's value as rules see it: NULL for NaN, and text for a symbol."""
        nan = self.is_nan(attribute)
        value = self._comparable(attribute)
        value = value if nan is None else case([(nan, exp.Null())], value)
        return value if self.clean else self.dialect.fetchable(attribute, value)

    def is_nan(self, attribute: Attribute) -> exp.Expr | None:
        """None where the column cannot hold NaN."""
        if self.clean or attribute.family not in self.dialect.nan_families or _is_ours(attribute):
            return None
        return self.dialect.is_nan(self.value(attribute))

    def _comparable(self, attribute: Attribute) -> exp.Expr:
        value = self.value(attribute)
        is_plain = self.clean or _is_ours(attribute)
        return value if is_plain else self.dialect.comparable(attribute, value)

    def _operand(self, condition: Condition, value: Value) -> exp.Expr:
        if _is_ours(condition.attribute):
            return self.dialect.literal(value)
        # Engines differ on whether a FLOAT 0.1 is at most 0.1. On this literal they agree.
        if condition.attribute.family is Family.FLOAT and isinstance(value, float):
            value = float_at_most(value) if condition.is_threshold else single_precision(value)
        is_too_fine = isinstance(value, OddMoment) and value.has_nanoseconds
        if is_too_fine and condition.is_threshold and not self.dialect.nanosecond_timestamp:
            value = moment_at(value.ticks // MICROSECOND * MICROSECOND, value.kind)
        return self.dialect.operand(value, condition, self.value(condition.attribute))

    def position_of(self, attribute: Attribute, values: Sequence[Value]) -> exp.Expr:
        """The position of the cell among `values`; -1 for any other value; NULL if missing."""
        branches = [
            (self.condition(Condition(attribute, Operator.EQUAL, value)), number(position))
            for position, value in enumerate(values)
        ]
        return case([*branches, (self.condition(Condition(attribute, Operator.KNOWN)), number(-1))])


def _is_ours(attribute: Attribute) -> bool:
    """Then its values need no guard: they are never NaN, and in no collation of the user's."""
    return kind_of(attribute) not in (None, LOOKUP)


def _conjunction(tests: list[exp.Expr]) -> exp.Expr:
    """A long one is nested, because engines limit the depth of an expression."""
    if len(tests) <= _LONGEST_CONJUNCTION:
        return both(tests)
    half = len(tests) // 2
    return both(exp.Paren(this=_conjunction(part)) for part in (tests[:half], tests[half:]))


# Spells conditions over a sample and the work table.
WORK = Predicates(column_of=lambda attribute: exp.column(work_name(attribute)), clean=True)
