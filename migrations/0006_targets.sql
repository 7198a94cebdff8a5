-- Counts apart from weights, the event of a classifier with its gains, and numbers as targets.

-- What was a weight in schema 5 is a count.
UPDATE sq.stored_runs
SET parameters = json_merge_patch(parameters, json_object('weight', NULL, 'count', parameters->'weight')),
    details = json_merge_patch(
        details, json_object('columns', json_object('weight', NULL, 'count', details->'columns'->'weight'))
    )
WHERE (parameters->>'weight') IS NOT NULL;

ALTER TABLE sq.stored_classes ADD COLUMN is_event BOOLEAN DEFAULT false;
ALTER TABLE sq.stored_classes ADD COLUMN scale DOUBLE DEFAULT 1;
ALTER TABLE sq.stored_classes ADD COLUMN shift DOUBLE DEFAULT 0;
COMMENT ON TABLE sq.stored_classes IS 'A run''s classes from 0, commonest first. A tie goes to the earlier one. Under summed weights, a class''s log-odds are scale * its votes + shift. A number has one class, named after its column.';
UPDATE sq.stored_classes AS classes
SET is_event = coalesce(class = (parameters->>'only_class'), classes.position = 1 AND sizes.total = 2)
FROM sq.stored_runs AS runs
JOIN (SELECT run, count(*) AS total FROM sq.stored_classes GROUP BY run) AS sizes USING (run)
WHERE runs.run = classes.run AND sizes.total > 1;

-- A rule may add a small amount to a number.
ALTER TABLE sq.stored_votes ALTER weight TYPE DECIMAL(38, 14);

ALTER TABLE sq.stored_confusion ADD COLUMN observations DOUBLE;
ALTER TABLE sq.stored_confusion ADD COLUMN weight DOUBLE;
ALTER TABLE sq.stored_rule_evaluations ADD COLUMN observations DOUBLE;
ALTER TABLE sq.stored_rule_evaluations ADD COLUMN events DOUBLE;
ALTER TABLE sq.stored_rule_evaluations ADD COLUMN weighted_precision DOUBLE;
ALTER TABLE sq.stored_rule_evaluations ADD COLUMN mean DOUBLE;
ALTER TABLE sq.stored_comparisons ADD COLUMN auc DOUBLE;
ALTER TABLE sq.stored_comparisons ADD COLUMN caught DOUBLE;
ALTER TABLE sq.stored_comparisons ADD COLUMN r2 DOUBLE;
ALTER TABLE sq.stored_comparisons ADD COLUMN mae DOUBLE;
ALTER TABLE sq.stored_comparisons ALTER accuracy DROP NOT NULL;
ALTER TABLE sq.stored_comparisons ALTER balanced_accuracy DROP NOT NULL;

CREATE TABLE sq.stored_evaluations (
    run VARCHAR NOT NULL,
    source VARCHAR NOT NULL,
    part VARCHAR NOT NULL,
    is_seen BOOLEAN NOT NULL,
    "rows" BIGINT,
    r2 DOUBLE,
    mae DOUBLE,
    rmse DOUBLE,
    baseline_mae DOUBLE,
    baseline_rmse DOUBLE
);
COMMENT ON TABLE sq.stored_evaluations IS 'Behind sq.evaluations. is_seen says that the run learned from these rows. The figures are for a number.';
INSERT INTO sq.stored_evaluations (run, source, part, is_seen)
SELECT DISTINCT run, confusion.source, part, part <> 'holdout' AND confusion.source = runs.source
FROM sq.stored_confusion AS confusion JOIN sq.stored_runs AS runs USING (run);

CREATE TABLE sq.stored_gains (
    run VARCHAR NOT NULL,
    source VARCHAR NOT NULL,
    part VARCHAR NOT NULL,
    score DOUBLE NOT NULL,
    "rows" DOUBLE NOT NULL,
    total DOUBLE NOT NULL
);
COMMENT ON TABLE sq.stored_gains IS 'Rows by their score: a risk with their events as total, or a predicted number with their actual sum. Behind sq.gains.';

CREATE VIEW sq.gains AS
SELECT run, source, part, score, "rows", total AS events,
       sum("rows") OVER riskier / sum("rows") OVER every AS flagged,
       sum(total) OVER riskier / nullif(sum(total) OVER every, 0) AS recall
FROM stored_gains
WHERE run IN (SELECT run FROM stored_classes WHERE is_event)
WINDOW every AS (PARTITION BY run, source, part),
       riskier AS (PARTITION BY run, source, part ORDER BY score DESC)
ORDER BY run, source, part, score DESC;
COMMENT ON VIEW sq.gains IS 'Rows by their risk, riskiest first, with the running shares of all rows (flagged) and of all events (recall).';

CREATE OR REPLACE VIEW sq.evaluations AS
WITH by_class AS (
    SELECT run, source, part, actual, sum("rows") AS total,
           sum(CASE WHEN predicted = actual THEN "rows" ELSE 0 END) AS hits,
           sum(CASE WHEN predicted IS NULL THEN "rows" ELSE 0 END) AS abstained
    FROM stored_confusion
    GROUP BY run, source, part, actual
), classes AS (
    SELECT run, source, part,
           sum(total)::BIGINT AS "rows",
           sum(hits)::BIGINT AS correct,
           sum(total - hits - abstained)::BIGINT AS wrong,
           sum(abstained)::BIGINT AS unclassified,
           sum(hits) / sum(total) AS accuracy,
           avg(hits / total ORDER BY actual) AS balanced_accuracy
    FROM by_class
    GROUP BY run, source, part
), weighted AS (
    SELECT run, source, part,
           sum(CASE WHEN predicted = actual THEN weight ELSE 0 END) / nullif(sum(weight), 0) AS weighted_accuracy
    FROM stored_confusion
    GROUP BY run, source, part
), flags AS (
    SELECT run, source, part, sum(size) AS total,
           sum(CASE WHEN predicted = class THEN size ELSE 0 END) AS flagged,
           sum(CASE WHEN actual = class THEN size ELSE 0 END) AS events,
           sum(CASE WHEN predicted = class AND actual = class THEN size ELSE 0 END) AS caught
    FROM (SELECT *, coalesce(observations, "rows") AS size FROM stored_confusion)
    JOIN stored_classes USING (run)
    WHERE is_event
    GROUP BY run, source, part
), ranking AS (
    -- Each other row is outranked by the riskier events, and by half of the equally risky ones.
    SELECT run, source, part,
           sum(("rows" - total) * (so_far - total / 2)) / nullif(sum(total) * sum("rows" - total), 0) AS auc
    FROM (SELECT *, sum(total) OVER (PARTITION BY run, source, part ORDER BY score DESC) AS so_far FROM stored_gains)
    WHERE run IN (SELECT run FROM stored_classes WHERE is_event)
    GROUP BY run, source, part
)
SELECT run, source, part, coalesce(classes."rows", own."rows") AS "rows",
       correct, wrong, unclassified, accuracy, balanced_accuracy, weighted_accuracy,
       auc, flags.flagged / nullif(total, 0) AS flagged, caught / nullif(flags.flagged, 0) AS "precision",
       caught / nullif(events, 0) AS recall, r2, mae, rmse
FROM stored_evaluations AS own
LEFT JOIN classes USING (run, source, part)
LEFT JOIN weighted USING (run, source, part)
LEFT JOIN flags USING (run, source, part)
LEFT JOIN ranking USING (run, source, part)
ORDER BY run, source, part;
COMMENT ON VIEW sq.evaluations IS 'How a run did on the train, holdout or test rows of a source. An unclassified row is not a right one. auc, flagged, precision and recall are for an event; r2, mae and rmse for a number.';

CREATE OR REPLACE VIEW sq.confusion AS
SELECT run, source, part, actual, predicted, "rows",
       weight / sum(weight) OVER (PARTITION BY run, source, part) AS weighted_share
FROM stored_confusion
ORDER BY run, source, part, actual, predicted;
COMMENT ON VIEW sq.confusion IS 'Rows by actual and predicted class. predicted is NULL for unclassified rows.';

ALTER TABLE sq.stored_rule_evaluations ALTER correct DROP NOT NULL;
CREATE OR REPLACE VIEW sq.rule_evaluations AS
SELECT run, rule, source, part, covered, correct, correct / nullif(covered, 0) AS "precision",
       weighted_precision, events / nullif(observations, 0) AS rate, mean
FROM stored_rule_evaluations
ORDER BY run, source, part, rule;
COMMENT ON VIEW sq.rule_evaluations IS 'How each rule did on the train, holdout or test rows of a source. rate is that of the event, and mean that of a number.';

ALTER TABLE sq.stored_rules ALTER correct DROP NOT NULL;
ALTER TABLE sq.stored_rules ADD COLUMN mean DOUBLE;
CREATE OR REPLACE VIEW sq.rules AS
WITH points AS (
    SELECT run, rule, coalesce(sum(weight), 0)::DOUBLE AS points
    FROM stored_rules LEFT JOIN stored_votes USING (run, rule)
    WHERE run IN (SELECT run FROM stored_classes WHERE scale <> 1)
       OR (correct IS NULL AND run IN (SELECT run FROM stored_runs WHERE resolution = 'summed-weights'))
    GROUP BY run, rule
)
SELECT run, rule, class, text, predicate, conditions, covered, correct,
       correct / nullif(covered, 0) AS "precision", form, threshold, argument, points, mean
FROM stored_rules LEFT JOIN points USING (run, rule)
ORDER BY run, rule;
COMMENT ON VIEW sq.rules IS 'One row for each rule. predicate is a DuckDB boolean over the source. form is all, at least, sum >= or sum <=, the last three with a threshold. points are a scorecard''s, and mean is that of a number in the covered rows.';

CREATE OR REPLACE VIEW sq.comparisons AS
SELECT run, algorithm, fold, fold_value, "rows", accuracy, balanced_accuracy,
       baseline, rules, conditions, seconds, auc, caught, r2, mae
FROM stored_comparisons
ORDER BY run, position;
COMMENT ON VIEW sq.comparisons IS 'One row for each algorithm and test fold of a cross-validation. caught is the share of the events among the flagged rows, or else in the riskiest tenth.';
