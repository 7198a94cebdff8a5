-- Scorecards with their bands, where rules come from, and figures as they were worked out.

ALTER TABLE sq.stored_classes ADD COLUMN has_points BOOLEAN DEFAULT false;
UPDATE sq.stored_classes SET has_points = true
WHERE scale <> 1 OR run IN (
    SELECT run FROM sq.stored_runs
    WHERE resolution = 'summed-weights' AND (details->>'$.columns.target.ordered') = 'true'
);

ALTER TABLE sq.stored_classes ADD COLUMN has_bands BOOLEAN DEFAULT false;
ALTER TABLE sq.stored_classes ADD COLUMN base_score DOUBLE;
ALTER TABLE sq.stored_conditions ADD COLUMN cuts_to_budget BOOLEAN DEFAULT false;
ALTER TABLE sq.stored_rules ADD COLUMN stability DOUBLE;
ALTER TABLE sq.stored_rules ADD COLUMN origin VARCHAR;
ALTER TABLE sq.stored_rule_evaluations ADD COLUMN only_covered BIGINT;
ALTER TABLE sq.stored_rule_evaluations ADD COLUMN only_correct BIGINT;

ALTER TABLE sq.stored_rules ADD COLUMN "precision" DOUBLE;
UPDATE sq.stored_rules SET "precision" = correct / nullif(covered, 0);
ALTER TABLE sq.stored_rule_evaluations ADD COLUMN "precision" DOUBLE;
UPDATE sq.stored_rule_evaluations SET "precision" = correct / nullif(covered, 0);
CREATE OR REPLACE VIEW sq.rule_evaluations AS
SELECT run, rule, source, part, covered, correct, "precision",
       weighted_precision, events / nullif(observations, 0) AS rate, mean, only_covered, only_correct
FROM stored_rule_evaluations
ORDER BY run, source, part, rule;
COMMENT ON VIEW sq.rule_evaluations IS 'How each rule did on the train, holdout or test rows of a source. rate is that of the event, and mean that of a number. only_covered and only_correct count the rows for which no other rule that flags holds.';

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

CREATE TABLE sq.stored_segments AS
SELECT run, source, ''::VARCHAR AS "by", ''::VARCHAR AS segment, 0 AS position,
       * EXCLUDE (run, source), NULL::DOUBLE AS actual, NULL::DOUBLE AS predicted,
       NULL::VARCHAR AS estimates
FROM sq.stored_evaluations LIMIT 0;
COMMENT ON TABLE sq.stored_segments IS 'Behind sq.segments. estimates is JSON: each main figure with its 95 % interval.';
CREATE VIEW sq.segments AS
SELECT run, source, "by", segment, part, "rows", correct, wrong, unclassified, accuracy, balanced_accuracy,
       weighted_accuracy, auc, flagged, "precision", recall, r2, mae, rmse, auc_low, auc_high, ks, actual, predicted
FROM stored_segments
ORDER BY run, source, "by", position;
COMMENT ON VIEW sq.segments IS 'The figures of sq.evaluations for each segment of evaluate --by. actual is the event''s rate or the number''s mean, and predicted the mean risk or prediction.';

CREATE OR REPLACE VIEW sq.rules AS
WITH effects AS (
    SELECT run, rule,
           CASE WHEN bool_or(has_points) THEN coalesce(sum(CASE WHEN has_points THEN weight END), 0)::DOUBLE END AS points,
           CASE WHEN resolution = 'multiplied-factors' THEN sum(weight)::VARCHAR::DOUBLE END AS factor
    FROM stored_rules AS r JOIN stored_runs USING (run)
    JOIN (SELECT run, class AS voted, has_points FROM stored_classes) USING (run)
    LEFT JOIN (SELECT run, rule, class AS voted, weight FROM stored_votes) USING (run, rule, voted)
    WHERE resolution IN ('summed-weights', 'multiplied-factors')
    GROUP BY run, rule, resolution
)
SELECT run, rule, class, text, predicate, conditions, covered, correct,
       "precision", form, threshold, argument, points, mean, factor, stability, origin
FROM stored_rules LEFT JOIN effects USING (run, rule)
ORDER BY run, rule;
COMMENT ON VIEW sq.rules IS 'One row for each rule. predicate is a DuckDB boolean over the source. form is all, at least, sum >= or sum <=, the last three with a threshold. points are a scorecard''s, factor is what a rule multiplies a number by, and mean is that of a number in the covered rows. stability is the share of resampled runs with such a rule. origin is kept, tuned or new.';

CREATE OR REPLACE VIEW sq.conditions AS
SELECT run, rule, position, attribute, operator,
       CASE WHEN operator = 'IN' THEN to_json(operands)::VARCHAR ELSE operands[1] END AS value,
       operands, weight, centre, cuts_to_budget
FROM stored_conditions
ORDER BY run, rule, position;
COMMENT ON VIEW sq.conditions IS 'One row for each condition or term of a rule. The value of IN is a JSON array. The operator * marks a term on the attribute''s own number. A condition that cuts_to_budget only makes its tier fit --budget.';

CREATE TABLE sq.stored_bands (
    run VARCHAR NOT NULL,
    source VARCHAR NOT NULL,
    part VARCHAR NOT NULL,
    position INTEGER NOT NULL,
    attribute VARCHAR NOT NULL,
    band VARCHAR NOT NULL,
    predicate VARCHAR NOT NULL,
    rules INTEGER[] NOT NULL,
    covered BIGINT NOT NULL,
    observations DOUBLE,
    events DOUBLE,
    mean DOUBLE
);
COMMENT ON TABLE sq.stored_bands IS 'Behind sq.bands. rules are those that hold for the band.';
CREATE VIEW sq.bands AS
SELECT b.run, attribute, band, b.predicate,
       CASE WHEN resolution <> 'multiplied-factors' THEN coalesce(sum(r.points), 0) END AS points,
       CASE WHEN resolution = 'multiplied-factors' THEN round(coalesce(product(r.factor), 1), 12) END AS factor,
       b.covered AS "rows", events / nullif(observations, 0) AS rate, b.mean, b.rules
FROM stored_bands AS b JOIN stored_runs AS own USING (run)
LEFT JOIN rules AS r ON r.run = b.run AND list_contains(b.rules, r.rule)
WHERE part = 'train'
GROUP BY b.run, b.position, attribute, band, b.predicate, resolution, b.covered, events, observations, b.mean, b.rules
ORDER BY b.run, b.position;
COMMENT ON VIEW sq.bands IS 'A scorecard''s bands, the missing one too, with their points or factor, and their training rows'' rate or mean.';
