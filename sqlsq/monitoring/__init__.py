"""Whether a classifier still fits new rows: what to expect, what they show, and the alarms."""
