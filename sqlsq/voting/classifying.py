"""Three ways to each row's verdict within one query, each the quickest for some models."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sqlglot import exp

from sqlsq.db.session import Session
from sqlsq.db.statements import statement
from sqlsq.db.trees import (
    call,
    case,
    column,
    lookup,
    named,
    number,
    select,
    sql_of,
    total,
    verbatim,
)
from sqlsq.voting.flat import FlatVotes, Spelling, no_rules
from sqlsq.voting.joined import Verdict, verdicts, verdicts_query

_RULE = "sqlsq rule"


@dataclass(frozen=True)
class Verdicts:
    """`rows` are the source's, with further columns. The rest is over those."""

    rows: exp.Expr
    winner: Callable[[Spelling], exp.Expr]  # the winning class, spelled as asked
    share: Callable[[int | None], exp.Expr]  # of that class, or else of the winner
    rules: exp.Expr


@dataclass(frozen=True)
class Classifying:
    """With `priors`, the classes' shares in training, the majority fills in where the model
    abstains. `holds_votes` says whether the query can join the run's stored votes.
    """

    session: Session
    run: str
    votes: FlatVotes
    rows: exp.Select
    holds_votes: bool
    priors: Sequence[float] | None = None

    def verdicts(self) -> Verdicts:
        if self.votes.model.resolution.one_rule_decides:
            return self._by_deciding_rule()
        return self._by_join() if self.holds_votes else self._by_sums()

    def voting_rules(self) -> exp.Expr:
        """The list of their numbers, over `rows` themselves."""
        if not self.votes.model.resolution.one_rule_decides:
            return self.votes.fired_rules()
        listed = self.votes.deciding_rule(lambda at: exp.Array(expressions=[number(at)]))
        return exp.Coalesce(this=listed, expressions=[no_rules()])

    def _by_deciding_rule(self) -> Verdicts:
        """Each rule's votes are added up once. A CASE then finds a row's rule, in one scan."""
        model = self.votes.model
        numbers = range(1, len(model.rules) + 1)
        found = verdicts(self.session, self.run, model, [[at] for at in numbers])
        by_rule = dict(zip(numbers, found, strict=True))
        by_rule[0] = Verdict(None, 0, [*self.priors]) if self.priors else Verdict(None, None, None)

        def winner(spelling: Spelling) -> exp.Expr:
            decided = ((at, each.label) for at, each in by_rule.items())
            return lookup(column(_RULE), ((at, spelling(c)) for at, c in decided if c is not None))

        def share(of: int | None) -> exp.Expr:
            def under(verdict: Verdict) -> exp.Expr:
                label = verdict.label if of is None else of
                if label is None or verdict.shares is None:
                    return exp.cast(exp.Null(), "DOUBLE")
                return self.votes.dialect.double(verdict.shares[label])

            return lookup(column(_RULE), ((at, under(each)) for at, each in by_rule.items()))

        rule = exp.Coalesce(this=self.votes.deciding_rule(), expressions=[number(0)])
        has_rule = exp.GT(this=column(_RULE), expression=number(0))
        rules = case([(has_rule, exp.Array(expressions=[column(_RULE)]))], no_rules())
        rows = select([exp.Star(), named(rule, _RULE)], self.rows.copy())
        return Verdicts(rows, winner, share, rules)

    def _by_join(self) -> Verdicts:
        """Rows on which the same rules fire share one join and one vote."""
        model, label, shares = self.votes.model, '"sqlsq label"', '"sqlsq shares"'
        if self.priors:
            label, shares = f"coalesce({label}, 0)", f"coalesce({shares}, {list(self.priors)})"
        patterns = 'SELECT DISTINCT "sqlsq fired" AS fired FROM "sqlsq matched"'
        rows = statement(
            "classify/by_votes",
            rows=sql_of(self.rows.copy()),
            fired=sql_of(self.votes.fired_rules()),
            verdicts=verdicts_query(self.run, model, patterns),
        )

        def winner(spelling: Spelling) -> exp.Expr:
            classes = exp.Array(expressions=[*map(spelling, range(len(model.classes)))])
            return verbatim(f"{sql_of(classes)}[{label} + 1]")

        def share(of: int | None) -> exp.Expr:
            return verbatim(f"{shares}[{label if of is None else of} + 1]")

        return Verdicts(verbatim(f"({rows})"), winner, share, column("sqlsq fired"))

    def _by_sums(self) -> Verdicts:
        """For an engine that cannot reach the stored votes: they travel in the statement."""
        votes, labels = self.votes, range(len(self.votes.model.classes))

        def sums(kind: str) -> list[exp.Expr]:
            return [column(f"sqlsq {kind} {label}") for label in labels]

        def widened(rows: exp.Expr, **kinds: list[exp.Expr]) -> exp.Expr:
            added = [named(v, f"sqlsq {k} {at}") for k in kinds for at, v in enumerate(kinds[k])]
            return select([exp.Star(), *added], rows)

        def share(at: int) -> exp.Expr:
            has_votes = exp.GT(this=call("CARDINALITY", fired.copy()), expression=number(0))
            evidence = sums("evidence")
            part = exp.Div(this=evidence[at], expression=exp.paren(total(evidence)), typed=True)
            prior = votes.dialect.double(self.priors[at]) if self.priors else None
            return case([(has_votes, part)], prior)

        fired, label = column("sqlsq fired 0"), column("sqlsq label 0")
        rows = widened(
            self.rows.copy(),
            weight=votes.class_sums(),
            fired=[votes.fired_rules()],
            label=[exp.cast(votes.verdict(), "INT", copy=False)],
        )
        rows = widened(rows, evidence=votes.evidence(sums("weight")))
        rows = widened(rows, share=[*map(share, labels)])
        label = exp.Coalesce(this=label, expressions=[number(0)]) if self.priors else label
        return Verdicts(
            rows,
            lambda spelling: lookup(label.copy(), ((at, spelling(at)) for at in labels)),
            lambda of: (
                lookup(label.copy(), enumerate(sums("share"))) if of is None else sums("share")[of]
            ),
            fired,
        )
