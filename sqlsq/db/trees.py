"""Short builders of sqlglot trees. They take over their arguments: pass a copy to reuse a tree."""

import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import lru_cache

from sqlglot import exp, parse_one

_LONGEST_CHAIN = 16  # the stored macros add up a sum in the same order
_LONGEST_PRODUCT = 160


def column(name: str, table: str | None = None) -> exp.Expr:
    return exp.Column(this=quoted(name), table=quoted(table) if table else None)


def quoted(name: str) -> exp.Identifier:
    return exp.Identifier(this=name, quoted=True)


def table(*path: str) -> exp.Table:
    parts = zip(("this", "db", "catalog"), reversed(path), strict=False)
    return exp.Table(**{key: quoted(name) for key, name in parts})


def named(value: exp.Expr, name: str) -> exp.Expr:
    return exp.Alias(this=value, alias=quoted(name))


def number(value: int | float | Decimal | str) -> exp.Expr:
    text = f"{value:f}" if isinstance(value, Decimal) else str(value)
    digits = exp.Literal(this=text.removeprefix("-"), is_string=False)
    return exp.Neg(this=digits) if text.startswith("-") else digits


def call(function: str, *arguments: exp.Expr) -> exp.Expr:
    """A function that is spelled as given in every dialect."""
    return exp.Anonymous(this=function, expressions=list(arguments))


def case(
    branches: Iterable[tuple[exp.Expr, exp.Expr]], default: exp.Expr | None = None
) -> exp.Expr:
    ifs = [exp.If(this=test, true=result) for test, result in branches]
    return exp.Case(ifs=ifs, default=default) if ifs else default or exp.Null()


def one_if(test: exp.Expr) -> exp.Expr:
    return case([(test, number(1))], number(0))


def lookup(key: exp.Expr, results: Iterable[tuple[int, exp.Expr]]) -> exp.Expr:
    """CASE key WHEN 1 THEN … END."""
    ifs = [exp.If(this=number(when), true=result) for when, result in results]
    return exp.Case(this=key, ifs=ifs) if ifs else exp.Null()


def both(tests: Iterable[exp.Expr]) -> exp.Expr:
    """A flat AND. Of nothing it is TRUE."""
    return _chain(exp.And, list(tests)) or exp.true()


def either(tests: Iterable[exp.Expr]) -> exp.Expr:
    """A flat OR, in parentheses. Of nothing it is FALSE."""
    return exp.Paren(this=_chain(exp.Or, list(tests)) or exp.false())


def total(terms: Sequence[exp.Expr]) -> exp.Expr:
    return balanced(exp.Add, terms) if terms else number(0)


def product(factors: Sequence[exp.Expr]) -> exp.Expr:
    """From left to right, unless they are more than an engine may nest."""
    chains = range(0, len(factors), _LONGEST_PRODUCT)
    parts = [_chain(exp.Mul, factors[at : at + _LONGEST_PRODUCT]) for at in chains]
    return (
        parts[0] or number(1)
        if len(parts) == 1
        else balanced(exp.Mul, [exp.Paren(this=p) for p in parts])
    )


def balanced(operator: type[exp.Expr], operands: Sequence[exp.Expr]) -> exp.Expr:
    """A chain such as a + b + c. A long one is halved: engines limit the depth of an expression."""
    if len(operands) <= _LONGEST_CHAIN:
        return _chain(operator, operands) or exp.Null()
    half = len(operands) // 2
    parts = (operands[:half], operands[half:])
    left, right = (exp.Paren(this=balanced(operator, part)) for part in parts)
    return operator(this=left, expression=right)


def _chain(operator: type[exp.Expr], operands: Sequence[exp.Expr]) -> exp.Expr | None:
    result = None
    for operand in operands:
        result = operand if result is None else operator(this=result, expression=operand)
    return result


def select(
    columns: Iterable[exp.Expr], source: exp.Expr, where: exp.Expr | None = None
) -> exp.Select:
    """A query over a table or over another query."""
    if isinstance(source, exp.Query):
        source = exp.Subquery(this=source, alias=exp.TableAlias(this=quoted("t")))
    query = exp.Select(expressions=list(columns)).from_(source, copy=False)
    return query if where is None else query.where(where, copy=False)


def grouped(query: exp.Select, keys: int) -> exp.Select:
    """Groups a query by its first columns."""
    if keys:
        query.set("group", exp.Group(expressions=[number(key + 1) for key in range(keys)]))
    return query


def sql_of(tree: exp.Expr, dialect: str = "duckdb") -> str:
    return tree.sql(dialect=dialect, copy=False, comments=False)


def verbatim(sql: str) -> exp.Expr:
    """Finished SQL as an operand in a tree, for what sqlglot has no spelling of."""
    return exp.Var(this=sql)


def costly(value: exp.Expr) -> exp.Expr:
    """Marks it for `shared`."""
    value.meta["is_costly"] = True
    return value


def shared(query: exp.Select) -> exp.Select:
    """Works each costly value out once, which an engine does not for one inside AND or CASE."""
    names: dict[str, str] = {}
    for node in [n for each in query.expressions for n in each.find_all(exp.Var)]:
        if node.meta.get("is_costly"):
            node.replace(column(names.setdefault(node.name, f"sqlsq shared {len(names)}")))
    if not names:
        return query
    values = (named(verbatim(sql), name) for sql, name in names.items())
    return select(query.expressions, select([exp.Star(), *values], query.args["from_"].this.this))


def filled(sql: str, /, **operands: exp.Expr) -> exp.Expr:
    """Our own SQL, as DuckDB reads it, with a copy of an operand for each `:name`."""
    tree = _parsed(sql).copy()
    for slot in list(tree.find_all(exp.Placeholder)):
        operand = operands[slot.name].copy()
        slot.replace(exp.Paren(this=operand) if isinstance(operand, exp.Binary) else operand)
    return exp.Paren(this=tree) if isinstance(tree, exp.Binary) else tree


@lru_cache(maxsize=256)
def _parsed(sql: str) -> exp.Expr:
    tree = parse_one(re.sub(r"(?<![:\w]):(?=[a-z])", "$", sql), read="duckdb")
    for division in tree.find_all(exp.Div):
        # Its operands are doubles already, and it is never by zero.
        division.set("typed", True)
        division.set("safe", False)
    return tree
