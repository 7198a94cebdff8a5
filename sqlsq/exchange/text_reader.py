"""Reads rules as `export --format text` and `rules` print them, or as a person types them."""

import math
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from typing import cast

from sqlsq.core.statistics import log_odds
from sqlsq.exchange.disjunctions import DisjunctionReader
from sqlsq.exchange.drafts import (
    Draft,
    DraftCombination,
    DraftRule,
    DraftScale,
    Effect,
    at_least,
    factor_of,
    finite_number,
    scale_of,
    single,
    vote_of,
)
from sqlsq.exchange.printout import OF_THE_SOURCE, REST_OF_A_LINE, rule_lines
from sqlsq.model.attributes import TEXTS, Attribute
from sqlsq.model.bands import MISSING_TEXT, OTHER_TEXT, ColumnBand, steps_of
from sqlsq.model.conditions import Condition
from sqlsq.model.parsing import OPERATOR, OR, SPELLINGS, Written, check_size, value_of
from sqlsq.model.rules import ZERO, AllOf, Body, Term, WeightedSum, all_of
from sqlsq.model.scanner import ARROW, NUMBER, VOTE, Mistake, keyword
from sqlsq.model.text import CUT_OFF_WORDS

_THEN = f"{keyword('then')}|{ARROW}"
_COALESCE = r"coalesce\s*+\("
_AFTER_A_TERM = r"[-+<>≤≥^²)]"
_DEFAULT = keyword("else|otherwise|always|default")
_LINE_END = r";?[^\S\n]*+(?:(?:#|--)[^\n]*+)?(?:\n|\Z)"
# As in THEN play = yes. It stops short of an ELSE IF in the same line.
_NAMED_TARGET = r"""(?:E?"(?:[^"\n]|"")*+"|\w(?:(?!\s(?:else\s|--))[^\n=<>'"#]){0,200}+)"""
_FACTOR_TARGET = _NAMED_TARGET.replace("=<>", "=<>×*")
_SIGNED = rf"[-+]?[^\S\n]*+{NUMBER}"
_RISK = rf"risk\s++(?:of\s++)?{NUMBER}\s?%"
_LEAST_DOUBLING = 0.01
_RULE_NUMBER = rf"(?:rule\s)?\d++(?:[.):](?=\s)|(?=\s++{keyword('if|else|always')}))"


def read_text(text: str, draft: Draft, first_line: int = 1) -> None:
    reader = _TextReader(rule_lines(text, draft), first_line, draft)
    try:
        while not reader.is_done():
            reader.statement()
    except Mistake as mistake:
        raise draft.refusal(reader.line, mistake) from None


class _TextReader(DisjunctionReader):
    def __init__(self, text: str, first_line: int, draft: Draft) -> None:
        super().__init__(text, draft.has_column, first_line)
        self.draft = draft

    def statement(self) -> None:
        line, draft = self.begin(), self.draft
        if self.take(r"target\s*+:"):
            self._name_target(self.value("a column", in_line=True)[0])
        elif self.take(r"resolution\s*+:"):
            draft.set_resolution(self.value("a resolution", in_line=True)[0])
        elif self.take(r"kind\s*+:\s*+number"):
            draft.states_a_number = True
        elif self.take(r"event\s*+:"):
            draft.event = self.value("a class", in_line=True)[0]
        elif self.take(r"log-odds\s*+:"):
            draft.scale = scale_of(self.expect(NUMBER, "a number", in_line=True))
            unit = self.expect(r"\*\s*+(?:weights|points|votes)", "* weights", in_line=True)
            draft.has_points |= "points" in unit or ("votes" in unit and draft.scale != 1)
            if self.take(",", in_line=True):
                draft.shifts = [(c, float(v)) for c, v in self._votes(self.value("a class")[0])]
        elif self.take(r"scale\s*+:"):
            self._scale()
        elif self.take(r"cut-off\s*+:"):
            self.take("flagged")
            side = self.expect("|".join(CUT_OFF_WORDS.values()), "above, from, below or up to")
            draft.cut_off = side.lower(), vote_of(self._points())
        elif self.take(r"derive\s*+:"):
            draft.scope.define(self.expect(REST_OF_A_LINE, "NAME = SQL", in_line=True))
        elif self.take(rf"(?:{OF_THE_SOURCE})\s*+:"):
            # They were read first, to find the source.
            self.expect(REST_OF_A_LINE, "its value", in_line=True)
        elif self.take(r"special\s*+:"):
            name, _ = self.name("="), self.expect("=", "=")
            draft.set_special(name, self.values())
        elif self.take(r"bands\s++of\s"):
            self._block(line)
        elif self.take(r"classes\s*+:"):
            draft.classes, draft.classes_line = [self.value("a class", in_line=True)[0]], line
            while self.take(",", in_line=True):
                draft.classes.append(self.value("a class")[0])
        elif self.take(r"combination\s++(?=\d[\d, ]*+:)"):
            numbers = self.expect(r"[\d, ]++", "the rules' numbers").replace(",", " ").split()
            self.expect(":", "a colon")
            votes = self._votes(self.value("a class", in_line=True)[0])
            draft.combinations.append(DraftCombination(line, numbers, votes))
        else:
            self._rule(line)
            if self.sees(keyword("else|otherwise"), in_line=True):
                return
        self.expect(_LINE_END, "the end of the line", in_line=True)

    def _points(self) -> str:
        number = self.expect(_SIGNED, "a number of points", in_line=True)
        self.expect("points?", "'points'", in_line=True)
        return "".join(number.split())

    def _scale(self) -> None:
        points, _ = finite_number(self._points()), self.expect("=", "=")
        is_credit = self.take(r"odds\s++of")
        if not is_credit:
            self.expect(r"a\s++risk\s++of", "'a risk of' or 'odds of'")
        chance = finite_number(self.expect(NUMBER, "a number"))
        self.expect(r"to\s++1\s++against" if is_credit else "%", "'to 1 against' or %")
        self.expect(r",\s*+and", "', and'")
        doubling = finite_number(self.expect(NUMBER, "a number"))
        self.expect(r"more\s++double\s++(?:them|the\s++odds)", "'more double the odds'")
        if not (chance > 0 and doubling >= _LEAST_DOUBLING and (is_credit or chance < 100)):
            raise Mistake("odds and points are above 0, and a risk lies between 0% and 100%.")
        odds = -math.log(chance) if is_credit else log_odds(chance / 100)
        self.draft.points_scale = DraftScale(points, odds, doubling)
        self.draft.base_score = points if is_credit else None

    def _block(self, line: int) -> None:
        """An attribute's bands, as `printout` passes them on: up to 3 = -2; over 3 = 0; …"""
        attribute, unit = self.draft.attribute(self.name(r"\[")), self.expect(r"\[\w+\]", "a unit")
        bands, effects = [], []
        while not self.take(r"\[end\]"):
            is_ruled = self.take(r"\[\d+\]")
            bands.append(replace(self._band(attribute), own_rule=1 if is_ruled else None))
            effect = self.expect(r"\[[^\]\n]*+\]", "the band's points")[1:-1].replace(",", "")
            effects.append((factor_of if unit == "[factor]" else vote_of)(effect))
        _check_block(bands)
        for body, step in steps_of(bands, effects, multiplies=unit == "[factor]"):
            if unit == "[amount]":
                self.draft.add(DraftRule(line, body, None, [(self.draft.target or "", step)]))
            else:
                self.draft.add(DraftRule(line, body, None, effect=(cast(Effect, unit[1:-1]), step)))

    def _band(self, attribute: Attribute) -> ColumnBand:
        if self.take(keyword(MISSING_TEXT) + r"(?=\s*+\[)"):
            return ColumnBand(attribute, is_missing=True)
        if self.take(keyword(OTHER_TEXT) + r"(?:\s\(.*\))?"):
            return ColumnBand(attribute)
        low, high = (
            value_of(attribute, self.quoted() or self.expect(r"[^\s\[]++", "a bound"))
            if attribute.ordered and self.take(keyword(word))
            else None
            for word in ("over", "up to")
        )
        if low is None and high is None:
            values = {value_of(attribute, text) for text in self.values()}
            return ColumnBand(attribute, values=tuple(sorted(values)))
        return ColumnBand(attribute, low, high)

    def _rule(self, line: int) -> None:
        """With OR, it is several rules."""
        self.take(_RULE_NUMBER)
        bodies: Sequence[tuple[int, Body]] = [(line, AllOf())]
        if self.take(keyword("else if|elif|if")):
            bodies = self._bodies(line)
        elif self._sees_default():
            self.take(_DEFAULT)
            self.take(f":|{_THEN}", in_line=True)
        elif self.sees(rf"[^\n]*?(?:(?<!\w){_THEN})"):
            bodies = self._bodies(line)
        else:
            raise self.unexpected("a rule such as IF age > 30 THEN yes")
        rule = self._conclusion(DraftRule(line, AllOf(), None))
        adds = rule.votes is not None or (rule.effect and rule.effect[0] != "risk")
        if adds and len(bodies) > 1:
            raise Mistake("each side of an OR is a rule with votes of its own. Write them apart.")
        for start, body in bodies:
            self.draft.add(replace(rule, line=start, body=body))

    def _sees_default(self) -> bool:
        """A rule without IF may start with a column named default."""
        is_column = self.sees(rf"default\s*+(?:{OPERATOR})[^\n]*?(?:{_THEN})")
        return bool(self.sees(_DEFAULT)) and not is_column

    def _bodies(self, line: int) -> Sequence[tuple[int, Body]]:
        body: Body
        if self.take(keyword("true")):
            body = AllOf()
        elif self.take(keyword("at least")):
            body = self._checklist()
        elif self._sees_sum():
            body = self._sum()
        else:
            (_, first), *others = self.disjunction()
            self.expect(_THEN, "AND, OR or THEN")
            return [(start, all_of(each)) for start, each in [(line, first), *others]]
        if self.take(OR):
            raise Mistake("OR joins only plain conditions. Write two rules.")
        self.expect(_THEN, "THEN")
        return [(line, body)]

    def _checklist(self) -> Body:
        needed = self.expect(r"\d++", "a whole number")
        self.expect(keyword("of") + r"(?:\s*+:)?", "'of'")
        is_enclosed = self.take(r"\(")
        conditions = [single(self.stored_conditions())]
        # The printout has one condition a line, and no commas.
        while self.take(",") or (
            self.sees(r"\n", in_line=True) and not self.sees(rf"{_THEN}|\)|\Z|{keyword('if|else')}")
        ):
            conditions.append(single(self.stored_conditions()))
            check_size(len(conditions))
        if is_enclosed:
            self.expect(r"\)", "a closing parenthesis")
        return at_least(needed, conditions)

    def _sees_sum(self) -> bool:
        name = r'(?:\w++|"[^"\n]*+")'
        return bool(self.sees(rf"[-+\[]|{NUMBER}\s*+[*×·]|\(?{name}\s++[-+]\s|\(?{_COALESCE}"))

    def _sum(self) -> WeightedSum:
        terms = [self._term(self.take("[-+]"))]
        while sign := self.take("[-+](?!>)"):
            terms.append(self._term(sign))
            check_size(len(terms))
        operator = self.expect("<=|>=|[<>≤≥]", "+, -, >= or <=")
        operator = SPELLINGS.get(operator, operator)
        threshold = finite_number(self.expect(f"[-+]?{NUMBER}", "a number"))
        if operator in ("<", ">"):
            beside = math.nextafter(threshold, -math.inf if operator == "<" else math.inf)
            threshold = finite_number(repr(beside))
        return WeightedSum(tuple(terms), "<=" if operator[0] == "<" else ">=", threshold)

    def _term(self, sign: str | None) -> Term:
        factor = self.take(rf"{NUMBER}(?=\s*+[*×·])")
        self.take("[*×·]")
        weight = finite_number(f"{sign or ''}{factor or 1}")
        if not self.take(r"\("):
            subject, typical = self._subject()
            return Term(weight, subject, 0.0 if self.take(r"\^2|²") else None, typical)
        subject, typical = self._subject()
        side = self.expect("[-+]", "a square such as (x - 1.5)^2")
        centre = finite_number(self.expect(NUMBER, "a number"))
        self.expect(r"\)\s*+(?:\^2|²)", "the end of a square such as (x - 1.5)^2")
        return Term(weight, subject, centre if side == "-" else -centre, typical)

    def _subject(self) -> tuple[Attribute | Condition, float | None]:
        """With what a missing number counts as."""
        if self.take(_COALESCE):
            attribute = self.draft.number_attribute(self.name(","))
            self.expect(",", "a comma, as in coalesce(age, 40)")
            typical = finite_number(self.expect(f"[-+]?{NUMBER}", "a number"))
            self.expect(r"\)", "a closing parenthesis")
            return attribute, typical
        if not self.take(r"\["):
            return self.draft.number_attribute(self.name(_AFTER_A_TERM)), None
        condition = single(self.stored_conditions())
        self.expect(r"\]", "a closing bracket")
        return condition, None

    def stored_conditions(self) -> list[Condition]:
        return [condition for written in self.condition() for condition in self._stored(written)]

    def _stored(self, written: Written) -> list[Condition]:
        attribute = self.draft.attribute(written.column)
        return self.draft.conditions(attribute, written.operator or "", written.texts)

    def comparison(self, name: str) -> list[Written]:
        # An unknown column is the likelier cause of whatever follows it.
        self.draft.attribute(name)
        return super().comparison(name)

    def operand(self, name: str, in_list: bool = False) -> str:
        attribute, (text, is_guess) = self.draft.attribute(name), self.value()
        if is_guess and attribute.family in TEXTS:
            self.draft.guesses.append((self.line, attribute, text))
        return text

    def _conclusion(self, rule: DraftRule) -> DraftRule:
        if self.take(_RISK, in_line=True):
            return replace(rule, effect=("risk", ZERO))
        if self.sees(rf"{_SIGNED}\s++points?(?![\w'])", in_line=True):
            return replace(rule, effect=("points", vote_of(self._points())))
        if self.sees(rf"{_FACTOR_TARGET}[^\S\n]*+[×*][^\S\n]*+{NUMBER}", in_line=True):
            self._name_target(self.quoted() or self.expect(_FACTOR_TARGET, "a column").strip())
            self.take("[×*]")
            return replace(rule, effect=("factor", factor_of(self.expect(NUMBER, "a factor"))))
        if self.sees(rf"{_NAMED_TARGET}[^\S\n]*+=", in_line=True):
            self._name_target(self.quoted() or self.expect(_NAMED_TARGET, "a column").strip())
            self.expect("==?", "=")
        label = self.value("a class", in_line=True)[0]
        if self.take(rf",\s*+{_RISK}", in_line=True):
            self.draft.event = self.draft.event or label
            return replace(rule, conclusion=label, effect=("risk", ZERO))
        if self.sees(VOTE, in_line=True):
            return replace(rule, votes=self._votes(label))
        if not self.take(r"\(\s*+votes(?:\s|:)", in_line=True):
            return replace(rule, conclusion=label)
        votes = self._votes(self.value("a class")[0])
        self.expect(r"\)", "a closing parenthesis")
        return replace(rule, conclusion=label, votes=votes)

    def _votes(self, label: str) -> list[tuple[str, Decimal]]:
        votes = []
        while True:
            vote = self.expect(VOTE, "a vote with its sign, such as +0.5", in_line=True)
            votes.append((label, vote_of("".join(vote.split()))))
            if not self.take(",", in_line=True):
                return votes
            label = self.value("a class")[0]

    def _name_target(self, name: str) -> None:
        draft = self.draft
        if draft.target is None:
            draft.target, draft.target_line = name, self.line
        elif draft.target.lower() != name.lower():
            raise Mistake(
                f"the target is '{draft.target}' on line {draft.target_line}, not '{name}'."
            )


def _check_block(bands: Sequence[ColumnBand]) -> None:
    ranges = [band for band in bands if not (band.values or band.is_missing)]
    ends = [None, *(end for band in ranges for end in (band.low, band.high)), None]
    named = [value for band in bands for value in band.values]
    is_rising = all(band.low < band.high for band in ranges if len(band.bounds) == 2)
    if not ranges or ends[::2] != ends[1::2] or not is_rising or len({*named}) < len(named):
        raise Mistake(
            f"the bands of '{bands[0].attribute.name if bands else ''}' leave a gap, or overlap."
            " To strike one, give it its neighbour's points."
        )
