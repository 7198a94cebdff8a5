"""Which rows of a source a run uses, and which of them it holds out."""
