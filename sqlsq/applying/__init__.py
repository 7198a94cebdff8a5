"""Applies a model to rows: counting, evaluating, classifying and explaining."""
