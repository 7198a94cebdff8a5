-- Specialises complexes, each against the nearest negative that it covers.
-- Takes @work, the tables that create_rivals.sql makes, and the rows that pass some selectors:
-- @passing_own and @passing_offered. @ids lists each complex's seed, and @selectors its selectors.
-- Returns for each complex its negative's rank and id, the selectors that this offers, and for each
-- of them the weight that is left of the positives and of the negatives.
WITH own AS MATERIALIZED (
    SELECT complex, seed, unnest(selectors) AS selector
    FROM (
        SELECT unnest(range(len(seeds))) AS complex, unnest(seeds) AS seed, unnest(lists) AS selectors
        FROM (SELECT @ids::INTEGER[] AS seeds, @selectors AS lists)
    )
), covered AS MATERIALIZED (
    SELECT complex, seed, word, w, positives & bits AS positives, negatives & bits AS negatives
    FROM (
        SELECT complex, seed, word, bit_and(passing) AS bits
        FROM (@passing_own) JOIN own USING (selector)
        GROUP BY complex, seed, word
    ) JOIN @sides USING (seed, word)
), nearest AS NOT MATERIALIZED (
    SELECT complex, seed, min(rank) AS rank, arg_min(id, rank) AS id
    FROM @negatives JOIN (FROM covered WHERE negatives <> 0) USING (seed, word)
    WHERE negatives & bit <> 0
    GROUP BY complex, seed
), offered AS MATERIALIZED (
    -- A selector for each attribute in which the negative differs from the seed.
    SELECT complex, rank, id, 5 * cell::BIGINT + CASE
               WHEN our % @stride = 0 THEN 0
               WHEN cell % @stride = 0 OR cell // @stride % 2 = 1 THEN 1
               WHEN our < cell THEN 2
               ELSE 3
           END AS selector
    FROM (
        SELECT complex, rank, id, unnest(cells) AS cell, unnest(ours) AS our
        FROM (SELECT id, cells FROM @work) JOIN nearest USING (id) JOIN @seeds USING (seed)
    )
    WHERE cell <> our
), counts AS NOT MATERIALIZED (
    SELECT complex, rank, id, selector,
           sum(w * bit_count(positives & passing)) AS p, sum(w * bit_count(negatives & passing)) AS n
    FROM (@passing_offered) JOIN offered USING (selector) JOIN covered USING (complex, word)
    GROUP BY complex, rank, id, selector
)
SELECT complex, rank, id, list(selector), list(p), list(n) FROM counts GROUP BY complex, rank, id
