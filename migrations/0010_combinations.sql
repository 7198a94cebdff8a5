-- The votes of a rule set whose resolution is covered-rows.
CREATE TABLE sq.stored_combinations (
    run VARCHAR NOT NULL,
    rules INTEGER[] NOT NULL,
    class VARCHAR NOT NULL,
    count DECIMAL(30, 6) NOT NULL,
    weight DECIMAL(30, 6) NOT NULL
);
COMMENT ON TABLE sq.stored_combinations IS 'Behind sq.combinations, in fixed point so that sums are exact. classify reads it.';

CREATE VIEW sq.combinations AS
SELECT run, rules, class, count::DOUBLE AS count, weight::DOUBLE AS weight
FROM stored_combinations
ORDER BY run, rules, class;
COMMENT ON VIEW sq.combinations IS 'Under covered-rows, in place of sq.votes: the training rows on which just these rules fired. They vote, once, if any of those rules fires.';
