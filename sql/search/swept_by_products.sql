-- Takes @cells with their rank and their sum of each measure `m`, and returns each with the sums of
-- its attribute's cells up to it. Such a sum is the product of a list with one of 1s and 0s, which for
-- few cells is quicker than a window.
WITH attributes AS NOT MATERIALIZED (
    SELECT node, slot, list(code) AS codes, list(rank) AS ranks,
           list(m_here) AS m_cells, sum(if(code > 0, m_here, 0)) AS m_known,  -- for each m
           sum(whole_here) AS all_whole,  -- for each whole
           max(code) AS last_code,  -- if thresholds
           list(bit) AS bits,  -- if sets
           count(nullif(code, 0)) AS places,  -- if places
    FROM (@cells)
    GROUP BY node, slot
), unlisted AS NOT MATERIALIZED (
    SELECT *, unnest(codes) AS code, unnest(ranks) AS rank,
           unnest(m_cells) AS m_here,  -- for each m
    FROM attributes
)
SELECT node, slot, code,
       m_here, m_known, list_inner_product(m_cells, up_to) AS m_up_to,  -- for each m
       all_whole,  -- for each whole
       list_inner_product(bits, up_to)::BIGINT AS value_set,  -- if sets
       places,  -- if places
       last_code,  -- if thresholds
       list_min(list_filter(codes, lambda other: other > code)) AS next_code,  -- if centred
FROM (SELECT *, list_transform(ranks, lambda other: (other <= rank)::DOUBLE) AS up_to FROM unlisted)
