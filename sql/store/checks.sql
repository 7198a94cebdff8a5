-- The checks of $run, source by source. One that was checked again keeps its place.
SELECT *
FROM sq.stored_monitoring
WHERE run = $run
ORDER BY min(position) OVER (PARTITION BY source) ASC, min(checked_at) OVER (PARTITION BY source) ASC,
         source ASC, period ASC, position ASC
