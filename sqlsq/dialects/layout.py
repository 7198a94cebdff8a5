"""Lays an expression out on lines. Unlike sqlglot's own printer, it also breaks a long sum."""

from collections.abc import Iterable
from typing import cast

import sqlglot
from sqlglot import exp

from sqlsq.db.trees import verbatim

Lines = list[str]

_WIDTH = 88
_WIDEST_BRANCH = 110
_CHAINS: dict[type[exp.Expr], str] = {exp.And: "AND", exp.Add: "+", exp.DPipe: "||"}
_INFIXES: dict[type[exp.Expr], str] = {
    exp.Sub: "-",
    exp.Mul: "*",
    exp.Div: "/",
    exp.Mod: "%",
    exp.GT: ">",
    exp.GTE: ">=",
    exp.LTE: "<=",
}


def indented(lines: Iterable[str]) -> Lines:
    return [f"  {line}" for line in lines]


def between(opening: str, lines: Lines, closing: str = "") -> Lines:
    """The lines with something put before the first and after the last."""
    *rest, last = [opening + lines[0], *lines[1:]]
    return [*rest, last + closing]


def from_template(template: str, **slots: str | int | Lines) -> Lines:
    """A slot that has lines of its own stands alone in its line, but for plain text."""
    lines = []
    for line in template.split("\n"):
        blocks = (n for n, own in slots.items() if isinstance(own, list) and f"{{{n}}}" in line)
        if name := next(blocks, None):
            before, after = line.split(f"{{{name}}}")
            lines += between("", [before + each for each in cast(Lines, slots[name])], after)
        else:
            lines.append(line.format(**slots))
    return lines


def laid_out(lines: Lines) -> exp.Expr:
    """Finished SQL that keeps its lines."""
    tree = verbatim("\n".join(lines))
    tree.meta["lines"] = lines
    return tree


class SqlLayout:
    """Names, values and single conditions are spelled by sqlglot, and never broken."""

    def __init__(self, dialect: str, array_brackets: tuple[str, str]) -> None:
        self._generator = sqlglot.Dialect.get_or_raise(dialect).generator(comments=False)
        self._array = array_brackets

    def lines(self, tree: exp.Expr) -> Lines:
        """A node's comments follow it. They must hold no text of a user's."""
        return between("", self._lines(tree), "".join(f" /* {c} */" for c in tree.comments or ()))

    def _lines(self, tree: exp.Expr) -> Lines:
        # A product of rules' factors, each with its comment, has a line for each.
        if type(tree) in _CHAINS or (isinstance(tree, exp.Mul) and tree.expression.comments):
            return self._chain(tree)
        if type(tree) in _INFIXES:
            *left, joint = self.lines(tree.this)
            return [
                *left,
                *between(f"{joint} {_INFIXES[type(tree)]} ", self.lines(tree.expression)),
            ]
        if isinstance(tree, exp.Case):
            return self._case(tree)
        if isinstance(tree, exp.Paren):
            return self._enclosed("(", [tree.this], ")")
        if isinstance(tree, exp.Anonymous):
            return self._enclosed(f"{tree.name}(", tree.expressions, ")")
        if isinstance(tree, exp.Array):
            return self._enclosed(self._array[0], tree.expressions, self._array[1])
        if isinstance(tree, exp.Cast) and tree.this.find(exp.Case):
            return between("CAST(", self.lines(tree.this), f" AS {self._sql(tree.to)})")
        return list(tree.meta.get("lines", ())) or [self._sql(tree)]

    def _sql(self, tree: exp.Expr) -> str:
        return self._generator.generate(tree, copy=False)

    def _chain(self, tree: exp.Expr) -> Lines:
        kind, later = type(tree), []
        while type(tree) is kind:
            later.append(between(f"{(_CHAINS | _INFIXES)[kind]} ", self.lines(tree.expression)))
            tree = tree.this
        lines = self.lines(tree)
        for operand in reversed(later):
            # A lone number stays on the line before it.
            if len(operand) == 1 and operand[0][2:].isdecimal():
                lines = between("", lines, f" {operand[0]}")
            else:
                lines += operand
        return _on_one_line(lines) or lines

    def _enclosed(self, opening: str, items: list[exp.Expr], closing: str) -> Lines:
        lines = [
            line
            for at, item in enumerate(items, start=1)
            for line in between("", self.lines(item), "," if at < len(items) else "")
        ]
        if short := _on_one_line(lines):
            return between(opening, short, closing)
        return [opening, *indented(lines), closing]

    def _case(self, tree: exp.Case) -> Lines:
        head = between("CASE ", self.lines(tree.this)) if tree.this else ["CASE"]
        branches: Lines = []
        for branch in tree.args["ifs"]:
            first, *rest = between("WHEN ", self.lines(branch.this))
            result = between("THEN ", self.lines(branch.args["true"]))
            if rest or len(first + result[0]) > _WIDEST_BRANCH:
                branches += [first, *indented(rest), *result]
            else:
                branches += between(f"{first} ", result)
        if default := tree.args.get("default"):
            branches += between("ELSE ", self.lines(default))
        # A rule's vote is one line if its conditions are.
        is_vote = len(branches) <= 2 and not tree.this and tree.comments
        lines = [*head, *branches, "END"]
        return _on_one_line(lines, _WIDEST_BRANCH if is_vote else _WIDTH) or [
            *head,
            *indented(branches),
            "END",
        ]


def _on_one_line(lines: Lines, width: int = _WIDTH) -> Lines | None:
    """None if they are too long for that, or if a comment ends one of them."""
    if len(lines) == 1:
        return None if lines[0].endswith("*/") or len(lines[0]) > width else lines
    if len(lines) > width or any(line.endswith(("*/", "*/,", "(")) for line in lines):
        return None
    line = " ".join(line.lstrip(" ") for line in lines)
    return [line] if len(line) <= width else None
