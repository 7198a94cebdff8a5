"""The sources' algorithms: exact, and traceable step by step."""
