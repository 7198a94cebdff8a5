"""A model's votes as plain SQL expressions over a row, for evaluations, engines and exports.

Votes are scaled to whole numbers. Those add up exactly on every engine, so a tie is a tie
everywhere.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import starmap

from sqlglot import exp

from sqlsq.core.errors import SqlsqError
from sqlsq.db.trees import call, case, either, lookup, number, product, total
from sqlsq.dialects.predicates import Predicates
from sqlsq.model.rules import SMOOTHING_ROWS, Combination, Model, Resolution, Rule

# Spells a class's position, or a rule's number, as the caller wants it in the result.
Spelling = Callable[[int], exp.Expr]
# Whole votes by the voter's number.
Votes = Mapping[int, int]
# Up to this many rules times classes, an engine that copies the operand of a CASE copes with it.
_SMALL_MODEL = 1000
# Under covered-rows a rule is spelled once for each combination that holds it.
_MOST_SPELLED_CONDITIONS = 50_000
# PostgreSQL takes an underflow for an error.
_LEAST_EXPONENT = -700


class FlatVotes:
    """With `readable`, a small model gets a plain CASE even where a list would run faster.

    `remarks` tell a reader how the last `verdict` works.
    """

    def __init__(self, model: Model, predicates: Predicates, readable: bool = False) -> None:
        self.model, self.predicates, self.dialect = model, predicates, predicates.dialect
        self.remarks: list[str] = []
        self._readable = readable
        self._votes, self.scale = _whole_votes(model, lambda voter: voter.weights)

    def class_value(self, label: int) -> exp.Expr:
        return self.dialect.class_value(self.model.target, self.model.classes[label])

    def verdict(self, spelling: Spelling = number) -> exp.Expr:
        """The winning class's position; NULL where the model abstains."""
        model, self.remarks = self.model, []
        if model.resolution.one_rule_decides:
            return self.deciding_rule(
                lambda at: _noted(spelling(model.rules[at - 1].winning_label), f"rule {at}")
            )
        ties_abstain = model.resolution is Resolution.MOST_RULES
        if not any(self._votes):
            return self._unvoted(spelling)
        if len(self._votes) == 2 and (self._unvoted_label == 0 or ties_abstain):
            verdict = self._by_lead(spelling)
        else:
            verdict = (self._by_sole_winner if ties_abstain else self._by_first_winner)(spelling)
        if self.scale > 1:
            self.remarks.append(f"Votes are multiplied by {self.scale}, so that sums are exact.")
        return verdict

    def deciding_rule(self, spelling: Spelling = number) -> exp.Expr:
        """Where one rule decides: its number, from 1. NULL if none does."""
        numbered = list(enumerate(self.model.rules, start=1))
        by_margin = self.model.resolution is Resolution.LARGEST_MARGIN
        if by_margin and len(numbered) > 1:
            margins = [self.predicates.margin(rule.body) for _, rule in numbered]
            return self.dialect.beside_largest(margins, [spelling(at) for at, _ in numbered])
        branches: list[tuple[exp.Expr, exp.Expr]] = []
        for at, rule in numbered:
            if rule.is_default or by_margin:
                return case(branches, spelling(at))
            branches.append((self.predicates.body(rule.body), spelling(at)))
        return case(branches)

    def fired_rules(self) -> exp.Expr:
        """Where several rules vote: the list of the numbers of those that vote on a row."""
        voters = self.model.voting_rules
        marks = [case([(self.predicates.body(rule.body), number(at))]) for at, rule in voters]
        listed = exp.Array(expressions=marks or [exp.cast(exp.Null(), "INT")])
        fired, default = self.dialect.without_nulls(listed), self.model.waiting_default
        if default is None:
            return fired
        any_fired = self.dialect.unless_empty(fired, no_rules())
        return exp.Coalesce(this=any_fired, expressions=[exp.Array(expressions=[number(default)])])

    def class_sums(self) -> list[exp.Expr]:
        """Where several rules vote: each class's sum of whole votes."""
        return self._sums(self._votes)

    def signed_sum(self, signs: Mapping[int, int]) -> exp.Expr:
        """Of the votes for some classes, each times its sign. It is whole if they are."""
        votes = {
            at: sum(sign * self._votes[label].get(at, 0) for label, sign in signs.items())
            for at, _ in self.model.voters
        }
        whole = self._sum(votes, self._whole_type(self._votes))
        return whole if self.scale == 1 else _divided(whole, self.scale)

    def shares(self, sums: list[exp.Expr]) -> list[exp.Expr]:
        """Each class's probability, in one expression. `sums` hold the `class_sums`."""
        evidence = self.evidence(sums)
        whole = exp.Paren(this=total([part.copy() for part in evidence]))
        return [
            exp.Div(this=exp.paren(part), expression=whole.copy(), typed=True) for part in evidence
        ]

    def evidence(self, sums: list[exp.Expr]) -> list[exp.Expr]:
        """Each class's probability, times a common factor. `sums` hold the `class_sums`."""
        model, dialect = self.model, self.dialect

        def top() -> exp.Expr:
            return dialect.greatest([each.copy() for each in sums])

        if model.resolution is Resolution.SUMMED_WEIGHTS:
            odds = [self._log_odds(label, each) for label, each in enumerate(sums)]
            gaps = (
                exp.Sub(this=o, expression=dialect.greatest([v.copy() for v in odds])) for o in odds
            )
            return [call("EXP", dialect.greatest([gap, number(_LEAST_EXPONENT)])) for gap in gaps]
        evidence = self._summed_counts()
        if default := model.waiting_default:
            is_idle = exp.EQ(this=top(), expression=number(0))
            own = model.rules[default - 1].counts
            evidence = [
                case([(is_idle.copy(), dialect.double(float(own.get(label, 0))))], summed)
                for label, summed in enumerate(evidence)
            ]
        return self._smoothed(evidence)

    def voted_evidence(self) -> list[exp.Expr]:
        """`evidence` where some rule votes. If it can, it names each vote only once."""
        model = self.model
        if model.resolution is not Resolution.SUMMED_WEIGHTS:
            return self._smoothed(self._summed_counts())
        votes = max(sum(map(abs, own.values())) for own in self._votes) / self.scale
        shift = max(map(abs, model.shifts.values()), default=0)
        # Beyond this, a quotient of two such powers could underflow.
        if votes * abs(model.scale) + shift > -_LEAST_EXPONENT / 2:
            return self.evidence(self.class_sums())
        return [call("EXP", self._log_odds(*each).this) for each in enumerate(self.class_sums())]

    def _summed_counts(self) -> list[exp.Expr]:
        counts, scale = _whole_votes(self.model, lambda voter: voter.counts)
        return [_divided(count, scale) for count in self._sums(counts)]

    def _smoothed(self, counts: list[exp.Expr]) -> list[exp.Expr]:
        prior = SMOOTHING_ROWS / len(counts)
        return [exp.Add(this=part, expression=self.dialect.double(prior)) for part in counts]

    def _log_odds(self, label: int, votes: exp.Expr) -> exp.Expr:
        odds, double = _divided(votes.copy(), self.scale), self.dialect.double
        if self.model.scale != 1:
            odds = exp.Mul(this=odds, expression=double(self.model.scale))
        if shift := self.model.shifts.get(label):
            odds = exp.Add(this=odds, expression=exp.paren(double(shift)))
        return exp.Paren(this=odds)

    def amount(self) -> exp.Expr:
        """A sum of amounts is one division of whole numbers, which every engine rounds alike."""
        if self.model.resolution is Resolution.FIRST_MATCH:
            amounts = [float(rule.weights.get(rule.label, 0)) for rule in self.model.rules]
            return self.deciding_rule(
                lambda at: _noted(self.dialect.double(amounts[at - 1]), f"rule {at}")
            )
        if self.model.resolution is Resolution.MULTIPLIED_FACTORS:
            return self._product()
        [votes] = self.class_sums()
        if self.scale == 1:
            return exp.cast(votes, "DOUBLE", copy=False)
        self.remarks = [f"Amounts are multiplied by {self.scale}, so that their sum is exact."]
        return _divided(votes, self.scale)

    def _product(self) -> exp.Expr:
        """In the order of the rules, as the stored macros multiply them."""

        def factor(at: int, rule: Rule) -> exp.Expr:
            own = self.dialect.double(float(rule.weights.get(rule.label, 0)))
            if not rule.is_default:
                own = case([(self.predicates.body(rule.body), own)], number(1))
            return _noted(own, f"rule {at}")

        factors = [*starmap(factor, self.model.voting_rules)]
        return exp.cast(product(factors), "DOUBLE", copy=False)

    def _by_lead(self, spelling: Spelling) -> exp.Expr:
        first, second = self._votes
        leads = {at: second.get(at, 0) - first.get(at, 0) for at in sorted({*first, *second})}
        lead = self._sum(leads, self._whole_type(self._votes))
        self.remarks.append(
            "Of the two classes, a positive vote is for one and a negative for the other."
        )
        if self.model.resolution is Resolution.MOST_RULES:
            return lookup(call("SIGN", lead), [(1, spelling(1)), (-1, spelling(0))])
        wins = exp.GT(this=exp.Paren(this=lead), expression=number(0))
        return case([(wins, spelling(1))], spelling(0))

    def _by_first_winner(self, spelling: Spelling) -> exp.Expr:
        """The last digits of a score name its class, so each sum is written only once."""
        # None stands for the verdict on a row without votes.
        labels: list[int | None] = [None, *(at for at, votes in enumerate(self._votes) if votes)]
        if self.model.resolution is Resolution.SUMMED_WEIGHTS:
            labels = list(range(len(self._votes)))
        codes = dict(zip(labels, range(len(labels), 0, -1), strict=True))
        base = _power_of_ten_above(len(labels))
        # The lift below is at most ten times the votes.
        wide = self._whole_type(self._votes, 11 * base)
        best = self.dialect.greatest(
            [self._score(c, base, code, wide) for c, code in codes.items()]
        )
        # Engines disagree on the remainder of a negative number.
        if deficit := min(-sum(min(vote, 0) for vote in votes.values()) for votes in self._votes):
            best = exp.Add(this=best, expression=_whole(base * _power_of_ten_above(deficit), wide))
        ends = [
            (code, self._unvoted(spelling) if label is None else spelling(label))
            for label, code in codes.items()
        ]
        self.remarks += [
            f"A class scores {base} times its votes plus its code, which breaks ties.",
            "So the best score ends in the code of the winner.",
        ]
        return self._lookup(self.dialect.remainder(best, base), ends)

    def _by_sole_winner(self, spelling: Spelling) -> exp.Expr:
        labels = [label for label, votes in enumerate(self._votes) if votes]
        codes = {label: code for code, label in enumerate(labels, start=1)}
        base = _power_of_ten_above(len(labels))
        wide = self._whole_type(self._votes, 2 * base**2)

        def best(factor: int) -> exp.Expr:
            scores = [self._score(c, base**2, factor * code, wide) for c, code in codes.items()]
            return self.dialect.greatest([*scores, number(0)])

        ends = [((base + 1) * code, spelling(label)) for label, code in codes.items()]
        self.remarks += [
            "The best score is found twice: a tie goes once to the last class, once to the first.",
            f"Their difference is those two codes, as in {base + 1} where class 1 wins alone.",
        ]
        return self._lookup(exp.Sub(this=best(base), expression=best(-1)), ends)

    def _score(self, label: int | None, factor: int, code: int, wide: str | None) -> exp.Expr:
        if label is None:
            return _noted(number(code), "wins if no rule holds")
        if not self._votes[label]:
            return number(code)
        votes = exp.Paren(this=self._sum(self._votes[label], wide))
        scaled = exp.Mul(this=number(factor), expression=votes)
        return (exp.Sub if code < 0 else exp.Add)(this=scaled, expression=number(abs(code)))

    def _sums(self, by_class: Sequence[Votes]) -> list[exp.Expr]:
        wide = self._whole_type(by_class)
        return [self._sum(votes, wide) for votes in by_class]

    def _sum(self, votes: Votes, wide: str | None) -> exp.Expr:
        if self.model.resolution is Resolution.COVERED_ROWS:
            return self._sum_of_combinations(votes, wide)

        def term(at: int, vote: int) -> exp.Expr:
            rule, cast = self.model.rules[at - 1], _whole(vote, wide)
            if not rule.is_default:
                cast = case([(self.predicates.body(rule.body), cast)], number(0))
            return _noted(cast, f"rule {at}")

        return total([term(at, vote) for at, vote in votes.items() if vote])

    def _sum_of_combinations(self, votes: Votes, wide: str | None) -> exp.Expr:
        """A combination votes where any of its rules holds."""
        rules, combinations = self.model.rules, self.model.combinations
        spelled = sum(
            len(rules[at - 1].body) * len(c.weights) for c in combinations for at in c.rules
        )
        if spelled > _MOST_SPELLED_CONDITIONS:
            raise SqlsqError(
                f"These rules overlap in {len(combinations):,} ways, too many to spell out"
                " covered-rows in one SQL expression. Classify in DuckDB, or export them as text"
                " and import them with the resolution summed-counts."
            )

        def term(numbers: Sequence[int], vote: int) -> exp.Expr:
            holds = either(self.predicates.body(rules[at - 1].body) for at in numbers)
            cast = case([(holds, _whole(vote, wide))], number(0))
            return _noted(cast, f"the rows of rule {' and '.join(map(str, numbers))}")

        return total([term(combinations[at - 1].rules, vote) for at, vote in votes.items() if vote])

    def _lookup(self, code: exp.Expr, ends: Sequence[tuple[int, exp.Expr]]) -> exp.Expr:
        if self._readable and len(ends) * len(self.model.rules) < _SMALL_MODEL:
            return lookup(code, ends)
        return self.dialect.long_lookup(code, ends)

    def _whole_type(self, by_class: Sequence[Votes], factor: int = 1) -> str | None:
        """The type that holds every sum of the votes times `factor`."""
        cast = sum(abs(vote) for votes in by_class for vote in votes.values())
        return self.dialect.whole_type((cast + 1) * factor)

    @property
    def _unvoted_label(self) -> int | None:
        """The class of a row on which no class has a vote."""
        if self.model.resolution is Resolution.SUMMED_WEIGHTS:
            return 0
        default = self.model.waiting_default
        return None if default is None else self.model.rules[default - 1].winning_label

    def _unvoted(self, spelling: Spelling) -> exp.Expr:
        return exp.Null() if self._unvoted_label is None else spelling(self._unvoted_label)


def no_rules() -> exp.Expr:
    return exp.cast(exp.Array(expressions=[]), "INT[]", dialect="duckdb")


def _whole_votes(
    model: Model, votes_of: Callable[[Rule | Combination], Mapping[int, Decimal]]
) -> tuple[list[dict[int, int]], int]:
    """Each class's votes, and the power of ten that made them whole."""
    voters = model.voters
    scale = _whole_scale(vote for _, rule in voters for vote in votes_of(rule).values())
    by_class: list[dict[int, int]] = [{} for _ in model.classes]
    for at, rule in voters:
        for label, vote in votes_of(rule).items():
            if vote:
                by_class[label][at] = int(Fraction(vote) * scale)
    return by_class, scale


def _whole_scale(votes: Iterable[Decimal]) -> int:
    scale = 1
    for denominator in {vote.as_integer_ratio()[1] for vote in votes}:
        while scale % denominator:
            scale *= 10
    return scale


def _whole(value: int, wide: str | None) -> exp.Expr:
    digits = number(value) if abs(value) < 2**63 else exp.Literal.string(value)
    return exp.cast(digits, wide, copy=False) if wide else digits


def _divided(votes: exp.Expr, scale: int) -> exp.Expr:
    return exp.Div(this=exp.cast(votes, "DOUBLE", copy=False), expression=number(scale), typed=True)


def _noted(tree: exp.Expr, note: str) -> exp.Expr:
    tree.comments = [note]
    return tree


def _power_of_ten_above(count: int) -> int:
    return int(10 ** len(str(count)))
