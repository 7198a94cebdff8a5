"""A number: an amount, a count or a duration."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self, cast

from sqlglot import exp

from sqlsq.core.errors import SqlsqError
from sqlsq.core.presentation import amount, figure
from sqlsq.core.statistics import Z
from sqlsq.db.statements import double
from sqlsq.db.trees import call, case, filled, number
from sqlsq.dialects.base import Dialect
from sqlsq.dialects.predicates import Predicates
from sqlsq.model.attributes import Attribute, Value
from sqlsq.model.conditions import Condition, Operator
from sqlsq.model.rules import VOTE_PLACES, ZERO, Model, Rule
from sqlsq.targets.base import Mean, Moments, Outputs, Target, VerdictKey
from sqlsq.targets.classes import OPERATING_POINTS
from sqlsq.targets.figures import Counted, Estimate, Evaluation, RuleScore, StoredEvaluation
from sqlsq.targets.gains import Band, score_moments
from sqlsq.targets.losses import Loss, Poisson, Squares
from sqlsq.targets.tallies import Size, Strata, whole_of
from sqlsq.targets.values import Work, add_values
from sqlsq.voting.classifying import Classifying
from sqlsq.voting.flat import FlatVotes

# Votes have 24 digits before the point and 14 after it.
LARGEST_NUMBER, _SMALLEST_SPREAD = 1e20, 1e-10
# In spreads. It keeps a wild value within fixed point.
_FARTHEST = 1e9
# Predictions are told apart in steps of this many to a spread, for a plot against the actual ones.
_BANDS_A_SPREAD = 10
# The mean of fewer rows says nothing.
_ROWS_OF_A_MEAN = 10
_NOTABLY_OFF = 0.1  # of the mean's own error
_STORED = ("r2", "mae", "rmse", "baseline_mae", "baseline_rmse")


@dataclass(frozen=True, kw_only=True)
class NumberEvaluation(Evaluation):
    """The baseline always predicts the mean of training. `bands` are by prediction, highest first.

    The errors are weighted, if the rows are.
    """

    counted_rows: int
    observations: float
    r2: float | None
    mae: float
    rmse: float
    baseline_mae: float
    baseline_rmse: float
    bands: tuple[Band, ...]

    @property
    def rows(self) -> int:
        return self.counted_rows

    @property
    def size(self) -> float:
        return self.observations

    @property
    def mean(self) -> float:
        return sum(band.total for band in self.bands) / sum(band.rows for band in self.bands)

    @property
    def means(self) -> tuple[float | None, float | None]:
        return (self.mean, score_moments(self.bands)[0]) if self.bands else (None, None)

    def estimates(self, z: float = Z) -> dict[str, Estimate]:
        (mean, predicted), r2 = self.means, self.r2 or 0
        reach = z * self._error_of_the_mean / math.sqrt(max(1 - r2, 1e-12))
        return {
            "mean": Estimate(mean) if mean is None else Estimate(mean, mean - reach, mean + reach),
            "mean prediction": Estimate(predicted),
            "MAE": Estimate(self.mae),
            "R²": Estimate(self.r2),
        }

    @property
    def _error_of_the_mean(self) -> float:
        return self.rmse / math.sqrt(self.evidence.get("mean", self.size) or 1)

    def miscalibration(self, z: float) -> str | None:
        mean, predicted = self.means
        if mean is None or predicted is None:
            return None
        if abs(mean - predicted) <= max(
            z * self._error_of_the_mean, _NOTABLY_OFF * self.baseline_mae
        ):
            return None
        return f"the mean prediction is {amount(predicted)}, where the mean is {amount(mean)}"

    @property
    def score(self) -> tuple[str, float | None]:
        return "r2", self.r2

    @property
    def in_brief(self) -> str:
        return f"an R² of {figure(self.r2, 3)}"

    def fold_figures(self, has_point: bool) -> dict[str, Any]:
        return {"baseline": self.baseline_mae, "r2": self.r2, "mae": self.mae}

    def to_dict(self) -> dict[str, Any]:
        of_a_rule = ("rule", "covered", "mean", "only_covered")
        rules = [{name: getattr(score, name) for name in of_a_rule} for score in self.rules]
        return {n: getattr(self, n) for n in ("source", "part", "rows", *_STORED)} | {
            **dict(zip(("mean", "mean_prediction"), self.means, strict=True)),
            "rules": rules,
        }

    def stored(self) -> StoredEvaluation:
        return self._stored({name: getattr(self, name) for name in _STORED}, self.bands)


class _Errors(NamedTuple):
    """Weighted sums of standardised values. `plain` errors are those of the mean of training."""

    value: float
    predicted: float
    error: float
    square: float
    plain_error: float
    plain_square: float


@dataclass(frozen=True)
class Number(Target):
    """All rows are one stratum, which is named after the column. Sums are of values in spreads
    from the centre, which are about their standard deviation and their mean.
    """

    centre: float = 0.0
    spread: float = 1.0
    multiplies: bool = False  # whether rules that all count have factors, or else amounts

    noun, usual_algorithm = "number", "scorecard"

    def stratum(self, predicates: Predicates) -> exp.Expr:
        is_known = predicates.condition(Condition(self.attribute, Operator.KNOWN))
        return case([(is_known, predicates.dialect.text(self.attribute.name))])

    def by_stratum(self, predicates: Predicates, numbers: Mapping[Value, float]) -> exp.Expr:
        return next((number(f"{value:.17e}") for value in numbers.values()), exp.Null())

    def importance(self, predicates: Predicates) -> exp.Expr:
        """A value far from the mean moves the mean most, so it must not slip past the sample."""
        [value] = self.sums(predicates)
        return predicates.dialect.greatest([exp.Abs(this=value), number(1)])

    def scaled(self, moments: Callable[[Attribute], Moments]) -> Self:
        least, greatest, mean, deviation = moments(self.attribute)
        if max(-least, greatest) > LARGEST_NUMBER:
            raise SqlsqError(
                f"The target '{self.attribute.name}' is infinite or beyond {LARGEST_NUMBER:.0e} in"
                " some rows. Mend them, or leave them out with --where."
            )
        if least == greatest or not deviation:
            return replace(self, centre=least, multiplies=least > 0)
        if deviation < _SMALLEST_SPREAD:
            raise SqlsqError(
                f"The target '{self.attribute.name}' varies by less than {_SMALLEST_SPREAD:.0e}."
                " Learn it in a smaller unit, from a query that multiplies it."
            )
        # Rounded, a sum of doubles does not show the order in which it was taken.
        spread = float(f"{deviation:.3g}")
        centre = round(mean / spread, 1) * spread
        return replace(self, centre=centre, spread=spread, multiplies=least >= 0)

    @property
    def scale(self) -> tuple[float, float]:
        return self.centre, self.spread

    def details(self) -> dict[str, Any]:
        return {"scale": self.scale}

    def remembering(self, details: Mapping[str, Any]) -> Self:
        centre, spread = details.get("scale", (0.0, 1.0))
        return replace(self, centre=centre, spread=spread)

    def check(self, strata: int, rows: int) -> None:
        """Any numeric column can be one."""

    def among(self, classes: tuple[Value, ...], wanted: Value) -> Self:
        return replace(self, classes=classes)

    def of(self, model: Model) -> Self:
        return self.among(model.classes, None)

    def check_options(self, flags: Mapping[str, str]) -> None:
        of_classes = (
            "only_class",
            "class_weight",
            "tiers",
            "pdo",
            "base_score",
            "base_odds",
            *OPERATING_POINTS,
        )
        for option in filter(flags.__contains__, of_classes):
            raise SqlsqError(
                f"{flags[option]} is for a class, and {self.attribute.name} is a number."
            )

    def with_effects(self, effects: str | None) -> Self:
        if effects == "multiply" and not self.multiplies:
            raise SqlsqError(
                f"--effects multiply needs a number that is never negative and not always 0, and"
                f" {self.attribute.name} is none. Use --effects add."
            )
        return replace(self, multiplies=self.multiplies and effects != "add")

    def outcome(self, predicates: Predicates) -> exp.Expr:
        return self.sums(predicates)[0]

    def loss(self, work: Work, is_list: bool) -> Loss:
        values = add_values(work, self.attribute)
        return (Poisson if self.multiplies and not is_list else Squares)(work, values)

    def fewest_rows(self, observations: float) -> float:
        return min(_ROWS_OF_A_MEAN, observations / 10)

    def sums(self, predicates: Predicates) -> list[exp.Expr]:
        return [self.standardised(predicates.cell(self.attribute), predicates.dialect)]

    def standardised(self, value: exp.Expr, dialect: Dialect) -> exp.Expr:
        centre = exp.paren(dialect.double(self.centre))
        gap = exp.Paren(this=exp.Sub(this=exp.cast(value, "DOUBLE", copy=False), expression=centre))
        spreads = exp.Div(this=gap, expression=dialect.double(self.spread), typed=True)
        return dialect.greatest([call("LEAST", spreads, number(_FARTHEST)), number(-_FARTHEST)])

    def mean_of(self, strata: Strata) -> float | None:
        size = whole_of(strata)
        if not size.weight:
            return None
        return self.centre + self.spread * float(size.sums[0]) / float(size.weight)

    def has_learned_votes(self, model: Model) -> bool:
        return True

    def counted(self, rule: Rule, strata: Strata) -> Rule:
        size = whole_of(strata)
        counts = {rule.label: round(size.observations, VOTE_PLACES)}
        return replace(rule, covered=size.rows, counts=counts, mean=self.mean_of(strata))

    def _guess(self, trained: Evaluation | Strata) -> float:
        """The mean of the training rows."""
        if isinstance(trained, Evaluation):
            return cast(NumberEvaluation, trained).mean
        return self.mean_of(trained) or 0.0

    def verdict_key(self, votes: FlatVotes, trained: Evaluation | Strata) -> VerdictKey:
        predicted, guess = votes.amount(), self._guess(trained)
        if not any(rule.is_default for rule in votes.model.rules):
            # A list without a default leaves some rows to the mean.
            predicted = exp.Coalesce(this=predicted, expressions=[votes.dialect.double(guess)])
        [value] = self.sums(votes.predicates)
        cells = {"sqlsq value": value, "sqlsq guess": self.standardised(predicted, votes.dialect)}
        error = '("sqlsq value" - "sqlsq guess")'
        plain = f'("sqlsq value" - {double((guess - self.centre) / self.spread)})'
        errors = (each for gap in (error, plain) for each in (f"ABS{gap}", f"{gap} * {gap}"))
        band, *sums = (
            filled(each)
            for each in (
                f'FLOOR("sqlsq guess" * {_BANDS_A_SPREAD} + 1e-9)',
                '"sqlsq value"',
                '"sqlsq guess"',
                *errors,
            )
        )
        return VerdictKey(cells, [band], sums)

    def uncertain(self, votes: FlatVotes) -> dict[str, Mean]:
        return {"mean": Mean(self.outcome(votes.predicates))}

    def evaluation(
        self, model: Model, rows: Counted, trained: Evaluation | Strata
    ) -> NumberEvaluation:
        centre, spread = self.centre, self.spread
        sizes = [whole_of(strata) for _, strata in sorted(rows.by_verdict.items(), reverse=True)]
        size = sum(sizes, Size(sums=(ZERO,) * len(_Errors._fields)))
        every, weight = _Errors(*map(float, size.sums)), float(size.weight) or 1
        gap = every.value - weight * (self._guess(trained) - centre) / spread
        variation = every.plain_square - gap**2 / weight

        def band(size: Size) -> Band:
            own, weight = _Errors(*map(float, size.sums)), float(size.weight)
            predicted = centre + spread * own.predicted / weight
            return Band(predicted, weight, centre * weight + spread * own.value)

        return NumberEvaluation(
            source=rows.source,
            part=rows.part,
            is_seen=rows.part == "train",
            rules=self.rule_scores(model, rows),
            evidence=rows.evidence,
            counted_rows=size.rows,
            observations=float(size.observations),
            r2=1 - every.square / variation if variation > 1e-9 * weight else None,
            mae=spread * every.error / weight,
            rmse=spread * math.sqrt(every.square / weight),
            baseline_mae=spread * every.plain_error / weight,
            baseline_rmse=spread * math.sqrt(every.plain_square / weight),
            bands=tuple(band(each) for each in sizes if each.weight),
        )

    def rule_score(self, number: int, rule: Rule, strata: Strata, is_weighted: bool) -> RuleScore:
        own = whole_of(strata)
        return RuleScore(number, own.rows, None, float(own.observations), mean=self.mean_of(strata))

    def restored(self, stored: StoredEvaluation) -> NumberEvaluation:
        return NumberEvaluation(
            **stored.common_fields(),
            **{name: stored.own[name] for name in _STORED},
            counted_rows=stored.own["rows"],
            observations=stored.own["observations"] or stored.own["rows"],
            bands=stored.as_bands(),
        )

    def prediction(self, votes: FlatVotes) -> exp.Expr:
        return votes.amount()

    def score(self, votes: FlatVotes) -> exp.Expr:
        return votes.amount()

    def score_ranges(
        self, trained: Evaluation, details: Mapping[str, Any]
    ) -> list[tuple[float, float]]:
        if "scale" not in details:
            return []
        centre, step = self.centre, self.spread / _BANDS_A_SPREAD
        bands = cast(NumberEvaluation, trained).bands[::-1]
        # A band's mean lies inside it, and its upper end is not part of it.
        steps = (math.floor((band.score - centre) / step + 1e-9) + 1 - 2e-9 for band in bands)
        return [(centre + n * step, band.rows) for n, band in zip(steps, bands, strict=True)]

    def watched(
        self, trained: Evaluation, details: Mapping[str, Any]
    ) -> dict[str, tuple[float, float | None]]:
        """One wild value in training would make any later mean look like chance."""
        own = cast(NumberEvaluation, trained)
        mean, spread = details.get("tamed", (own.mean, own.baseline_rmse))
        return {"mean": (score_moments(own.bands)[0], spread**2), "rate": (mean, spread**2)}

    def outputs(self, classifying: Classifying, by_class: bool) -> Outputs:
        """The stored amounts travel in the statement, as in an export."""
        columns = {"prediction": classifying.votes.amount(), "rules": classifying.voting_rules()}
        return Outputs(classifying.rows.copy(), columns)

    def header(self) -> dict[str, Any]:
        return {"target_kind": "number"}

    def rule_figures(self, rule: Rule) -> dict[str, Any]:
        return {"mean": rule.mean}
