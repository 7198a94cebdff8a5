-- Tested rules, the items to recommend, hit rates, and the parts of a change in a metric.
ALTER TABLE sq.stored_associations ADD COLUMN p_value DOUBLE;
ALTER TABLE sq.stored_associations ADD COLUMN expected DOUBLE;
ALTER TABLE sq.stored_associations ADD COLUMN rank INTEGER;

CREATE OR REPLACE VIEW sq.associations AS
SELECT run, antecedent, consequent, count,
       count / transactions AS support,
       count / antecedent_count AS confidence,
       coalesce(count / expected,
                count::DOUBLE * transactions / (antecedent_count::DOUBLE * consequent_count)) AS lift,
       coalesce((count - expected) / transactions,
                (count::DOUBLE * transactions - antecedent_count::DOUBLE * consequent_count)
                    / (transactions::DOUBLE * transactions)) AS leverage,
       CASE WHEN count = antecedent_count THEN 'Infinity'::DOUBLE
            WHEN expected IS NOT NULL THEN greatest(antecedent_count - expected, 0) / (antecedent_count - count)
            ELSE (transactions - consequent_count)::DOUBLE * antecedent_count
                / (transactions::DOUBLE * (antecedent_count - count))
       END AS conviction,
       antecedent_count, consequent_count, p_value, rank
FROM stored_associations;
COMMENT ON VIEW sq.associations IS 'Association rules, and the "X, and later Y" rules of sequences, where counts are of entities and antecedent is in the order of time. p_value is corrected for the search. rank orders a varied choice of the rules.';

CREATE TABLE sq.stored_items (
    run VARCHAR NOT NULL,
    item VARCHAR NOT NULL,
    count BIGINT NOT NULL,
    transactions BIGINT NOT NULL
);
COMMENT ON TABLE sq.stored_items IS 'The items that a run may recommend, each with the baskets that held it.';

INSERT INTO sq.stored_items
SELECT run, item, max(count), max(transactions)
FROM (SELECT run, consequent[1] AS item, consequent_count AS count, transactions
      FROM sq.stored_associations WHERE len(consequent) = 1
      UNION ALL
      SELECT run, items[1], count, transactions FROM sq.stored_itemsets WHERE len(items) = 1) AS found
WHERE NOT EXISTS (FROM sq.stored_ancestors AS known WHERE known.run = found.run AND ancestor = found.item)
GROUP BY run, item;

CREATE TABLE sq.stored_hit_rates (
    run VARCHAR NOT NULL,
    method VARCHAR NOT NULL,
    top INTEGER NOT NULL,
    baskets BIGINT NOT NULL,
    hits BIGINT NOT NULL
);
COMMENT ON TABLE sq.stored_hit_rates IS 'Behind sq.hit_rates.';

CREATE VIEW sq.hit_rates AS
SELECT run, method, top, baskets, hits / baskets AS hit_rate, hits
FROM stored_hit_rates;
COMMENT ON VIEW sq.hit_rates IS 'How often the item hidden in a held-out basket was among the first top offers, by the rules or by the bestsellers alone.';

CREATE TABLE sq.stored_changes (
    run VARCHAR NOT NULL,
    rule INTEGER,
    text VARCHAR NOT NULL,
    predicate VARCHAR NOT NULL,
    baseline DOUBLE,
    recent DOUBLE,
    contribution DOUBLE NOT NULL,
    mix DOUBLE,
    rate DOUBLE,
    p_value DOUBLE,
    baseline_count BIGINT NOT NULL,
    recent_count BIGINT NOT NULL
);
COMMENT ON TABLE sq.stored_changes IS 'Behind sq.changes.';

CREATE VIEW sq.changes AS
SELECT run, rule, text, predicate, baseline, recent, contribution, mix, rate, p_value,
       baseline_count, recent_count
FROM stored_changes;
COMMENT ON VIEW sq.changes IS 'The segments that moved a metric. They share no row, and the one whose rule is NULL is the remainder, so the contributions add up to the whole change.';
