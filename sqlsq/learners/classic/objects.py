"""SQ's four functions: Satisfied, SatisfiedSet, CreatePremiseSet and BestPremise.

A formula is a conjunction: text such as "colour = red AND size >= 3", a mapping such as
{"colour": "red"}, (attribute, value) pairs, (attribute, operator, value) triples, or `Condition`s.

>>> satisfied({"colour": "red", "size": 3}, "colour IN (red, blue) AND size >= 3")
True
"""

import datetime
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, overload

from sqlsq.core.errors import SqlsqError, suggestion
from sqlsq.db.statements import statement
from sqlsq.db.trees import column, sql_of
from sqlsq.model.attributes import Attribute, Value, spell, work_name
from sqlsq.model.conditions import Condition, Conditions
from sqlsq.model.parsing import Written, conditions_of, read_conjunction
from sqlsq.search.nodes import Node, count_nodes
from sqlsq.search.premises import Candidate, Heuristic, PremiseKind, score_premises
from sqlsq.training.workspace import Training

Formula = str | Mapping[str, Value] | Iterable[Condition | tuple[Any, ...]]

# The column type that an object's cell stands for.
_TYPES = {
    bool: "BOOLEAN",
    int: "HUGEINT",
    Decimal: "DECIMAL(38, 18)",
    datetime.date: "DATE",
    datetime.time: "TIME",
    datetime.datetime: "TIMESTAMP",
}
# The source may pick a premise that removes no negative, and then gives up too early.
_REMOVES_A_NEGATIVE = "n < all_n"


def score(p: Any, n: Any) -> Any:
    """Of counts, of arrays of them, or of the columns that hold them."""
    return p / (n + 1)


SCORE = sql_of(score(column("p"), column("n")))


@dataclass(frozen=True)
class Objects:
    """A set of training rows. It is a WHERE clause: no row is fetched unless you iterate."""

    training: Training
    tests: tuple[str | Condition, ...] = ()  # text is SQL over the work table
    # A search's memory: a formula's best premise for these positives, against all other classes.
    recall: Callable[[Conditions], Candidate | None] | None = None

    @property
    def where(self) -> str:
        spelled = (t if isinstance(t, str) else self.training.test(t) for t in self.tests)
        return " AND ".join(spelled) or "true"

    def narrowed(self, *tests: str | Condition) -> "Objects":
        return Objects(self.training, (*self.tests, *tests))

    def of_class(self, value: Value) -> "Objects":
        return self.narrowed(f"y = {self.training.label_of(value)}")

    def outside_class(self, value: Value) -> "Objects":
        return self.narrowed(f"y <> {self.training.label_of(value)}")

    def __len__(self) -> int:
        [counts] = count_nodes(self.training, [Node()], {"rows": "copies"}, self.where)
        return int(counts["rows"])

    def __iter__(self) -> Iterator[dict[str, Value]]:
        columns = self.training.population.columns
        shown = sorted([*columns.candidates, columns.target], key=lambda a: a.position)
        query = statement(
            "search/objects",
            columns=", ".join(map(work_name, shown)),
            work=self.training.table,
            condition=self.where,
        )
        names = [attribute.name for attribute in shown]
        rows = self.training.session.rows(query, "list the objects")
        return (dict(zip(names, row, strict=True)) for row in rows)


@dataclass(frozen=True)
class PremiseSet:
    """The premises that hold for at least one of the objects. SQL lists them when you iterate."""

    objects: Objects

    def __iter__(self) -> Iterator[Condition]:
        training = self.objects.training
        heuristic = Heuristic({"p": f"if({self.objects.where}, w, 0)"}, "0e0", admitted(training))
        return (found.premise for found in score_premises(training, [Node()], heuristic))


@overload
def satisfied(subject: Mapping[str, Value], formula: Formula) -> bool: ...
@overload
def satisfied(subject: Objects, formula: Formula) -> str: ...
def satisfied(subject: Mapping[str, Value] | Objects, formula: Formula) -> bool | str:
    """Whether an object satisfies the formula. For a set, the SQL that says so of each object."""
    if isinstance(subject, Objects):
        return subject.training.where(_conditions(formula, subject.training))
    for part in _parts(formula, subject):
        name = part.attribute.name if isinstance(part, Condition) else part.column
        if name not in subject:
            raise SqlsqError(f"The object has no attribute '{name}'.{suggestion(name, subject)}")
        if not _holds(part, subject[name]):
            return False
    return True


def _holds(part: Condition | Written, cell: Value) -> bool:
    if isinstance(part, Condition):
        return part.holds(cell)
    if cell is None:
        return part.operator == "IS NULL"
    attribute = Attribute(
        part.column, _TYPES.get(type(cell), "VARCHAR" if isinstance(cell, str) else "DOUBLE")
    )
    return all(each.holds(cell) for each in conditions_of(attribute, part.operator, part.texts))


def satisfied_set(objects: Objects, formula: Formula) -> Objects:
    """||formula|| in the objects: those of them that satisfy it."""
    return objects.narrowed(*_conditions(formula, objects.training))


def create_premise_set(objects: Objects) -> PremiseSet:
    """The premises that these objects offer: =, thresholds, IS NULL and IS NOT NULL."""
    return PremiseSet(objects)


def best_premise(
    formula: Formula, premises: PremiseSet | Formula, positives: Objects, negatives: Objects
) -> Candidate | None:
    """The premise with the highest p / (n + 1) among those that remove a covered negative.

    Under --textbook it need not remove one. None if there is no such premise. The result has the
    `premise`, its `score` and its `counts`.
    """
    if positives.recall:
        return positives.recall(tuple(_conditions(formula, positives.training)))
    best = scored_premises(formula, premises, positives, negatives, only_best=True)
    return best[0] if best else None


def scored_premises(
    formula: Formula,
    premises: PremiseSet | Formula,
    positives: Objects,
    negatives: Objects,
    only_best: bool = False,
) -> list[Candidate]:
    """Every new premise that keeps a positive, with its score, best first."""
    training = positives.training
    must_remove = only_best and not training.settings.textbook
    node = Node(tuple(_conditions(formula, training)))
    measures = {"p": f"if({positives.where}, w, 0)", "n": f"if({negatives.where}, w, 0)"}
    scope = f"({positives.where} OR {negatives.where})"
    if premises == PremiseSet(satisfied_set(positives, node.conditions)):
        # These are just the premises with p > 0, so the counting query need not be given a list.
        # The formula's own premises remove no negative, but may come first.
        limit = 1 if must_remove else len(node.conditions) + 1 if only_best else None
        heuristic = Heuristic(measures, SCORE, admitted(training, must_remove), scope=scope)
        scored = score_premises(training, [node], heuristic, limit)
        return [each for each in scored if each.premise not in node.conditions]

    listed = [each for each in _conditions(premises, training) if each not in node.conditions]
    refined = [Node((*node.conditions, premise)) for premise in listed]
    whole, *parts = count_nodes(training, [node, *refined], measures, scope)
    candidates = [
        Candidate(node, premise, score(**counts), counts)
        for premise, counts in zip(listed, parts, strict=True)
        if counts["p"] and not (must_remove and counts["n"] == whole["n"])
    ]
    return sorted(candidates, key=lambda candidate: -candidate.score)


def admitted(training: Training, must_remove: bool = False) -> str:
    """The source has only pairs of an attribute and a value, of which a missing one is one."""
    is_pair = [f"kind <> {PremiseKind.KNOWN:d}"] if training.settings.textbook else []
    return " AND ".join(["p > 0", *is_pair, *[_REMOVES_A_NEGATIVE] * must_remove])


def _conditions(formula: Formula, training: Training) -> list[Condition]:
    if isinstance(formula, tuple) and all(isinstance(part, Condition) for part in formula):
        return list(formula)
    columns = training.population.columns
    known = {attribute.name: attribute for attribute in (*columns.candidates, columns.target)}
    conditions = []
    for part in _parts(formula, known):
        if isinstance(part, Condition):
            conditions.append(part)
        elif part.column in known:
            conditions += conditions_of(known[part.column], part.operator, part.texts)
        else:
            hint = suggestion(part.column, known)
            raise SqlsqError(f"The table has no attribute '{part.column}'.{hint}")
    return conditions


def _parts(formula: Formula, names: Collection[str]) -> Sequence[Condition | Written]:
    if isinstance(formula, str):
        return read_conjunction(formula, lambda name: name in names)
    parts = formula.items() if isinstance(formula, Mapping) else formula
    return [part if isinstance(part, Condition) else _written(part) for part in parts]


def _written(part: tuple[Any, ...]) -> Written:
    name, operator, value = part if len(part) == 3 else (part[0], "=", part[1])
    if value is None:
        return Written(name, "IS NULL" if operator == "=" else operator)
    return Written(name, operator, tuple(map(spell, value if operator.endswith("IN") else [value])))
