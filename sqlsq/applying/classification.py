"""Builds the query that adds a prediction, its probability and its rules to a source's rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from sqlglot import exp

from sqlsq.db.catalog import Table
from sqlsq.db.trees import column, named, select
from sqlsq.engines.base import Engine
from sqlsq.model.rules import Model
from sqlsq.targets import target_of
from sqlsq.targets.base import Outputs
from sqlsq.voting.classifying import Classifying
from sqlsq.voting.flat import FlatVotes


def free_names(table: Table, wanted: Sequence[str], longest: int | None = None) -> list[str]:
    """Names for added columns, cut to `longest` bytes. One that is taken gets the prefix sq_."""
    taken = {column.name.lower() for column in table.columns}
    names: list[str] = []
    for name in wanted:
        if longest and len(name.encode()) > longest:
            # Numbered, because two long names may differ only at their ends.
            name = f"{name.encode()[: longest - 12].decode(errors='ignore')}_{len(names) + 1}"
        while name.lower() in taken:
            name = f"sq_{name}"
        taken.add(name.lower())
        names.append(name)
    return names


@dataclass(frozen=True)
class Classification:
    """`model` is bound to `table`, and `rows` is a query for the rows of it to classify.

    With `priors`, the classes' shares in training, the majority fills in where the model abstains.
    """

    engine: Engine
    run: str
    model: Model
    table: Table
    rows: exp.Select
    priors: Sequence[float] | None = None
    probabilities: bool = False
    more: Sequence[str] = ()  # of the columns that an export can add

    @cached_property
    def _outputs(self) -> Outputs:
        engine = self.engine
        votes = FlatVotes(self.model, engine.predicates)
        classifying = Classifying(
            engine.session, self.run, votes, self.rows, engine.holds_votes, self.priors
        )
        target = target_of(self.model)
        rows, columns = target.outputs(classifying, self.probabilities)
        more = {name: target.exported(name, votes) for name in self.more if name not in columns}
        return Outputs(rows, columns | more)

    @property
    def added(self) -> list[str]:
        return list(self._outputs.columns)

    @cached_property
    def added_names(self) -> list[str]:
        return free_names(self.table, self.added, self.engine.dialect.longest_name)

    def sql(self) -> str:
        """In the engine's dialect."""
        rows, added = self._outputs
        own = [column(each.name) for each in self.table.columns]
        return self.engine.render(
            select([*own, *map(named, added.values(), self.added_names)], rows)
        )
