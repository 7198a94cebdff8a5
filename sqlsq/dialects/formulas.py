"""A user's formula. Only what is listed here is turned into SQL, so a rule file may hold one.

Numbers are doubles, and what has no value, such as a division by zero, is missing on every engine.
"""

from collections.abc import Callable
from functools import lru_cache, reduce
from typing import Literal, NamedTuple

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from sqlsq.dialects.cells import Cells
from sqlsq.model.attributes import CALENDAR, NUMBERS, TEXTS, Attribute, Family
from sqlsq.model.derived import OF_A_ROW
from sqlsq.model.scanner import Mistake, excerpt
from sqlsq.model.text import name_text

Kind = Literal["number", "truth", "text", "time", "null"]
TYPES: dict[Kind, str] = {"number": "DOUBLE", "truth": "BOOLEAN", "text": "VARCHAR"}
_FUNCTIONS = {
    "abs": "ABS({0})",
    "floor": "FLOOR({0})",
    "ceil": "CEIL({0})",
    "sign": "SIGN({0})",
    "sqrt": "CASE WHEN {0} >= 0 THEN SQRT({0}) END",
    "ln": "CASE WHEN {0} > 0 THEN LN({0}) END",
    "exp": "CASE WHEN {0} < -700 THEN 0 WHEN {0} <= 700 THEN EXP({0}) END",
}
FUNCTIONS = (*_FUNCTIONS, "round", "power", "least", "greatest", "coalesce", "nullif", *OF_A_ROW)
_ARITHMETIC: dict[type[exp.Expr], str] = {
    exp.Add: "({0} + {1})",
    exp.Sub: "({0} - {1})",
    exp.Mul: "({0} * {1})",
    exp.Div: "({0} / NULLIF({1}, 0))",
    exp.Mod: "({0} - {1} * SIGN({0}) * SIGN({1}) * FLOOR(ABS({0} / NULLIF({1}, 0))))",
}
_SIGNS: dict[type[exp.Expr], str] = {
    exp.EQ: "=",
    exp.NEQ: "<>",
    exp.LT: "<",
    exp.LTE: "<=",
    exp.GT: ">",
    exp.GTE: ">=",
}
LONGEST_FORMULA, _LONGEST_SQL = 1000, 50_000


class Typed(NamedTuple):
    sql: str
    kind: Kind


@lru_cache(maxsize=256)
def parsed_formula(text: str) -> exp.Expr:
    if len(text) > LONGEST_FORMULA:
        raise Mistake(f"a formula has at most {LONGEST_FORMULA:,} characters.")
    try:
        trees = sqlglot.parse(text, read="duckdb")
    except (SqlglotError, RecursionError):
        trees = []
    if len(trees) != 1 or trees[0] is None:
        raise Mistake(f"'{excerpt(text)}' is not one SQL expression, such as debt / income.")
    return trees[0]


class Formula:
    """`find` gives the attribute of a name. Zoned times are compared in `zone`."""

    def __init__(self, cells: Cells, find: Callable[[str], Attribute], zone: str | None) -> None:
        self._cells, self._dialect, self._find, self._zone = cells, cells.dialect, find, zone

    def typed(self, node: exp.Expr) -> Typed:
        found = self._call(node) if _name_of(node) in FUNCTIONS else self._operation(node)
        if len(found.sql) > _LONGEST_SQL:
            raise Mistake("the formula is nested too deeply.")
        return found

    def _operation(self, node: exp.Expr) -> Typed:
        if type(node) in _ARITHMETIC:
            sides = map(self._number, (node.this, node.expression))
            return Typed(_ARITHMETIC[type(node)].format(*sides), "number")
        if type(node) in _SIGNS:
            return self._comparison(node.this, _SIGNS[type(node)], node.expression)
        match node:
            case exp.Paren():
                return self.typed(node.this)
            case exp.Column() if not node.table and isinstance(node.this, exp.Identifier):
                return self._cell(self._find(node.name))
            case exp.Literal() | exp.Boolean() | exp.Null():
                return self._constant(node)
            case exp.Neg():
                return Typed(f"(-{self._number(node.this)})", "number")
            case exp.Cast() if node.to.is_type(*exp.DataType.REAL_TYPES):
                return Typed(self._number(node.this), "number")
            case exp.Cast() if node.to.is_type(*exp.DataType.INTEGER_TYPES):
                return self._rounded(self._number(node.this), 0)
            case exp.And() | exp.Or():
                left, right = map(self._truth, (node.this, node.expression))
                return Typed(f"({left} {node.key.upper()} {right})", "truth")
            case exp.Not():
                return Typed(f"(NOT {self._truth(node.this)})", "truth")
            case exp.Is() if isinstance(node.expression, exp.Null):
                negation = " NOT" * bool(node.args.get("negate"))
                return Typed(f"({self.typed(node.this).sql} IS{negation} NULL)", "truth")
            case exp.Between() if not node.args.get("symmetric"):
                low, high = node.args["low"], node.args["high"]
                ends = (
                    self._comparison(node.this, ">=", low),
                    self._comparison(node.this, "<=", high),
                )
                return Typed(f"({' AND '.join(end.sql for end in ends)})", "truth")
            case exp.In() if node.expressions:
                first, *values = self._alike([node.this, *node.expressions])[0]
                return Typed(f"({first} IN ({', '.join(values)}))", "truth")
            case exp.Case():
                return self._case(node)
        raise Mistake(
            f"a formula cannot hold {excerpt(node.sql('duckdb'))}. It takes arithmetic,"
            f" comparisons, CASE and the functions {', '.join(FUNCTIONS)}."
        )

    def _cell(self, attribute: Attribute) -> Typed:
        cells, family = self._cells, attribute.family
        if family in NUMBERS:
            return Typed(cells.number(attribute), "number")
        if family in CALENDAR:
            return Typed(cells.micros(attribute, self._zone), "time")
        if family in TEXTS or family is Family.BOOLEAN:
            return Typed(cells.comparable(attribute), "text" if family in TEXTS else "truth")
        raise Mistake(f"a formula cannot use '{attribute.name}', which is a {attribute.type}.")

    def _constant(self, node: exp.Expr) -> Typed:
        dialect = self._dialect
        if isinstance(node, exp.Null):
            return Typed("NULL", "null")
        if isinstance(node, exp.Boolean):
            return Typed(dialect.sql(dialect.boolean(node.this)), "truth")
        if node.is_string:
            return Typed(dialect.sql(dialect.text(node.name)), "text")
        return Typed(dialect.sql(dialect.double(float(node.name))), "number")

    def _number(self, node: exp.Expr) -> str:
        """True counts as 1."""
        sql, kind = self.typed(node)
        if kind in ("text", "time"):
            advice = " For the time between two, use days(a, b)." * (kind == "time")
            raise Mistake(f"{excerpt(node.sql('duckdb'))} is no number.{advice}")
        counted = f"CASE WHEN {sql} THEN 1 WHEN NOT {sql} THEN 0 END" if kind == "truth" else sql
        return sql if kind == "number" else self._dialect.as_double(counted)

    def _truth(self, node: exp.Expr) -> str:
        sql, kind = self.typed(node)
        if kind != "truth":
            raise Mistake(f"{excerpt(node.sql('duckdb'))} is neither true nor false.")
        return sql

    def _alike(self, nodes: list[exp.Expr]) -> tuple[list[str], Kind]:
        found = [*map(self.typed, nodes)]
        kinds: set[Kind] = {each.kind for each in found if each.kind != "null"}
        if len(kinds) > 1:
            shown = ", ".join(node.sql("duckdb") for node in nodes)
            raise Mistake(f"these are not of one kind: {excerpt(shown)}.")
        return [each.sql for each in found], kinds.pop() if kinds else "null"

    def _comparison(self, left: exp.Expr, sign: str, right: exp.Expr) -> Typed:
        (first, second), kind = self._alike([left, right])
        if kind == "text" and sign not in ("=", "<>"):
            raise Mistake(f"text has no order, so use =, <> or IN, not {sign}.")
        return Typed(f"({first} {sign} {second})", "truth")

    def _case(self, node: exp.Case) -> Typed:
        branches = node.args["ifs"]
        tests = (
            self._comparison(node.this, "=", each.this).sql if node.this else self._truth(each.this)
            for each in branches
        )
        ends = [*(each.args["true"] for each in branches), node.args.get("default") or exp.Null()]
        (*results, default), kind = self._alike(ends)
        whens = (f"WHEN {test} THEN {end}" for test, end in zip(tests, results, strict=True))
        return Typed(f"CASE {' '.join(whens)} ELSE {default} END", kind)

    def _call(self, node: exp.Expr) -> Typed:
        name, given = _name_of(node), [*node.iter_expressions()]
        if name in OF_A_ROW and all(isinstance(each, exp.Column) for each in given):
            return self._cell(self._find(f"{name}({', '.join(name_text(c.name) for c in given)})"))
        match name, given:
            case _, [value] if name in _FUNCTIONS:
                return Typed(_FUNCTIONS[name].format(self._number(value)), "number")
            case "round", [value]:
                return self._rounded(self._number(value), 0)
            case "round", [value, places] if places.is_int and abs(places.to_py()) <= 12:
                return self._rounded(self._number(value), places.to_py())
            case "power", [base, exponent]:
                x, n = self._number(base), self._number(exponent)
                is_whole = exponent.is_int and exponent.to_py() > 0
                has_one = f"{x} > 0 OR {x} = 0 AND {n} > 0 OR {x} < 0 AND {n} = FLOOR({n})"
                power = f"POWER({x}, {n})"
                return Typed(
                    power if is_whole else f"CASE WHEN {has_one} THEN {power} END", "number"
                )
            case "least" | "greatest", [_, *_]:

                def of_two(a: str, b: str) -> str:
                    return self._dialect.spelled(name, f"COALESCE({a}, {b})", f"COALESCE({b}, {a})")

                return Typed(reduce(of_two, map(self._number, given)), "number")
            case ("coalesce", [_, _, *_]) | ("nullif", [_, _]):
                values, kind = self._alike(given)
                return Typed(f"{name.upper()}({', '.join(values)})", kind)
        raise Mistake(f"{name} cannot take those arguments: {excerpt(node.sql('duckdb'))}.")

    def _rounded(self, value: str, places: int) -> Typed:
        """Engines round a half differently. Here it goes away from 0."""
        half, scale = (self._dialect.sql(self._dialect.double(x)) for x in (0.5, 10.0**places))
        return Typed(
            f"(SIGN({value}) * FLOOR(ABS({value}) * {scale} + {half}) / {scale})", "number"
        )


def _name_of(node: exp.Expr) -> str:
    """Of a function, as a user knows it."""
    if isinstance(node, exp.Anonymous):
        return node.name.lower()
    return {"pow": "power"}.get(node.key, node.key)
