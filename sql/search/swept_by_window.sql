-- The same as swept_by_products.sql, for attributes with many cells.
-- `every` must have no ORDER BY: with one, a kept plan gets slower at each run, without bound.
SELECT node, slot, code,
       m_here, sum(if(code > 0, m_here, 0)) OVER every AS m_known, sum(m_here) OVER up_to AS m_up_to,  -- for each m
       sum(whole_here) OVER every AS all_whole,  -- for each whole
       (sum(bit) OVER up_to)::BIGINT AS value_set,  -- if sets
       count(nullif(code, 0)) OVER every AS places,  -- if places
       max(code) OVER every AS last_code,  -- if thresholds
       nullif(lead(code) OVER up_to, 0) AS next_code,  -- if centred
FROM (@cells)
WINDOW up_to AS (PARTITION BY node, slot ORDER BY rank ROWS UNBOUNDED PRECEDING),
       every AS (PARTITION BY node, slot)
