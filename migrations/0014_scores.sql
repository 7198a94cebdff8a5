-- A scorecard is marked as one, and figures are stored as they were worked out.

ALTER TABLE sq.stored_classes ADD COLUMN has_points BOOLEAN DEFAULT false;
UPDATE sq.stored_classes SET has_points = true
WHERE scale <> 1 OR run IN (
    SELECT run FROM sq.stored_runs
    WHERE resolution = 'summed-weights' AND (details->>'$.columns.target.ordered') = 'true'
);

ALTER TABLE sq.stored_rules ADD COLUMN "precision" DOUBLE;
UPDATE sq.stored_rules SET "precision" = correct / nullif(covered, 0);
ALTER TABLE sq.stored_rule_evaluations ADD COLUMN "precision" DOUBLE;
UPDATE sq.stored_rule_evaluations SET "precision" = correct / nullif(covered, 0);
CREATE OR REPLACE VIEW sq.rule_evaluations AS
SELECT run, rule, source, part, covered, correct, "precision",
       weighted_precision, events / nullif(observations, 0) AS rate, mean
FROM stored_rule_evaluations
ORDER BY run, source, part, rule;
COMMENT ON VIEW sq.rule_evaluations IS 'How each rule did on the train, holdout or test rows of a source. rate is that of the event, and mean that of a number.';

CREATE TABLE sq.earlier_evaluations AS
SELECT figures.*, is_seen, baseline_mae, baseline_rmse
FROM sq.evaluations AS figures JOIN sq.stored_evaluations USING (run, source, part);
CREATE OR REPLACE TABLE sq.stored_evaluations (
    run VARCHAR NOT NULL,
    source VARCHAR NOT NULL,
    part VARCHAR NOT NULL,
    is_seen BOOLEAN NOT NULL,
    "rows" BIGINT,
    observations DOUBLE,
    evidence VARCHAR,
    correct BIGINT,
    wrong BIGINT,
    unclassified BIGINT,
    accuracy DOUBLE,
    balanced_accuracy DOUBLE,
    weighted_accuracy DOUBLE,
    auc DOUBLE,
    auc_low DOUBLE,
    auc_high DOUBLE,
    ks DOUBLE,
    flagged DOUBLE,
    "precision" DOUBLE,
    recall DOUBLE,
    r2 DOUBLE,
    mae DOUBLE,
    rmse DOUBLE,
    baseline_mae DOUBLE,
    baseline_rmse DOUBLE
);
COMMENT ON TABLE sq.stored_evaluations IS 'Behind sq.evaluations. is_seen says that the run learned from these rows. evidence is JSON: the independent observations behind each interval.';
INSERT INTO sq.stored_evaluations BY NAME FROM sq.earlier_evaluations;
DROP TABLE sq.earlier_evaluations;
CREATE OR REPLACE VIEW sq.evaluations AS
SELECT run, source, part, "rows", correct, wrong, unclassified, accuracy, balanced_accuracy,
       weighted_accuracy, auc, flagged, "precision", recall, r2, mae, rmse, auc_low, auc_high, ks
FROM stored_evaluations
ORDER BY run, source, part;
COMMENT ON VIEW sq.evaluations IS 'How a run did on the train, holdout or test rows of a source. An unclassified row is not a right one. auc, its 95 % interval, ks, flagged, precision and recall are for an event; r2, mae and rmse for a number.';

CREATE OR REPLACE VIEW sq.rules AS
WITH points AS (
    SELECT run, rule, coalesce(sum(weight), 0)::DOUBLE AS points
    FROM stored_rules LEFT JOIN stored_votes USING (run, rule)
    WHERE run IN (SELECT run FROM stored_classes WHERE has_points)
    GROUP BY run, rule
)
SELECT run, rule, class, text, predicate, conditions, covered, correct,
       "precision", form, threshold, argument, points, mean
FROM stored_rules LEFT JOIN points USING (run, rule)
ORDER BY run, rule;
COMMENT ON VIEW sq.rules IS 'One row for each rule. predicate is a DuckDB boolean over the source. form is all, at least, sum >= or sum <=, the last three with a threshold. points are a scorecard''s, and mean is that of a number in the covered rows.';
