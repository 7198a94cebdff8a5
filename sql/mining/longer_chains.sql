-- Takes @counted, the @chains that they extend, the @exposures of those, and @min_count. Returns the
-- frequent ones as chains. A trial is an event that follows the antecedent, up to the first consequent.
SELECT row_number() OVER () AS chain, counted.chain AS parent, counted.id,
       list_append(steps, counted.id) AS steps,
       counted.count, chains.count AS antecedent_count, exposed - spared AS trials
FROM @counted AS counted JOIN @chains AS chains USING (chain) JOIN @exposures USING (chain)
WHERE counted.count >= @min_count
