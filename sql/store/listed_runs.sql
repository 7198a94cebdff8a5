-- Each run's size, and its score on rows that it did not learn from.
-- Returns run, rules, conditions, measure, score. A comparison has the score of its best contestant.
WITH contestants AS (
    SELECT run, avg(auc ORDER BY fold) AS auc, avg(r2 ORDER BY fold) AS r2,
           avg(accuracy ORDER BY fold) AS accuracy
    FROM sq.comparisons
    GROUP BY run, algorithm, parameters
), tested AS (
    SELECT run, auc, r2, accuracy FROM sq.evaluations WHERE part = 'holdout'
    UNION ALL
    SELECT run, max(auc), max(r2), max(accuracy) FROM contestants GROUP BY run
), scores AS (
    SELECT run,
           CASE WHEN auc IS NOT NULL THEN 'auc' WHEN r2 IS NOT NULL THEN 'r2'
                WHEN accuracy IS NOT NULL THEN 'accuracy' END AS measure,
           coalesce(auc, r2, accuracy) AS score
    FROM tested
    UNION ALL
    SELECT run, 'hit_rate', arg_max(hit_rate, top) FROM sq.hit_rates WHERE method = 'rules' GROUP BY run
)
SELECT run, rules, conditions, measure, score
FROM sq.runs LEFT JOIN scores USING (run)
