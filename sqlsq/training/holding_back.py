"""Keeps some of the work table from a search, to judge what the search finds."""

from dataclasses import replace

from sqlsq.db.statements import statement
from sqlsq.training.sampling import work_name
from sqlsq.training.workspace import Training


def held_back(training: Training, share: float) -> tuple[Training, Training]:
    """The rows to search, and the rows to judge on. A group stays on one side."""
    columns, sample = training.population.columns, training.sample
    content = [columns.group] if columns.group else [*training.attributes, columns.target]
    seeded = ", ".join([*map(work_name, content), str(training.seed)])
    parts = []
    for is_back in (False, True):
        table = training.scratch.name("part")
        create = statement(
            "training/create_part",
            part=table,
            work=training.table,
            content=seeded,
            by_row=columns.group is None,
            share=f"{share}e0",
            is_back=is_back,
            grain=f"{sample.grain:.17e}",
        )
        training.session.execute(create, "hold rows back")
        totals: dict[int, float] = dict(
            training.session.rows(f"SELECT y, sum(w) FROM {table} GROUP BY y", "count the classes")
        )
        amounts = {
            training.classes[y]: w / training.class_weights[y] for y, w in sorted(totals.items())
        }
        parts.append(replace(training, table=table, sample=replace(sample, amounts=amounts)))
    return parts[0], parts[1]
