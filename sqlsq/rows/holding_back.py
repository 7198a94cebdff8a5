"""Keeps some of a sample from a search, to judge what the search finds."""

from collections.abc import Sequence

from sqlsq.db.statements import double, statement
from sqlsq.model.attributes import Attribute, work_name
from sqlsq.rows.population import Population


def parted(
    population: Population, table: str, content: Sequence[Attribute], share: float, grain: float
) -> list[str]:
    """Two tables like this one: the rows to search, and that share to judge on.

    A row's side follows from its `content`, and a group stays on one side.
    """
    group, scratch = population.columns.group, population.engine.scratch
    seeded = [*map(work_name, [group] if group else content), str(population.options.seed)]
    parts = [scratch.name("searched"), scratch.name("judged")]
    for is_back, part in zip((False, True), parts, strict=True):
        create = statement(
            "rows/create_part",
            part=part,
            work=table,
            content=", ".join(seeded),
            by_row=group is None,
            share=double(share),
            is_back=is_back,
            grain=double(grain),
        )
        scratch.session.execute(create, "hold rows back")
    return parts
