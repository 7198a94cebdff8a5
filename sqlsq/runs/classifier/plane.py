"""Weighted sums over two numbers as a picture. A run stores only a coarse grid of counts for it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from sqlglot import exp

from sqlsq.db.trees import call, column, grouped, named, number, select
from sqlsq.model.attributes import NUMBERS, Attribute, spell
from sqlsq.model.conditions import Condition
from sqlsq.model.rules import Model, Term, WeightedSum
from sqlsq.model.text import rule_text
from sqlsq.render.plane import Boundary, Margin, Plane
from sqlsq.render.plots import Axis, category_colour, even_marks
from sqlsq.render.summary import Section
from sqlsq.rows.population import Population

_CELLS_A_MARK = 2
_MOST_BOUNDARIES = 8
_LARGEST = 1e100


def plane_details(population: Population, model: Model) -> dict[str, Any]:
    """What a run stores under `plane`, if its model can be drawn."""
    axes = _axes(population, model)
    if not axes:
        return {}
    engine, purpose = population.engine, "count the rows in the plane"
    dialect, cell = engine.dialect, engine.predicates.cell
    values = [exp.cast(cell(attribute), "DOUBLE", copy=False) for attribute in axes]
    finite = [
        exp.LT(this=call("ABS", v.copy()), expression=dialect.double(_LARGEST)) for v in values
    ]
    rows = population.select(
        map(named, [*values, cell(model.target)], ["x", "y", "actual"]),
        [population.in_part("train"), *finite],
    )
    ends = [call(end, column(name)) for name in "xy" for end in ("MIN", "MAX")]
    [(left, right, bottom, top)] = engine.rows(select(ends, rows.copy()), purpose)
    if left == right or bottom == top:
        return {}
    marks = [even_marks(left, right), even_marks(bottom, top)]
    if any(len(set(own)) < len(own) or len(own) < 2 for own in marks):
        return {}

    def place(name: str, own: Sequence[float]) -> exp.Expr:
        width = (own[-1] - own[0]) / _cells(own)
        offset = exp.Sub(this=column(name), expression=exp.paren(dialect.double(own[0])))
        index = call("FLOOR", exp.Div(this=exp.paren(offset), expression=dialect.double(width)))
        inside = call("GREATEST", call("LEAST", index, number(_cells(own) - 1)), number(0))
        return named(exp.cast(inside, "INT", copy=False), f"cell {name}")

    keys = [*map(place, "xy", marks), column("actual")]
    counts = engine.rows(grouped(select([*keys, exp.Count(this=exp.Star())], rows), 3), purpose)
    labels = {value: label for label, value in enumerate(model.classes)}
    cells = sorted([i, j, labels[c], count] for i, j, c, count in counts if c in labels)
    return {"plane": {"axes": [a.name for a in axes], "marks": marks, "cells": cells}}


def _axes(population: Population, model: Model) -> Sequence[Attribute]:
    """The two numbers that the sums use. If they use one, the table must have just two."""
    bodies = [rule.body for rule in model.rules if not rule.is_default]
    if not bodies or not all(isinstance(body, WeightedSum) for body in bodies):
        return ()
    axes = model.attributes if len(model.attributes) > 1 else population.columns.candidates
    return axes if len(axes) == 2 and all(a.family in NUMBERS for a in axes) else ()


def _cells(marks: Sequence[float]) -> int:
    return _CELLS_A_MARK * (len(marks) - 1)


def plane_sections(details: Mapping[str, Any], model: Model) -> list[Section]:
    stored = details.get("plane")
    if not stored or not {a.name for a in model.attributes} <= set(stored["axes"]):
        return []
    names = stored["axes"]
    x, y = map(Axis, names, map(tuple, stored["marks"]), ["{:.12g}".format] * 2)
    cells = defaultdict(list)
    for i, j, label, rows in sorted(stored["cells"], key=lambda cell: -cell[3]):
        cells[i, j].append((label, rows))

    def boundary(title: str, label: int, body: WeightedSum) -> Boundary:
        return Boundary(title, category_colour(label), _margin(body, names))

    def step(title: str, label: int, weights: dict[str, float], threshold: float) -> Boundary:
        terms = (Term(weight, Attribute(name, "DOUBLE")) for name, weight in weights.items())
        return boundary(title, label, WeightedSum(tuple(terms), ">=", threshold))

    boundaries = [
        boundary(rule_text(model, rule), rule.label, rule.body)
        for rule in model.rules[:_MOST_BOUNDARIES]
        if isinstance(rule.body, WeightedSum)
    ]
    steps = [
        step(each["title"], each["label"], each["weights"], each["threshold"])
        for each in details.get("boundary_steps", ())
        if each["weights"].keys() <= set(names) and each["label"] < _MOST_BOUNDARIES
    ]
    size, legend = (_cells(x.marks), _cells(y.marks)), [*map(spell, model.classes)]
    hint = (
        "A cell counts the training rows of its commonest classes, with those on its left"
        " and lower edge. A thick line is where a rule's"
        " sum meets its threshold, in the colour of its class."
    )
    hint += " The thin lines are the steps of the search." if steps else ""
    plane = Plane(x, y, size, cells, legend, boundaries, steps)
    return [Section("plane", "The boundary", [plane], hint)]


def _margin(body: WeightedSum, names: Sequence[str]) -> Margin:
    def adds(term: Term, value: float) -> float:
        return term.at(term.subject.holds(value) if isinstance(term.subject, Condition) else value)

    terms = [(term, names.index(term.attribute.name)) for term in body.terms]
    return lambda *point: sum(adds(term, point[axis]) for term, axis in terms) - body.threshold
