-- @ids lists some complexes' seeds, and @selectors their selectors. Returns a row for each selector.
SELECT complex, seed, unnest(selectors) AS selector
FROM (
    SELECT unnest(range(len(seeds))) AS complex, unnest(seeds) AS seed, unnest(lists) AS selectors
    FROM (SELECT @ids::INTEGER[] AS seeds, @selectors AS lists)
)
