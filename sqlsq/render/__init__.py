"""A run's summary as terminal text, a web page or a notebook's tables."""
