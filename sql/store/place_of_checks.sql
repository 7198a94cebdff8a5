-- The position from which the checks of $source are numbered: its own if it was checked before, else after all others.
SELECT coalesce(min(position) FILTER (source = $source), max(position) + 1, 0)
FROM sq.stored_monitoring
WHERE run = $run
