"""Standard SQL. Each dialect overrides what its engine spells otherwise, or lacks.

A literal must read back exactly, and be safe on a terminal.
"""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from datetime import date, datetime, time
from decimal import Decimal
from functools import cached_property
from typing import ClassVar

import sqlglot
from sqlglot import exp

from sqlsq.core.errors import SqlsqError
from sqlsq.core.moments import OddMoment
from sqlsq.db.trees import balanced, call, case, lookup, number, quoted, sql_of, verbatim
from sqlsq.dialects import Names
from sqlsq.dialects.layout import SqlLayout, between, from_template, laid_out
from sqlsq.model.attributes import FLOATS, Attribute, Family, Value, spell
from sqlsq.model.conditions import Condition
from sqlsq.model.text import UNPRINTABLE, number_text
from sqlsq.model.thresholds import float_at_most, single_precision

_UNPRINTABLE_PIECE = re.compile(f"({UNPRINTABLE.pattern})")
_PLAIN_NAME = re.compile("[A-Za-z_][A-Za-z0-9_]*")
_MAY_BE_STORED_AS_FLOAT = (Family.DOUBLE, Family.DECIMAL)
# Unquoted, none of these is a column's name in PostgreSQL or in Snowflake.
STANDARD_WORDS = frozenset(
    re.findall(
        r"\w+",
        """ALL AND ANY AS CASE CAST CHECK COLUMN CONSTRAINT CREATE CROSS CURRENT_DATE CURRENT_TIME
        CURRENT_TIMESTAMP CURRENT_USER DISTINCT ELSE FALSE FOR FROM FULL GRANT GROUP HAVING ILIKE IN
        INNER INTERSECT INTO IS JOIN LATERAL LEFT LIKE LOCALTIME LOCALTIMESTAMP NATURAL NOT NULL ON
        OR ORDER RIGHT SELECT SOME TABLE TABLESAMPLE THEN TO TRUE UNION UNIQUE USING WHEN WHERE
        WITH""",
    )
)
_LONGEST_CHAIN = 50
# Without an exponent a number is a DECIMAL, whose conversion is exact only up to this many digits.
_EXACT_DIGITS = 15


class Dialect:
    """With `exported_to`, the SQL is for that table, whose columns' types we have not seen."""

    name: str  # as sqlglot knows it
    usual_names: Names = "quoted"
    longest_name: int | None = None  # in bytes
    has_odd_dates = False  # infinity, years outside 1 to 9999, and the time 24:00
    nanosecond_timestamp: str | None = None
    nan_families: frozenset[Family] = FLOATS  # the columns that can hold NaN
    has_double_literals = True  # whether 1e0 is a double, and not an exact number
    fails_on_underflow = False  # where others round a tiny product to 0
    has_unicode_escapes = False
    has_values_lists = True  # as in WITH t (a, b) AS (VALUES (1, 2))
    character_function = "CHR"
    place_function: str | None = None  # finds a text in another, where there is no CONTAINS
    plain_timestamp = "TIMESTAMP"  # the type without a time zone
    infinity_word = "Infinity"
    array_brackets = ("[", "]")
    # Of `names_of_largest`: the whole, an entry in it, and what stands between two entries.
    ranking = (
        "COALESCE((SELECT STRING_AGG(sq_name, ',' ORDER BY sq_part DESC, sq_place) FROM (\n"
        "  SELECT * FROM (VALUES\n    {entries}\n  ) AS parts (sq_place, sq_name, sq_part)\n"
        "  WHERE sq_part > 0 ORDER BY sq_part DESC, sq_place LIMIT {most}\n) AS largest), '')",
        "({place}, {name},\n  {part})",
        ",",
    )

    # What derived attributes need. Times are wall clock times, but for those named instant.
    spellings: ClassVar[Mapping[str, str]] = {
        "timestamp": "CAST({0} AS TIMESTAMP)",
        "local": "({0} AT TIME ZONE {zone})",
        "now": "LOCALTIMESTAMP",
        "instant_now": "CURRENT_TIMESTAMP",
        "hour": "EXTRACT(HOUR FROM {0})",
        "day": "EXTRACT(DAY FROM {0})",
        "month_number": "EXTRACT(MONTH FROM {0})",
        "length": "LENGTH({0})",
        "lower": "LOWER({0})",
        "least": "LEAST({0}, {1})",
        "greatest": "GREATEST({0}, {1})",
        "rounded": "ROUND({0}, 6)",
    }

    def __init__(
        self, names: Names | None = None, exported_to: Sequence[str] | None = None
    ) -> None:
        self.names = names or self.usual_names
        self.exported_to = exported_to

    def sql(self, tree: exp.Expr) -> str:
        return sql_of(tree, self.name)

    def spelled(self, name: str, *operands: str) -> str:
        return self.spellings[name].format(*operands)

    def as_double(self, value: str) -> str:
        return self.sql(exp.cast(verbatim(value), "DOUBLE", copy=False))

    def in_zone(self, instant: str, zone: str, column: str | None) -> str:
        """The wall clock time there. `column` is the instant's, if it has one."""
        return self.spellings["local"].format(instant, zone=self.sql(self.text(zone)))

    def refuse_zone(self, zone: str) -> None:
        """For an engine that may know no zone but UTC."""
        if zone != "UTC":
            raise SqlsqError(
                f"The rules read times in the zone {zone}, which the dialect {self.name} cannot."
                " Learn from local times, or with TZ=UTC in the environment."
            )

    def lines(self, tree: exp.Expr) -> list[str]:
        """Laid out for a reader."""
        return SqlLayout(self.name, self.array_brackets).lines(tree)

    def identifier(self, name: str) -> str:
        is_plain = _PLAIN_NAME.fullmatch(name) and name.upper() not in self.reserved_words
        return name if self.names == "plain" and is_plain else self.quoted(name)

    def quoted(self, name: str) -> str:
        return self.sql(quoted(name))

    @cached_property
    def reserved_words(self) -> Collection[str]:
        """Too many do no harm, in an engine where quotes do not make letter case matter."""
        known = sqlglot.Dialect.get_or_raise(self.name)
        words = [*known.tokenizer_class.KEYWORDS, *known.generator_class.RESERVED_KEYWORDS]
        return {*" ".join(words).upper().split(), *STANDARD_WORDS}

    # Literals

    def literal(self, value: Value) -> exp.Expr:
        if isinstance(value, bool):
            return self.boolean(value)
        if isinstance(value, float):
            return self.infinity(value) if math.isinf(value) else self.fraction(value)
        if isinstance(value, int | Decimal):
            return number(value)
        if isinstance(value, OddMoment):
            return self.odd_moment(value)
        return self.text(value) if isinstance(value, str) else self.moment(value)

    def double(self, value: float) -> exp.Expr:
        """A literal that is a double, so that arithmetic on it is too."""
        if math.isinf(value):
            return self.infinity(value)
        if not self.has_double_literals:
            return exp.cast(number(number_text(value)), "DOUBLE", copy=False)
        return self.fraction(value, with_exponent=True)

    def boolean(self, value: bool) -> exp.Expr:
        return exp.Boolean(this=value)

    def fraction(self, value: float, with_exponent: bool = False) -> exp.Expr:
        text = number_text(value)
        needs_exponent = with_exponent or len(text) > _EXACT_DIGITS
        return number(f"{text}e0" if needs_exponent and "e" not in text else text)

    def infinity(self, value: float) -> exp.Expr:
        sign = "-" if value < 0 else ""
        return exp.cast(exp.Literal.string(sign + self.infinity_word), "DOUBLE")

    def moment(self, value: date | time) -> exp.Expr:
        if is_instant(value):
            return exp.cast(exp.Literal.string(f"{spell(value)}:00"), "TIMESTAMPTZ")
        kind = "DATE" if isinstance(value, date) else "TIME"
        kind = self.plain_timestamp if isinstance(value, datetime) else kind
        return exp.cast(exp.Literal.string(spell(value)), kind)

    def odd_moment(self, value: OddMoment) -> exp.Expr:
        if value.has_nanoseconds:
            type_ = self.nanosecond_timestamp
        else:
            type_ = value.kind.upper().replace("INSTANT", "TIMESTAMPTZ")
            type_ = type_ if self.has_odd_dates else None
        if type_ is None:
            raise SqlsqError(f"The rules name {value}, which the dialect {self.name} cannot hold.")
        return exp.cast(
            exp.Literal.string(str(value)), exp.DataType.build(type_, dialect=self.name)
        )

    def text(self, text: str) -> exp.Expr:
        if not UNPRINTABLE.search(text):
            return exp.Literal.string(text)
        return verbatim(self._escaped(text) if self.has_unicode_escapes else self._joined(text))

    def _escaped(self, text: str) -> str:
        pieces = (
            f"\\u{ord(piece):04x}"
            if UNPRINTABLE.match(piece)
            else self.sql(exp.Literal.string(piece))[1:-1]
            for piece in _UNPRINTABLE_PIECE.split(text)
        )
        return f"'{''.join(pieces)}'"

    def _joined(self, text: str) -> str:
        """In groups, because engines limit the depth of an expression."""
        pieces = [
            f"{self.character_function}({ord(piece)})"
            if UNPRINTABLE.match(piece)
            else self.sql(exp.Literal.string(piece))
            for piece in filter(None, _UNPRINTABLE_PIECE.split(text))
        ]
        while len(pieces) > 1:
            starts = range(0, len(pieces), _LONGEST_CHAIN)
            pieces = [f"({' || '.join(pieces[at : at + _LONGEST_CHAIN])})" for at in starts]
        return pieces[0]

    def class_value(self, target: Attribute, value: Value) -> exp.Expr:
        """One result of a prediction."""
        return self.double(value) if isinstance(value, float) else self.literal(value)

    def typed_as(self, target: Attribute, prediction: exp.Expr) -> exp.Expr:
        """Only DuckDB knows the target's own type."""
        return prediction

    # Comparing a column

    def exported_column(self, attribute: Attribute) -> exp.Expr:
        return verbatim(self.identifier(attribute.name))

    def is_nan(self, column: exp.Expr) -> exp.Expr:
        nan = exp.cast(exp.Literal.string("NaN"), "DOUBLE")
        return exp.paren(exp.EQ(this=column, expression=nan), copy=False)

    def comparable(self, attribute: Attribute, column: exp.Expr) -> exp.Expr:
        """The column in the form in which it compares with an `operand`."""
        return exp.cast(column, "TEXT", copy=False) if attribute.family is Family.SYMBOL else column

    def operand(self, value: Value, condition: Condition, column: exp.Expr) -> exp.Expr:
        """One of the condition's values, to compare its column with."""
        if self.exported_to is None or condition.attribute.family not in _MAY_BE_STORED_AS_FLOAT:
            return self.literal(value)
        return self.in_precision_of(column, value, condition.is_threshold)

    def in_precision_of(self, column: exp.Expr, value: float | Decimal, is_bound: bool) -> exp.Expr:
        """The table may keep the column in single precision, where 0.1 is a little more than
        0.1.
        """
        single = (float_at_most if is_bound else single_precision)(float(value))
        is_same = single in (float(value), 0) or math.isinf(single)
        is_single = None if is_same else self.is_single(column)
        if is_single is None:
            return self.literal(value)
        return case([(is_single, self.literal(single))], self.literal(value))

    def is_single(self, column: exp.Expr) -> exp.Expr | None:
        """None where the engine has no single precision, or rounds a number to it by itself."""
        return None

    def contains(self, text: exp.Expr, part: exp.Expr) -> exp.Expr:
        found = call(self.place_function or "CONTAINS", text, part)
        return (
            exp.Paren(this=exp.GT(this=found, expression=number(0)))
            if self.place_function
            else found
        )

    def fetchable(self, attribute: Attribute, cell: exp.Expr) -> exp.Expr:
        """A cell in a form that reaches DuckDB unchanged."""
        return cell

    def nan_on_top(self, value: exp.Expr) -> exp.Expr:
        """Infinite cells can add up to NaN, which must sort above every number."""
        return value

    # Adding up votes

    def greatest(self, values: Sequence[exp.Expr]) -> exp.Expr:
        """None of the values is NULL, so sqlglot need not guard them."""
        return values[0] if len(values) == 1 else call("GREATEST", *values)

    def remainder(self, value: exp.Expr, divisor: int) -> exp.Expr:
        return call("MOD", value, number(divisor))

    def whole_type(self, largest: int) -> str | None:
        """The type for whole numbers that add up to this much, if a plain integer is too small."""
        if largest < 2**31:
            return None
        return "BIGINT" if largest < 2**63 else "DECIMAL(38, 0)"

    def long_lookup(self, key: exp.Expr, results: Sequence[tuple[int, exp.Expr]]) -> exp.Expr:
        """Like `lookup`, for a key that is too costly to compute once for each result."""
        return lookup(key, results)

    def beside_largest(self, values: list[exp.Expr], results: list[exp.Expr]) -> exp.Expr:
        """The result that stands beside the first of the largest values."""
        ifs = [exp.If(this=v.copy(), true=end) for v, end in zip(values, results, strict=True)]
        return exp.Case(this=self.greatest(values), ifs=ifs)

    def names_of_largest(self, parts: Sequence[tuple[str, exp.Expr]], most: int) -> exp.Expr:
        """Of the whole numbers above 0, with commas between. Of equal ones the earlier is first."""
        (whole, entry, joint), entries, names = self.ranking, list[str](), []
        for at, (name, part) in enumerate(parts, start=1):
            text = self.sql(self.text(name))
            own = from_template(entry, place=at, name=text, part=self.lines(part))
            entries += between("", own, joint * (at < len(parts)))
            names.append(f"SELECT {at} AS sq_place, {text} AS sq_name")
        table = " UNION ALL ".join(names)
        return laid_out(from_template(whole, entries=entries, names=table, most=most))

    def joined(self, texts: Sequence[exp.Expr]) -> exp.Expr:
        return balanced(exp.DPipe, texts)

    def without_nulls(self, array: exp.Expr) -> exp.Expr:
        return exp.ArrayCompact(this=array)

    def unless_empty(self, array: exp.Expr, empty: exp.Expr) -> exp.Expr:
        """The array, or NULL if it equals the `empty` one."""
        return exp.Nullif(this=array, expression=empty)


class CopyingCase(Dialect):
    """For engines that plan CASE x WHEN … with a copy of x for each WHEN: lists avoid that."""

    element_function: str
    position_function: str
    _FEW_BRANCHES = 4

    def beside_largest(self, values: list[exp.Expr], results: list[exp.Expr]) -> exp.Expr:
        if len(values) <= self._FEW_BRANCHES:
            return super().beside_largest(values, results)
        listed = exp.Array(expressions=[value.copy() for value in values])
        at = exp.cast(
            call(self.position_function, listed, self.greatest(values)), "INT", copy=False
        )
        return call(self.element_function, exp.Array(expressions=results), at)


def is_instant(value: date | time) -> bool:
    return isinstance(value, datetime) and value.tzinfo is not None


def utc_text(value: date | time) -> exp.Expr:
    """For an engine that takes a moment as plain text."""
    return exp.Literal.string(spell(value).removesuffix("+00"))
