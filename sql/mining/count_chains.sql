-- Takes @firsts, an entity's first event of each item after each chain, and @limit. Returns each chain and
-- item, with the entities that have both, and their events that are spared.
SELECT chain, id, count(*) AS count, sum(spared)::BIGINT AS spared
FROM @firsts
GROUP BY chain, id
LIMIT @limit
