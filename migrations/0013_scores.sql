-- A scorecard is marked as one.

ALTER TABLE sq.stored_classes ADD COLUMN has_points BOOLEAN DEFAULT false;
UPDATE sq.stored_classes SET has_points = true
WHERE scale <> 1 OR run IN (
    SELECT run FROM sq.stored_runs
    WHERE resolution = 'summed-weights' AND (details->>'$.columns.target.ordered') = 'true'
);

CREATE OR REPLACE VIEW sq.rules AS
WITH points AS (
    SELECT run, rule, coalesce(sum(weight), 0)::DOUBLE AS points
    FROM stored_rules LEFT JOIN stored_votes USING (run, rule)
    WHERE run IN (SELECT run FROM stored_classes WHERE has_points)
    GROUP BY run, rule
)
SELECT run, rule, class, text, predicate, conditions, covered, correct,
       correct / nullif(covered, 0) AS "precision", form, threshold, argument, points, mean
FROM stored_rules LEFT JOIN points USING (run, rule)
ORDER BY run, rule;
COMMENT ON VIEW sq.rules IS 'One row for each rule. predicate is a DuckDB boolean over the source. form is all, at least, sum >= or sum <=, the last three with a threshold. points are a scorecard''s, and mean is that of a number in the covered rows.';
