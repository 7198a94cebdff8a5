"""Makes a model of a draft, once the target and its classes are known."""

from collections.abc import Mapping, Sequence
from decimal import Decimal

from sqlsq.core.errors import suggestion
from sqlsq.exchange.drafts import Draft, DraftCombination, DraftRule, vote_of
from sqlsq.model.attributes import Columns, Family, Value, spell
from sqlsq.model.parsing import value_of
from sqlsq.model.rules import ZERO, AllOf, Combination, Model, Resolution, Rule, parts_of
from sqlsq.model.scanner import Mistake, excerpt
from sqlsq.model.thresholds import single_precision
from sqlsq.targets.classes import MOST_CLASSES

_COUNT_AFRESH = "Delete all combinations to have them counted afresh."


def assemble(draft: Draft, columns: Columns, present: Sequence[Value]) -> Model:
    """`present` are the source's classes, commonest first. Only stated votes are in `weights`."""
    is_weighted = any(rule.conclusion is None for rule in draft.rules)
    implied = Resolution.SUMMED_WEIGHTS if is_weighted else Resolution.FIRST_MATCH
    assembly = _Assembly(draft, columns, draft.resolution or implied)
    line = draft.classes_line
    try:
        assembly.order_classes(present)
        for stated in draft.rules:
            line = stated.line
            assembly.add(stated)
        for combination in draft.combinations:
            line = combination.line
            assembly.add_combination(combination)
        assembly.check_combinations()
        line = draft.classes_line
        event, shifts = assembly.event(present), {assembly.label(c): s for c, s in draft.shifts}
    except Mistake as mistake:
        raise draft.refusal(line, mistake) from None
    rules = assembly.rules
    if assembly.resolution is Resolution.SUMMED_WEIGHTS and assembly.default_line is None:
        # Without it, a row on which no rule holds would have no scores at all.
        rules.append(Rule(AllOf(), 0))
    classes, combinations = tuple(assembly.labels), tuple(assembly.combinations.values())
    return Model(
        columns.target,
        classes,
        tuple(rules),
        assembly.resolution,
        combinations,
        event,
        draft.scale,
        shifts,
        draft.has_points
        or (columns.target.ordered and assembly.resolution is Resolution.SUMMED_WEIGHTS),
    )


class _Assembly:
    def __init__(self, draft: Draft, columns: Columns, resolution: Resolution) -> None:
        self.draft, self.columns, self.resolution = draft, columns, resolution
        self.labels: dict[Value, int] = {}
        self.rules: list[Rule] = []
        self.combinations: dict[tuple[int, ...], Combination] = {}
        self.default_line: int | None = None

    def order_classes(self, present: Sequence[Value]) -> None:
        """The file's order comes first, because it decides ties."""
        # The source's own values, since 1.50 equals 1.5 but is spelled otherwise.
        own = {value: value for value in present}
        stated = (own.get(value, value) for value in map(self._value, self.draft.classes))
        self.labels = {value: at for at, value in enumerate(dict.fromkeys([*stated, *present]))}
        if len(self.labels) > MOST_CLASSES:
            raise Mistake(f"there are more than {MOST_CLASSES:,} classes, the limit.")

    def add(self, stated: DraftRule) -> None:
        self._check_columns(stated)
        self._check_place(stated)
        if self.columns.target.ordered:
            self.rules.append(Rule(stated.body, 0, {0: self._amount(stated)}))
            return
        votes = self._votes(stated)
        if stated.conclusion is not None:
            label = self.label(stated.conclusion)
        else:
            label = max(range(len(self.labels)), key=lambda at: (votes.get(at, ZERO), -at))
        self.rules.append(Rule(stated.body, label, {at: v for at, v in votes.items() if v}))

    def event(self, present: Sequence[Value]) -> int | None:
        if self.draft.event is not None:
            return self.label(self.draft.event)
        return self.labels[present[1]] if len(self.labels) == len(present) == 2 else None

    def _amount(self, stated: DraftRule) -> Decimal:
        """What a rule of a list predicts for a number, or what one of a sum adds."""
        name = self.columns.target.name
        if self.resolution is Resolution.FIRST_MATCH and stated.conclusion and not stated.votes:
            return vote_of(stated.conclusion)
        if self.resolution is Resolution.SUMMED_WEIGHTS and [
            c.lower() for c, _ in stated.votes or ()
        ] == [name.lower()]:
            return (stated.votes or [])[0][1]
        raise Mistake(
            f"{name} is a number, so rules end either all like THEN {name} = 12 or all like"
            f" THEN {name} +12. For classes, add --target-kind class."
        )

    def add_combination(self, stated: DraftCombination) -> None:
        if self.resolution is not Resolution.COVERED_ROWS:
            raise Mistake(f"only covered-rows has combinations, not {self.resolution.value}.")
        numbers = {_rule_number(text, self.rules) for text in stated.rules}
        rules, votes = tuple(sorted(numbers)), self._by_label(stated.votes)
        _check_counts(votes)
        if not rules or not votes or rules in self.combinations:
            raise Mistake("a combination names some rules and has some votes, and is stated once.")
        self.combinations[rules] = Combination(rules, {at: v for at, v in votes.items() if v})

    def check_combinations(self) -> None:
        """A rule that was added by hand would never vote."""
        named = {number for rules in self.combinations for number in rules}
        for number, rule in enumerate(self.rules, start=1):
            if named and number not in named and not rule.is_default:
                raise Mistake(f"rule {number} is in no combination. {_COUNT_AFRESH}")

    def _by_label(self, stated: Sequence[tuple[str, Decimal]]) -> dict[int, Decimal]:
        votes = {self.label(name): vote for name, vote in stated}
        if len(votes) < len(stated):
            raise Mistake("a class has two votes in one rule.")
        return dict(sorted(votes.items()))

    def _votes(self, stated: DraftRule) -> dict[int, Decimal]:
        votes = self._by_label(stated.votes or ())
        if self.resolution is Resolution.SUMMED_WEIGHTS:
            if stated.votes is None:
                raise Mistake("weights are added up, so this rule needs one, as in THEN yes +0.5.")
            return votes
        if stated.conclusion is None:
            raise Mistake(
                f"a weight needs the resolution summed-weights, not {self.resolution.value}."
            )
        if votes and len(stated.body) and self.resolution is Resolution.COVERED_ROWS:
            raise Mistake("under covered-rows the rows vote, not the rules. Delete these votes.")
        _check_counts(votes)
        return votes

    def _check_columns(self, stated: DraftRule) -> None:
        tested = {part.attribute.name for part in parts_of(stated.body)}
        for role, attribute in (("target", self.columns.target), *self.columns.helpers.items()):
            if attribute.name in tested and role != "time":
                raise Mistake(
                    f"a rule cannot test '{attribute.name}', which is the {role}."
                    + (" If it is not, name the class with --target." if role == "target" else "")
                )

    def _check_place(self, stated: DraftRule) -> None:
        is_default = len(stated.body) == 0
        if self.default_line is not None:
            if self.resolution is Resolution.FIRST_MATCH:
                raise Mistake(
                    f"no row reaches this rule, as the default on line {self.default_line} takes"
                    " them all. Move the default to the end."
                )
            if is_default and self.resolution.default_waits:
                raise Mistake(f"there is a default rule already, on line {self.default_line}.")
        if is_default:
            self.default_line = stated.line

    def _value(self, text: str) -> Value:
        target = self.columns.target
        value = value_of(target, text)
        return single_precision(value) if target.family is Family.FLOAT else value

    def label(self, text: str) -> int:
        try:
            return self.labels[self._value(text)]
        except (KeyError, Mistake):
            hint = suggestion(excerpt(text), map(spell, self.labels))
            source, target = self.draft.table.name, self.columns.target.name
            raise Mistake(
                f"no row of {source} has the class '{excerpt(text)}' in '{target}'.{hint}"
            ) from None


def _check_counts(votes: Mapping[int, Decimal]) -> None:
    if votes and (min(votes.values()) < 0 or not any(votes.values())):
        raise Mistake("votes that are counts cannot be negative, or all be zero.")


def _rule_number(text: str, rules: Sequence[Rule]) -> int:
    number = int(text) if text.isdecimal() and len(text) < 9 else 0
    if not 1 <= number <= len(rules) or rules[number - 1].is_default:
        raise Mistake(f"there is no rule {excerpt(text)} with conditions. {_COUNT_AFRESH}")
    return number
