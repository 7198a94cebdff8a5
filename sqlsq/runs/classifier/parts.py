"""What the rows of an evaluation are called."""

from sqlsq.model.evaluation import AnyEvaluation


def part_name(evaluation: AnyEvaluation) -> str:
    return f"test: {evaluation.source}" if evaluation.part == "test" else evaluation.part


def rows_name(evaluation: AnyEvaluation) -> str:
    own = {"train": "training rows", "holdout": "held-out rows"}
    return own.get(evaluation.part, f"rows of {evaluation.source}")
