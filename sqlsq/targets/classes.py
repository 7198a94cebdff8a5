"""Classes, and an event: one class that is asked about."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, cast

from sqlglot import exp

from sqlsq.core.errors import SqlsqError, plural, suggestion
from sqlsq.core.statistics import share
from sqlsq.db.trees import case, number, one_if
from sqlsq.dialects.predicates import Predicates
from sqlsq.model.attributes import NUMBERS, Value, spell
from sqlsq.model.conditions import Condition, Operator
from sqlsq.model.rules import VOTE_PLACES, Model, Resolution, Rule
from sqlsq.targets.base import Mean, Outputs, Target, VerdictKey
from sqlsq.targets.class_figures import ClassEvaluation
from sqlsq.targets.figures import Counted, Evaluation, RuleScore, StoredEvaluation
from sqlsq.targets.gains import Band, Gains, score_moments
from sqlsq.targets.losses import LogLoss, Loss, Softmax
from sqlsq.targets.tallies import Size, Strata, regrouped, whole_of
from sqlsq.targets.values import Work
from sqlsq.voting.classifying import Classifying
from sqlsq.voting.columns import chance_of, probability
from sqlsq.voting.flat import FlatVotes

MOST_CLASSES = 1000
OPERATING_POINTS = ("budget", "min_precision", "cost")
# A column with more different values than this share of its rows is no class.
_MOST_CLASSES_A_ROW = 0.8
_FEWEST_ROWS_TO_TELL, _FEWEST_NUMBERS_TO_TELL = 30, 10
# Risks that are not sums of weights may all differ, and are told apart this finely.
_RISK_STEPS = 10_000


def are_too_many(classes: int, rows: int, is_numeric: bool) -> bool:
    fewest_rows = _FEWEST_NUMBERS_TO_TELL if is_numeric else _FEWEST_ROWS_TO_TELL
    return rows >= fewest_rows and classes > _MOST_CLASSES_A_ROW * rows


def _precision(strata: Strata, value: Value) -> float | None:
    return share(
        float(strata.get(value, Size()).observations), float(whole_of(strata).observations)
    )


@dataclass(frozen=True)
class Classes(Target):
    """Each class is a stratum. A verdict is the predicted class's position, and a risk or None."""

    noun, usual_algorithm = "class", "sq-pruned"

    def stratum(self, predicates: Predicates) -> exp.Expr:
        return predicates.cell(self.attribute)

    def by_stratum(self, predicates: Predicates, numbers: Mapping[Value, float]) -> exp.Expr:
        return case(
            (
                predicates.condition(Condition(self.attribute, Operator.EQUAL, label)),
                number(f"{value:.17e}"),
            )
            for label, value in numbers.items()
        )

    def check(self, strata: int, rows: int) -> None:
        is_numeric = self.attribute.family in NUMBERS
        if strata > MOST_CLASSES:
            found = f"over {MOST_CLASSES:,} values"
        elif are_too_many(strata, rows, is_numeric):
            found = f"{strata:,} different values in {rows:,} rows"
        else:
            return
        advice = " For a number, use scorecard, sq-pruned or boost." if is_numeric else ""
        raise SqlsqError(
            f"The target '{self.attribute.name}' is not a class: it has {found}."
            f" Name the class with --target, or group the values in a view.{advice}"
        )

    def among(self, classes: tuple[Value, ...], wanted: Value) -> "Classes":
        """The event is the class that is asked for, or else the rarer of two."""
        known = Classes(self.attribute, classes)
        label = 1 if wanted is None else known.label_of(wanted)
        has_event = len(classes) == 2 or (len(classes) > 2 and wanted is not None)
        return Event(self.attribute, classes, label) if has_event else known

    def of(self, model: Model) -> "Classes":
        if model.event is None:
            return Classes(self.attribute, model.classes)
        return Event(self.attribute, model.classes, model.event)

    @property
    def is_constant(self) -> bool:
        return len(self.classes) == 1

    def label_of(self, value: Value) -> int:
        try:
            return self.classes.index(self.attribute.parse(spell(value)))
        except ValueError:
            hint = suggestion(spell(value), map(spell, self.classes))
            raise SqlsqError(
                f"No training row has the class '{spell(value)}' in '{self.attribute.name}'.{hint}"
            ) from None

    def check_options(self, flags: Mapping[str, str]) -> None:
        self._refuse_effects(flags)
        for option in filter(flags.__contains__, (*OPERATING_POINTS, "increasing", "decreasing")):
            raise SqlsqError(
                f"{flags[option]} is about an event, and {self.attribute.name} has"
                f" {plural(len(self.classes), 'class', 'classes')}. Name the event with --class."
            )

    def _refuse_effects(self, flags: Mapping[str, str]) -> None:
        if "effects" in flags:
            raise SqlsqError(f"--effects is for a number, and {self.attribute.name} is a class.")

    def outcome(self, predicates: Predicates) -> exp.Expr:
        """Whether a row has the commonest class."""
        return one_if(self._has(0, predicates))

    def _has(self, label: int, predicates: Predicates) -> exp.Expr:
        return predicates.condition(Condition(self.attribute, Operator.EQUAL, self.classes[label]))

    def loss(self, work: Work, is_list: bool) -> Loss:
        return Softmax(work, range(len(self.classes)))

    def fewest_rows(self, observations: float) -> float:
        return 0

    def counted(self, rule: Rule, strata: Strata) -> Rule:
        sizes = {at: strata[value] for at, value in enumerate(self.classes) if value in strata}
        counts = {
            at: round(s.observations, VOTE_PLACES) for at, s in sizes.items() if s.observations
        }
        correct = sizes.get(rule.label, Size()).rows
        precision = _precision(strata, self.classes[rule.label])
        return replace(
            rule, counts=counts, covered=whole_of(strata).rows, correct=correct, precision=precision
        )

    def verdict(
        self, label: int | None, shares: Sequence[float] | None
    ) -> tuple[int | None, float | None]:
        """The key of the rows with that winner and these probabilities."""
        return label, None

    def verdict_key(self, votes: FlatVotes, trained: Evaluation | Strata) -> VerdictKey:
        return VerdictKey({}, [exp.cast(votes.verdict(), "INT", copy=False), self._risk(votes)])

    def _risk(self, votes: FlatVotes) -> exp.Expr:
        return exp.cast(exp.Null(), "DOUBLE")

    def uncertain(self, votes: FlatVotes) -> dict[str, Mean]:
        actual = votes.predicates.position_of(self.attribute, self.classes)
        return {
            "accuracy": Mean(one_if(exp.EQ(this=exp.paren(votes.verdict()), expression=actual)))
        }

    def evaluation(
        self, model: Model, rows: Counted, trained: Evaluation | Strata
    ) -> ClassEvaluation:
        # A class keeps its training name when the column has since become wider, as from 1 to 1.0.
        names = {value: spell(value) for value in self.classes}
        known = tuple(names.values())
        found = {
            (names.get(actual, spell(actual)), None if label is None else known[label]): size
            for label, strata in regrouped(rows.by_verdict, lambda verdict: verdict[:1]).items()
            for actual, size in strata.items()
        }
        cells = sorted(found.items(), key=lambda cell: (cell[0][0], cell[0][1] or ""))
        return ClassEvaluation(
            source=rows.source,
            part=rows.part,
            is_seen=rows.part == "train",
            rules=self.rule_scores(model, rows),
            evidence=rows.evidence,
            confusion={cell: size.rows for cell, size in cells},
            known_classes=known,
            observations={c: float(s.observations) for c, s in cells} if rows.is_counted else None,
            weights={cell: float(size.weight) for cell, size in cells}
            if rows.is_weighted
            else None,
        )

    def rule_score(self, number: int, rule: Rule, strata: Strata, is_weighted: bool) -> RuleScore:
        every, own = whole_of(strata), strata.get(self.classes[rule.label], Size())
        weighted = share(float(own.weight), float(every.weight)) if is_weighted else None
        precision = _precision(strata, self.classes[rule.label])
        return RuleScore(
            number,
            every.rows,
            own.rows,
            float(every.observations),
            None,
            weighted,
            precision=precision,
        )

    def restored(self, stored: StoredEvaluation) -> ClassEvaluation:
        def cells(name: str) -> dict[tuple[str, str | None], Any]:
            known = (cell for cell in stored.cells if cell[name] is not None)
            return {(cell["actual"], cell["predicted"]): cell[name] for cell in known}

        return ClassEvaluation(
            **stored.common_fields(),
            confusion=cells("rows"),
            known_classes=tuple(map(spell, self.classes)),
            observations=cells("observations") or None,
            weights=cells("weight") or None,
        )

    def prediction(self, votes: FlatVotes) -> exp.Expr:
        return votes.dialect.typed_as(self.attribute, votes.verdict(votes.class_value))

    def score(self, votes: FlatVotes) -> exp.Expr:
        """The predicted class's position, and -1 for none."""
        return exp.Coalesce(this=exp.cast(votes.verdict(), "INT"), expressions=[number(-1)])

    def score_ranges(
        self, trained: Evaluation, details: Mapping[str, Any]
    ) -> list[tuple[float, float]]:
        guesses: dict[str | None, float] = dict.fromkeys([None, *map(spell, self.classes)], 0.0)
        for (_, guess), size in cast(ClassEvaluation, trained).sizes.items():
            guesses[guess] += size
        return list(enumerate(guesses.values(), start=-1))

    def outputs(self, classifying: Classifying, by_class: bool) -> Outputs:
        votes, verdicts = classifying.votes, classifying.verdicts()
        winner = verdicts.winner(
            lambda at: votes.dialect.typed_as(self.attribute, votes.class_value(at))
        )
        columns = {
            "prediction": winner,
            "probability": verdicts.share(None),
            "rules": verdicts.rules,
        }
        columns |= {name: verdicts.share(at) for name, at in self._chances(by_class).items()}
        return Outputs(verdicts.rows, columns)

    def _chances(self, by_class: bool) -> dict[str, int]:
        """The classes whose probability is a column, by its name."""
        return {f"probability_{spell(v)}": at for at, v in enumerate(self.classes) if by_class}

    def exported(self, name: str, votes: FlatVotes) -> exp.Expr:
        if name in (chances := self._chances(by_class=False)):
            return chance_of(chances[name], votes)
        return probability(votes) if name == "probability" else super().exported(name, votes)

    def header(self) -> dict[str, Any]:
        return {"classes": list(self.classes)}

    def rule_figures(self, rule: Rule) -> dict[str, Any]:
        return {"correct": rule.correct}


@dataclass(frozen=True)
class Event(Classes):
    label: int = 1

    @property
    def event(self) -> int:
        return self.label

    @property
    def other(self) -> int:
        """The commonest class beside it, which a row gets if it is not flagged."""
        return 1 if self.label == 0 else 0

    def events_in(self, strata: Strata) -> Size:
        return strata.get(self.classes[self.label], Size())

    def check_options(self, flags: Mapping[str, str]) -> None:
        self._refuse_effects(flags)

    def outcome(self, predicates: Predicates) -> exp.Expr:
        return one_if(self._has(self.label, predicates))

    def loss(self, work: Work, is_list: bool) -> "LogLoss":
        return LogLoss(work, self.label)

    def verdict(
        self, label: int | None, shares: Sequence[float] | None
    ) -> tuple[int | None, float | None]:
        return label, shares[self.label] if shares else 1 / len(self.classes)

    def _risk(self, votes: FlatVotes) -> exp.Expr:
        risk = votes.shares(votes.class_sums())[self.label]
        if votes.model.resolution is Resolution.SUMMED_WEIGHTS:
            return risk
        steps = exp.Round(this=exp.Mul(this=risk, expression=number(_RISK_STEPS)))
        return exp.Div(this=steps, expression=number(_RISK_STEPS), typed=True)

    def evaluation(
        self, model: Model, rows: Counted, trained: Evaluation | Strata
    ) -> ClassEvaluation:
        # Engines and Python differ in the last digits of an exponential.
        by_risk = regrouped(rows.by_verdict, lambda verdict: [float(f"{verdict[1]:.12g}")])
        bands = tuple(
            Band(risk, float(whole_of(own).observations), float(self.events_in(own).observations))
            for risk, own in sorted(by_risk.items(), reverse=True)
        )
        return self._with_gains(super().evaluation(model, rows, trained), bands)

    def rule_score(self, number: int, rule: Rule, strata: Strata, is_weighted: bool) -> RuleScore:
        events = float(self.events_in(strata).observations)
        return replace(super().rule_score(number, rule, strata, is_weighted), events=events)

    def restored(self, stored: StoredEvaluation) -> ClassEvaluation:
        return self._with_gains(super().restored(stored), stored.as_bands())

    def _with_gains(self, evaluation: ClassEvaluation, bands: tuple[Band, ...]) -> ClassEvaluation:
        event = spell(self.classes[self.label])
        return replace(evaluation, event=event, gains=Gains(bands) if bands else None)

    def uncertain(self, votes: FlatVotes) -> dict[str, Mean]:
        risk, is_event = self.score(votes), self._has(self.label, votes.predicates)
        return super().uncertain(votes) | {
            "events": Mean(risk, is_event),
            "others": Mean(risk, exp.Not(this=exp.paren(is_event))),
            "rate": Mean(self.outcome(votes.predicates)),
            "flagged": Mean(risk),
        }

    def score(self, votes: FlatVotes) -> exp.Expr:
        """The risk."""
        unvoted = votes.dialect.double(1 / len(self.classes))
        return exp.Coalesce(this=chance_of(self.label, votes), expressions=[unvoted])

    def score_ranges(
        self, trained: Evaluation, details: Mapping[str, Any]
    ) -> list[tuple[float, float]]:
        gains = cast(ClassEvaluation, trained).gains
        bands = gains.bands[::-1] if gains else ()
        ends = [(low.score + high.score) / 2 for low, high in pairwise(bands)]
        return [*zip([*ends, 1.0], (band.rows for band in bands), strict=False)]

    def watched(
        self, trained: Evaluation, details: Mapping[str, Any]
    ) -> dict[str, tuple[float, float | None]]:
        own = cast(ClassEvaluation, trained)
        shares = {"flagged": (own.flagged or 0, None), "rate": (own.flags.events / own.size, None)}
        return {**shares, **({"mean": score_moments(own.gains.bands)} if own.gains else {})}

    def _chances(self, by_class: bool) -> dict[str, int]:
        return super()._chances(by_class) | {"risk": self.label}

    def header(self) -> dict[str, Any]:
        return super().header() | {"event": self.classes[self.label]}
