-- Takes $run, $method, $tops, the @held_out baskets and what was @offered to them.
INSERT INTO sq.stored_hit_rates
SELECT $run, $method, top, count(*), count(*) FILTER (rank <= top)
FROM (FROM @held_out WHERE is_hidden) LEFT JOIN @offered USING (basket, item), unnest($tops) AS tops(top)
GROUP BY top
