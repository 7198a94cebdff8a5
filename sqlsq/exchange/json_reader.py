"""Reads rules as `export --format json` writes them."""

import json
from collections.abc import Collection
from decimal import Decimal
from json import decoder, scanner
from typing import Any, TypeVar

from sqlsq.core.errors import suggestion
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
from sqlsq.exchange.text_reader import read_text
from sqlsq.exchange.writing import VERSION
from sqlsq.model.conditions import Condition
from sqlsq.model.parsing import OPERATORS, SPELLINGS, check_size
from sqlsq.model.rules import Body, Term, WeightedSum, all_of
from sqlsq.model.scanner import Mistake, excerpt

T = TypeVar("T")
_CONDITION_KEYS = ("attribute", "operator", "value")
_REMARKS = ("rule", "class", "votes", "covered", "correct", "mean", "comment")
_KIND_NAMES: dict[type, str] = {str: "text or a number", list: "a list", dict: "an object"}


class _Object(dict[str, Any]):
    line = 1


def read_json(text: str, draft: Draft) -> None:
    reader = _JsonReader(draft)
    try:
        reader.document(_parsed(text))
    except json.JSONDecodeError as error:
        raise draft.refusal(error.lineno, f"this is not valid JSON: {error.msg}.") from None
    except RecursionError:
        raise draft.refusal(1, "this JSON is nested too deeply to be rules.") from None
    except Mistake as mistake:
        raise draft.refusal(reader.line, mistake) from None


def _parsed(text: str) -> Any:
    """Objects know their line, and numbers stay text, to be read by their column's type."""
    position, line = 0, 1

    def parse_object(start: tuple[str, int], *rest: Any) -> tuple[_Object, int]:
        nonlocal position, line
        position, line = start[1], line + text.count("\n", position, start[1])
        made = _Object()
        made.line = line
        content, end = decoder.JSONObject(start, *rest)  # type: ignore[attr-defined]
        made.update(content)
        return made, end

    parser: Any = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str)
    parser.parse_object = parse_object
    # The scanner written in C takes no such hook.
    parser.scan_once = scanner.py_make_scanner(parser)  # type: ignore[attr-defined]
    return parser.decode(text)


def _typed(value: Any, kind: type[T], what: str) -> T:
    if kind is str and isinstance(value, bool):
        value = str(value).lower()
    if not isinstance(value, kind):
        problem = "is missing" if value is None else f"must be {_KIND_NAMES[kind]}"
        raise Mistake(f"{what} {problem}.")
    return value


def _field(parent: dict[str, Any], key: str, kind: type[T]) -> T:
    return _typed(parent.get(key), kind, f'"{key}"')


def _votes(voter: dict[str, Any]) -> list[tuple[str, Decimal]]:
    stated = _field(voter, "votes", dict).items()
    return [(label, vote_of(_typed(vote, str, "a vote"))) for label, vote in stated]


class _JsonReader:
    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self.line = 1

    def _enter(self, value: Any, what: str, keys: Collection[str] | None = None) -> dict[str, Any]:
        """A misspelled key is refused, because leaving it out would change the rule."""
        entered = _typed(value, dict, what)
        self.line = value.line
        for key in sorted(entered.keys() - keys) if keys else ():
            raise Mistake(f'{what} has no "{excerpt(key)}".{suggestion(key, keys or ())}')
        return entered

    def document(self, value: Any) -> None:
        draft, document = self.draft, self._enter(value, "a rule file")
        if document.get("kind", "classifier") != "classifier":
            raise Mistake("only the rules of a classifier can be imported.")
        if "format" in document and document.get("version", str(VERSION)) != str(VERSION):
            raise Mistake("the file comes from a later release of sqlsq. Upgrade this one.")
        if "target" in document:
            draft.target = _field(document, "target", str)
        if "resolution" in document:
            draft.set_resolution(_field(document, "resolution", str))
        if "classes" in document:
            draft.classes = [_typed(c, str, "a class") for c in _field(document, "classes", list)]
        draft.states_a_number = document.get("target_kind") == "number"
        if "event" in document:
            draft.event = _field(document, "event", str)
        if "log_odds" in document:
            odds = self._enter(document["log_odds"], '"log_odds"', ("scale", "shifts"))
            draft.scale = scale_of(_field(odds, "scale", str))
            draft.has_points = draft.scale != 1
            shifts = _field(odds, "shifts", dict).items()
            draft.shifts = [(name, finite_number(_typed(s, str, "a shift"))) for name, s in shifts]
        draft.has_points = document.get("points", draft.has_points) is True
        draft.ranks = document.get("ranks") is True
        if "base_score" in document:
            draft.base_score = finite_number(_field(document, "base_score", str))
        for line in _typed(document.get("definitions", []), list, '"definitions"'):
            read_text(_typed(line, str, "a definition"), draft, self.line)
        for rule in _field(document, "rules", list):
            if isinstance(self._enter(rule, "a rule").get("text"), str):
                self._rule_as_text(rule)
            else:
                self._rule(rule)
        for each in _typed(document.get("combinations", []), list, '"combinations"'):
            combination = self._enter(each, "a combination", ("rules", "votes"))
            rules = [_typed(n, str, "a rule's number") for n in _field(combination, "rules", list)]
            draft.combinations.append(DraftCombination(self.line, rules, _votes(combination)))

    def _rule_as_text(self, rule: dict[str, Any]) -> None:
        """As `rules --json` has it."""
        if isinstance(rule.get("conditions"), list) or "terms" in rule:
            raise Mistake('a rule has either "text" or a list of conditions, not both.')
        read_text(rule["text"], self.draft, self.line)

    def _rule(self, value: Any) -> None:
        form = (
            ("terms", "operator", "threshold") if "terms" in value else ("conditions", "at_least")
        )
        rule = self._enter(value, "a rule", (*form, *_REMARKS))
        line, votes = self.line, _votes(rule) if "votes" in rule else None
        label = _field(rule, "class", str) if "class" in rule or not votes else None
        body = self._body(rule)
        self.draft.add(DraftRule(line, body, label, votes))

    def _body(self, rule: dict[str, Any]) -> Body:
        line, parts = self.line, _field(rule, "terms" if "terms" in rule else "conditions", list)
        check_size(len(parts))
        if "terms" in rule:
            operator = _field(rule, "operator", str)
            if operator not in (">=", "<=") or not parts:
                raise Mistake('a sum has some "terms", and its "operator" is >= or <=.')
            threshold = finite_number(_field(rule, "threshold", str))
            terms = tuple(map(self._term, parts))
            return WeightedSum(terms, ">=" if operator == ">=" else "<=", threshold)
        typed = [self._conditions(self._enter(p, "a condition", _CONDITION_KEYS)) for p in parts]
        self.line = line
        if "at_least" in rule:
            return at_least(_field(rule, "at_least", str), [*map(single, typed)])
        return all_of(condition for conditions in typed for condition in conditions)

    def _term(self, value: Any) -> Term:
        term = self._enter(value, "a term", (*_CONDITION_KEYS, "weight", "centre", "typical"))
        weight = finite_number(_field(term, "weight", str))
        centre = finite_number(_field(term, "centre", str)) if "centre" in term else None
        if "operator" in term or "value" in term:
            return Term(weight, single(self._conditions(term)), centre)
        attribute = self.draft.number_attribute(_field(term, "attribute", str))
        typical = finite_number(_field(term, "typical", str)) if "typical" in term else None
        return Term(weight, attribute, centre, typical)

    def _conditions(self, condition: dict[str, Any]) -> list[Condition]:
        attribute = self.draft.attribute(_field(condition, "attribute", str))
        operator = _field(condition, "operator", str).upper()
        operator = SPELLINGS.get(operator, operator)
        texts: list[str] = []
        if operator in ("IN", "NOT IN"):
            texts = [_typed(value, str, "a value") for value in _field(condition, "value", list)]
            if not texts:
                raise Mistake(f"{operator} needs at least one value.")
        elif operator in OPERATORS and not operator.startswith("IS"):
            texts = [_field(condition, "value", str)]
        elif operator in OPERATORS and condition.get("value") is not None:
            raise Mistake(f'{operator} takes no "value".')
        return self.draft.conditions(attribute, operator, texts)
