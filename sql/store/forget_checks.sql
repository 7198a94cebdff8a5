-- Removes the checks of $source that new ones replace: those of $periods, and those cut otherwise than $by.
DELETE FROM sq.stored_monitoring
WHERE run = $run AND source = $source
  AND (period IS NULL OR period_sql IS DISTINCT FROM $by OR list_contains($periods::VARCHAR[], period))
