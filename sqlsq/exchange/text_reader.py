"""Reads rules as `export --format text` and `rules` print them, or as a person types them."""

import math
from collections.abc import Sequence
from decimal import Decimal

from sqlsq.exchange.disjunctions import DisjunctionReader
from sqlsq.exchange.drafts import (
    Draft,
    DraftCombination,
    DraftRule,
    at_least,
    finite_number,
    scale_of,
    single,
    vote_of,
)
from sqlsq.exchange.printout import rule_lines
from sqlsq.model.attributes import TEXTS, Attribute
from sqlsq.model.conditions import Condition
from sqlsq.model.parsing import OPERATOR, OR, SPELLINGS, Written, check_size
from sqlsq.model.rules import AllOf, Body, Term, WeightedSum, all_of
from sqlsq.model.scanner import ARROW, NUMBER, VOTE, Mistake, keyword

_THEN = f"{keyword('then')}|{ARROW}"
_COALESCE = r"coalesce\s*+\("
_AFTER_A_TERM = r"[-+<>≤≥^²)]"
_DEFAULT = keyword("else|otherwise|always|default")
_LINE_END = r";?[^\S\n]*+(?:(?:#|--)[^\n]*+)?(?:\n|\Z)"
# As in THEN play = yes. It stops short of an ELSE IF in the same line.
_NAMED_TARGET = r"""(?:E?"(?:[^"\n]|"")*+"|\w(?:(?!\s(?:else\s|--))[^\n=<>'"#]){0,200}+)"""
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
            draft.has_points = draft.scale != 1
            self.expect(r"\*\s*+votes", "* votes", in_line=True)
            if self.take(",", in_line=True):
                draft.shifts = [(c, float(v)) for c, v in self._votes(self.value("a class")[0])]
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
        conclusion, votes = self._conclusion()
        if votes is not None and len(bodies) > 1:
            raise Mistake("each side of an OR is a rule with votes of its own. Write them apart.")
        for start, body in bodies:
            self.draft.add(DraftRule(start, body, conclusion, votes))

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

    def _conclusion(self) -> tuple[str | None, list[tuple[str, Decimal]] | None]:
        if self.sees(rf"{_NAMED_TARGET}[^\S\n]*+=", in_line=True):
            self._name_target(self.quoted() or self.expect(_NAMED_TARGET, "a column").strip())
            self.expect("==?", "=")
        label = self.value("a class", in_line=True)[0]
        if self.sees(VOTE, in_line=True):
            return None, self._votes(label)
        if not self.take(r"\(\s*+votes(?:\s|:)", in_line=True):
            return label, None
        votes = self._votes(self.value("a class")[0])
        self.expect(r"\)", "a closing parenthesis")
        return label, votes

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
