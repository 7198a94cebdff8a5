"""Builds the query that adds a prediction, its probability and its rules to a source's rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from sqlglot import exp

from sqlsq.applying.flat_votes import FlatVotes, no_rules
from sqlsq.applying.stored_votes import Verdict, verdicts, verdicts_query
from sqlsq.db.catalog import Table
from sqlsq.db.statements import statement
from sqlsq.db.trees import call, case, column, lookup, named, number, select, sql_of, total
from sqlsq.engines.base import Engine
from sqlsq.model.attributes import spell
from sqlsq.model.rules import Model

_RULE = "sqlsq rule"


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

    @property
    def added(self) -> list[str]:
        if self.model.is_number:
            return ["prediction", "rules"]
        by_class = [f"probability_{spell(v)}" for v in self.model.classes if self.probabilities]
        risk = [] if self.model.event is None else ["risk"]
        return ["prediction", "probability", "rules", *by_class, *risk]

    @cached_property
    def added_names(self) -> list[str]:
        return free_names(self.table, self.added, self.engine.dialect.longest_name)

    @property
    def _shown_labels(self) -> list[int]:
        """The classes whose share is a column, after `rules`."""
        every = range(len(self.model.classes) if self.probabilities else 0)
        return [*every, *([] if self.model.event is None else [self.model.event])]

    def sql(self) -> str:
        """In the engine's dialect."""
        if self.model.is_number:
            return self.engine.render(self._by_amounts())
        if self.model.resolution.one_rule_decides:
            return self.engine.render(self._by_deciding_rule())
        return self._by_votes() if self.engine.holds_votes else self.engine.render(self._by_sums())

    def _class(self, label: int | None) -> exp.Expr:
        if label is None:
            return exp.Null()
        dialect, target = self.engine.dialect, self.model.target
        return dialect.typed_as(target, dialect.class_value(target, self.model.classes[label]))

    @cached_property
    def _votes(self) -> FlatVotes:
        return FlatVotes(self.model, self.engine.predicates)

    def _by_deciding_rule(self) -> exp.Expr:
        """Each rule's votes are added up once. A CASE then finds a row's rule, in one scan."""
        numbers = range(1, len(self.model.rules) + 1)
        found = verdicts(self.engine.session, self.run, self.model, [[at] for at in numbers])
        by_rule = dict(zip(numbers, found, strict=True))
        by_rule[0] = (
            Verdict(None, 0, list(self.priors)) if self.priors else Verdict(None, None, None)
        )

        def by_verdict(value: Callable[[Verdict], exp.Expr]) -> exp.Expr:
            return lookup(column(_RULE), ((at, value(verdict)) for at, verdict in by_rule.items()))

        def share(of: int | None, verdict: Verdict) -> exp.Expr:
            """The share of that class, or else of the predicted one."""
            label = verdict.label if of is None else of
            if label is None or verdict.shares is None:
                return exp.cast(exp.Null(), "DOUBLE")
            return self.engine.dialect.double(verdict.shares[label])

        has_rule = exp.GT(this=column(_RULE), expression=number(0))

        added = [
            by_verdict(lambda verdict: self._class(verdict.label)),
            by_verdict(partial(share, None)),
            case([(has_rule, exp.Array(expressions=[column(_RULE)]))], no_rules()),
            *(by_verdict(partial(share, label)) for label in self._shown_labels),
        ]
        rule = exp.Coalesce(this=self._votes.deciding_rule(), expressions=[number(0)])
        matched = select([exp.Star(), named(rule, _RULE)], self.rows.copy())
        return self._with_source_columns(added, matched)

    def _by_votes(self) -> str:
        """Rows on which the same rules fire share one join and one vote."""
        label, shares = "verdict.label", "verdict.shares"
        if self.priors:
            label, shares = f"coalesce({label}, 0)", f"coalesce({shares}, {list(self.priors)})"
        labels = range(len(self.model.classes))
        classes = sql_of(exp.Array(expressions=[self._class(at) for at in labels]))
        added = [f"{classes}[{label} + 1]", f"{shares}[{label} + 1]", "verdict.fired"]
        added += [f"{shares}[{at + 1}]" for at in self._shown_labels]
        patterns = 'SELECT DISTINCT "sqlsq fired" AS fired FROM "sqlsq matched"'
        return statement(
            "classify/by_votes",
            rows=sql_of(self.rows.copy()),
            fired=sql_of(self._votes.fired_rules()),
            verdicts=verdicts_query(self.run, self.model, patterns),
            columns=", ".join(sql_of(column(c.name, "matched")) for c in self.table.columns),
            added=", ".join(
                f"{value} AS {sql_of(column(name))}"
                for value, name in zip(added, self.added_names, strict=True)
            ),
        )

    def _by_sums(self) -> exp.Expr:
        """For an engine that cannot reach the stored votes: they travel in the statement."""
        votes, labels = self._votes, range(len(self.model.classes))

        def sums(kind: str) -> list[exp.Expr]:
            return [column(f"sqlsq {kind} {label}") for label in labels]

        def widened(rows: exp.Expr, **kinds: list[exp.Expr]) -> exp.Expr:
            added = [named(v, f"sqlsq {k} {at}") for k in kinds for at, v in enumerate(kinds[k])]
            return select([exp.Star(), *added], rows)

        def share(at: int) -> exp.Expr:
            has_votes = exp.GT(this=call("CARDINALITY", fired.copy()), expression=number(0))
            evidence = sums("evidence")
            part = exp.Div(this=evidence[at], expression=exp.paren(total(evidence)), typed=True)
            prior = self.engine.dialect.double(self.priors[at]) if self.priors else None
            return case([(has_votes, part)], prior)

        fired, label = column("sqlsq fired 0"), column("sqlsq label 0")
        verdict = exp.cast(votes.verdict(), "INT", copy=False)
        rows = widened(
            self.rows.copy(),
            weight=votes.class_sums(),
            fired=[votes.fired_rules()],
            label=[verdict],
        )
        rows = widened(rows, evidence=votes.evidence(sums("weight")))
        rows = widened(rows, share=[*map(share, labels)])
        label = exp.Coalesce(this=label, expressions=[number(0)]) if self.priors else label
        added = [
            lookup(label.copy(), ((at, self._class(at)) for at in labels)),
            lookup(label, enumerate(sums("share"))),
            fired,
            *(sums("share")[at] for at in self._shown_labels),
        ]
        return self._with_source_columns(added, rows)

    def _by_amounts(self) -> exp.Expr:
        """The stored amounts travel in the statement, as in an export."""
        rules = self._votes.fired_rules
        if self.model.resolution.one_rule_decides:
            rules = self._deciding_rule_as_list
        return self._with_source_columns([self._votes.prediction(), rules()], self.rows.copy())

    def _deciding_rule_as_list(self) -> exp.Expr:
        listed = self._votes.deciding_rule(lambda at: exp.Array(expressions=[number(at)]))
        return exp.Coalesce(this=listed, expressions=[no_rules()])

    def _with_source_columns(self, added: list[exp.Expr], rows: exp.Expr) -> exp.Expr:
        own = [column(source_column.name) for source_column in self.table.columns]
        return select([*own, *map(named, added, self.added_names)], rows)
