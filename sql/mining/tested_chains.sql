-- Takes the @chains of two steps or more, the @pairs and @exposures that were counted for single
-- items, the @timeline, its number of @events, @items and @tests. Returns them as rules, with the
-- 2 × 2 table that compares their trials with control trials.
-- The control is what follows the items other than the chain's last two. Where that is less than
-- the chain's own trials, average events make up the rest. One more hit keeps a lift finite.
WITH after_any AS (
    SELECT id, sum(count) AS hits, sum(spared) AS spared FROM @pairs WHERE chain <> id GROUP BY id
), others AS (
    SELECT chains.*, steps[-2] AS before, share,
           coalesce(after_any.hits, 0) - coalesce(own.count, 0) AS other_hits,
           (SELECT sum(exposed) FROM @exposures) - coalesce(after_any.spared, 0) + coalesce(own.spared, 0)
               - coalesce(first.exposed, 0) - coalesce(second.exposed, 0) AS other_trials
    FROM @chains AS chains
    JOIN (SELECT id, count(*) / @events AS share FROM @timeline GROUP BY id) USING (id)
    LEFT JOIN after_any USING (id)
    LEFT JOIN (FROM @pairs WHERE chain <> id) AS own ON own.chain = steps[-2] AND own.id = chains.id
    LEFT JOIN @exposures AS first ON first.chain = nullif(steps[-2], steps[-1])
    LEFT JOIN @exposures AS second ON second.chain = steps[-1]
), controlled AS (
    SELECT *, greatest(other_trials, trials)::BIGINT AS control_trials,
           other_hits + share * (control_trials - other_trials) AS control_hits
    FROM others
)
SELECT steps[:-2] AS antecedent, [id] AS consequent, controlled.count, antecedent_count,
       items.count AS consequent_count, trials,
       trials * (control_hits + 1) / (control_trials + 1 / share) AS expected,
       controlled.count AS hits, controlled.count + round(control_hits)::BIGINT AS marked,
       trials AS drawn, trials + control_trials AS total, @tests AS tests
FROM controlled JOIN @items AS items USING (id)
