"""Makes a model of a draft, once the target and its classes are known."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Decimal

from sqlsq.core.errors import SqlsqError, suggestion
from sqlsq.exchange.drafts import Draft, DraftCombination, DraftRule, Effect, factor_of, vote_of
from sqlsq.model.attributes import Columns, Family, Value, spell
from sqlsq.model.parsing import value_of
from sqlsq.model.points import Scorecard
from sqlsq.model.rules import ONE, ZERO, AllOf, Body, Combination, Model, Resolution, Rule, parts_of
from sqlsq.model.scanner import Mistake, excerpt
from sqlsq.model.text import CUT_OFF_WORDS
from sqlsq.model.thresholds import single_precision
from sqlsq.targets.classes import MOST_CLASSES

_COUNT_AFRESH = "Delete all combinations to have them counted afresh."


def assemble(draft: Draft, columns: Columns, present: Sequence[Value]) -> Model:
    """`present` are the source's classes, commonest first. Only stated votes are in `weights`."""
    assembly = _Assembly(draft, columns, draft.resolution or _implied_resolution(draft))
    line = draft.classes_line
    try:
        assembly.order_classes(present)
        assembly.find_event(present)
        for stated in draft.rules:
            line = stated.line
            assembly.add(stated)
        for combination in draft.combinations:
            line = combination.line
            assembly.add_combination(combination)
        assembly.check_combinations()
        line = draft.classes_line
        shifts = {assembly.label(name): shift for name, shift in draft.shifts}
    except Mistake as mistake:
        raise draft.refusal(line, mistake) from None
    rules, resolution = assembly.rules, assembly.resolution
    if resolution.is_cumulative and assembly.default_line is None:
        # Without it, a row on which no rule holds would have no scores at all.
        rules.append(
            Rule(AllOf(), 0, {0: ONE} if resolution is Resolution.MULTIPLIED_FACTORS else {})
        )
    effects = {rule.effect[0] for rule in draft.rules if rule.effect}
    is_number, is_summed = columns.target.ordered, resolution is Resolution.SUMMED_WEIGHTS
    model = Model(
        columns.target,
        tuple(assembly.labels),
        tuple(rules),
        resolution,
        tuple(assembly.combinations.values()),
        assembly.event,
        draft.scale,
        shifts,
        has_points=is_summed and (draft.has_points or "points" in effects or is_number),
        ranks=assembly.event is not None and (draft.ranks or "risk" in effects or is_summed),
        base_score=draft.base_score,
    )
    has_bands = resolution.is_cumulative and (is_number or Scorecard.of(model) is not None)
    return _on_its_scale(replace(model, has_bands=has_bands), draft)


def _implied_resolution(draft: Draft) -> Resolution:
    effects = {rule.effect[0] for rule in draft.rules if rule.effect}
    if "factor" in effects:
        return Resolution.MULTIPLIED_FACTORS
    is_weighted = any(rule.conclusion is None and rule.votes is not None for rule in draft.rules)
    return (
        Resolution.SUMMED_WEIGHTS if is_weighted or "points" in effects else Resolution.FIRST_MATCH
    )


def _on_its_scale(model: Model, draft: Draft) -> Model:
    if not (draft.cut_off or draft.points_scale or draft.base_score is not None):
        return model
    if not (card := Scorecard.of(model)):
        raise SqlsqError(f"{draft.origin} has a scale or a cut-off, but its rules give no points.")
    if draft.cut_off:
        word, points = draft.cut_off
        sides = [CUT_OFF_WORDS[card.sign, tie] for tie in (False, True)]
        if word not in sides:
            raise SqlsqError(
                f"{draft.origin}: on this scale, rows are flagged {' or '.join(sides)} the cut-off."
            )
        card = replace(card, model=card.with_cut_off(points, flags_a_tie=word == sides[1]))
    if draft.points_scale and len(model.classes) > 2:
        raise SqlsqError(f"{draft.origin} has a scale, which is for two classes. Use log-odds:.")
    return card.with_scale(*draft.points_scale) if draft.points_scale else card.model


class _Assembly:
    def __init__(self, draft: Draft, columns: Columns, resolution: Resolution) -> None:
        self.draft, self.columns, self.resolution = draft, columns, resolution
        self.labels: dict[Value, int] = {}
        self.rules: list[Rule] = []
        self.combinations: dict[tuple[int, ...], Combination] = {}
        self.default_line: int | None = None
        self.event: int | None = None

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
        if stated.effect and stated.conclusion is None:
            self.rules.append(self._of_the_event(stated.body, *stated.effect))
            return
        votes = self._votes(stated)
        if stated.conclusion is not None:
            label = self.label(stated.conclusion)
        elif len(votes) == 1:
            [label] = votes
        else:
            label = max(range(len(self.labels)), key=lambda at: (votes.get(at, ZERO), -at))
        self.rules.append(Rule(stated.body, label, {at: v for at, v in votes.items() if v}))

    def find_event(self, present: Sequence[Value]) -> None:
        if self.draft.event is not None:
            self.event = self.label(self.draft.event)
        elif len(self.labels) == len(present) == 2:
            self.event = self.labels[present[1]]

    def _of_the_event(self, body: Body, effect: Effect, size: Decimal) -> Rule:
        """A tier that is not flagged, whose risk is counted afresh, or a scorecard's rule."""
        wanted = Resolution.FIRST_MATCH if effect == "risk" else Resolution.SUMMED_WEIGHTS
        if effect == "factor" or self.resolution is not wanted:
            raise Mistake(f"rules for a class under {self.resolution.value} have no {effect}.")
        if self.event is None:
            raise Mistake(f"name the class that has this {effect} in a line such as event: yes.")
        is_for_it = effect == "points" and self.draft.base_score is None
        label = self.event if is_for_it else int(self.event == 0)
        return Rule(body, label, {label: size} if size else {})

    def _amount(self, stated: DraftRule) -> Decimal:
        """What a rule of a list predicts for a number, or what one of a sum adds."""
        name = self.columns.target.name
        if self.resolution is Resolution.FIRST_MATCH and stated.conclusion and not stated.votes:
            return vote_of(stated.conclusion)
        if self.resolution is Resolution.MULTIPLIED_FACTORS:
            if stated.effect and stated.effect[0] == "factor":
                return stated.effect[1]
            if stated.conclusion and not (len(stated.body) or stated.votes):
                return factor_of(stated.conclusion)
        match stated.votes:
            case [(voted, amount)] if (
                self.resolution.is_cumulative and voted.lower() == name.lower()
            ):
                is_factor = self.resolution is Resolution.MULTIPLIED_FACTORS
                return factor_of(str(amount)) if is_factor else amount
        raise Mistake(
            f"{name} is a number, so rules end all like THEN {name} = 12, all like"
            f" THEN {name} +12 or all like THEN {name} × 1.2. For classes, add --target-kind class."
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
        if self.resolution is Resolution.MULTIPLIED_FACTORS:
            raise Mistake(f"factors are for a number, and {self.columns.target.name} is a class.")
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
