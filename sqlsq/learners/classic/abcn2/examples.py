"""The argued training rows, each with its arguments and its place in the work table."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from sqlsq.core.errors import SqlsqError
from sqlsq.db.statements import double, statement
from sqlsq.db.trees import sql_of
from sqlsq.dialects.predicates import DUCKDB
from sqlsq.learners.classic.abcn2.argued_rows import ArguedRows
from sqlsq.learners.classic.abcn2.argument import Argument, check_agreement, is_met, key_text
from sqlsq.learners.classic.abcn2.reasons import Premises, premises_of
from sqlsq.learners.classic.abcn2.syntax import parse_claim
from sqlsq.learners.classic.single_rows import Cells, work_id
from sqlsq.model.attributes import work_name
from sqlsq.model.conditions import Condition
from sqlsq.model.parsing import value_of
from sqlsq.search.covering import Found
from sqlsq.training.workspace import Training


@dataclass(frozen=True)
class Example:
    id: int
    name: str  # its key, for a trace
    row: Cells
    label: int
    positives: list[Premises]
    negatives: list[Premises]

    def satisfies(self, conditions: tuple[Condition, ...]) -> bool:
        return all(
            is_met(condition, self.row[condition.attribute.name]) for condition in conditions
        )

    def objection(self, conditions: tuple[Condition, ...]) -> str | None:
        """Names a negative argument that the conditions contain, if there is one."""
        contained = (each for each in self.negatives if each.are_in(conditions))
        return next((f"contains the negative argument {each.text}" for each in contained), None)

    def is_ab_covered(self, rule: Found, through: Premises | None = None) -> bool:
        """The rule holds for the row, with a positive argument, if any, and no negative one."""
        if rule.label != self.label or not self.satisfies(rule.conditions):
            return False
        positives = [through] if through else self.positives
        is_explained = not positives or any(each.are_in(rule.conditions) for each in positives)
        return is_explained and not self.objection(rule.conditions)


def leave_out(training: Training, argument: str, cause: str) -> None:
    note = f'Left out the argument "{argument}". {cause}'
    training.details.setdefault("unused_arguments", []).append(note)
    training.note(note)


def argued_examples(training: Training) -> list[Example]:
    by_row: dict[str, tuple[Cells, list[Argument]]] = {}
    for row, argument in _true_arguments(training):
        label = training.label_of(argument.label)
        if label in training.labels and _can_be_followed(training, argument):
            by_row.setdefault(repr(row), (row, []))[1].append(argument)
    ids = {name: _place(training, row) for name, (row, _) in by_row.items()}
    examples = []
    for name, (row, arguments) in by_row.items():
        positives, negatives = (
            [premises_of(training, each) for each in arguments if each.is_positive == wanted]
            for wanted in (True, False)
        )
        label = training.label_of(arguments[0].label)
        examples.append(
            Example(ids[name], key_text(arguments[0].key_value), row, label, positives, negatives)
        )
    return examples


def _true_arguments(training: Training) -> Iterator[tuple[Cells, Argument]]:
    """Only training rows are looked at, so nothing of a held-out row gets through."""
    population, texts = training.population, defaultdict(list)
    for argument in training.settings.arguments or []:
        texts[argument["key_column"]].append(argument["text"])
    is_any_outside = False
    for key_name, own in texts.items():
        claims = {text: parse_claim(text) for text in own}
        if population.table.find_column(key_name) is None:
            for text in claims:
                leave_out(training, text, f"Its key column {key_name} is gone.")
            continue
        keys = (claim.key for claim in claims.values())
        rows = ArguedRows.by_text(population, key_name, keys, training=True)
        for text, claim in claims.items():
            try:
                if value_of(rows.key, claim.key) not in rows.rows:
                    is_any_outside = True
                    continue
                arguments = rows.arguments(claim)
                check_agreement(arguments)
            except SqlsqError as error:
                leave_out(training, text, str(error))
                continue
            yield from ((rows.row(claim), argument) for argument in arguments)
    if is_any_outside:
        training.note("Left out the arguments about rows that are not training rows.")


def _can_be_followed(training: Training, argument: Argument) -> bool:
    """No rule can contain a negative argument that fails this, so that needs no note."""
    usable = {attribute.name for attribute in training.population.columns.attributes}
    causes = [
        f"The run does not use {reason.attribute.name}."
        for reason in argument.reasons
        if reason.attribute.name not in usable
    ]
    if argument.is_positive:
        if not training.settings.negation and any(r.operator == "<>" for r in argument.reasons):
            causes.append("--no-negation forbids <>.")
        for cause in causes[:1]:
            leave_out(training, argument.name, cause)
    return not causes


def _place(training: Training, row: Cells) -> int:
    """The row's id in the work table. If the sample has missed the row, it is added."""
    if (found := work_id(training, row)) is not None:
        return found
    columns, session = training.population.columns, training.session
    cells = {attribute: row[attribute.name] for attribute in (*columns.attributes, columns.target)}
    sample, class_value = training.sample, row[columns.target.name]
    label = training.label_of(class_value)

    def in_grains(weight: float) -> float:
        return max(1, round(weight / sample.grain)) * sample.grain

    amount = in_grains(
        (float(row[columns.count.name]) if columns.count else 1) * sample.weight_scale
    )
    matters = float(row[columns.weight.name]) if columns.weight else 1
    weight = in_grains(amount * matters / math.prod(training.population.weight_unit))
    amounts = {**sample.amounts, class_value: sample.amounts.get(class_value, 0) + weight}
    training.sample = replace(sample, amounts=amounts, rows=sample.rows + 1)
    add = statement(
        "abcn2/add_row",
        work=training.table,
        values=", ".join(
            f"{sql_of(DUCKDB.literal(value))} AS {work_name(attribute)}"
            for attribute, value in cells.items()
            if value is not None
        ),
        label=label,
        amount=double(amount),
        w=double(in_grains(weight * training.class_weights[label])),
        cells=[training.codebook.added_cell(each, cells[each]) for each in training.attributes],
    )
    return int(session.value(add, "add an argued row to the sample"))
