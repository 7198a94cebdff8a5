-- The query that an export hands out, in SQL that every dialect reads. Takes the lists of @items,
-- @rules and @ancestors, the source's @lines (basket, item), @item (the name of one of the items as it
-- is compared), @joins and @holds for the later items of an antecedent, @rank (its name) and @top.
-- Where several columns name a basket, @key lists them and @keys joins them in.
/* For each basket, the @top best items that it lacks. An item's points are its own and those of
   the rules that fire, which name items by number. An item of -1 points is not offered. */
WITH @items,
@rules,
@ancestors,
sq_lines AS (
@lines
),
sq_bought AS (
  SELECT sq_lines.basket, sq_items.id FROM sq_lines JOIN sq_items ON sq_lines.item = @item
),
sq_held AS (
  SELECT DISTINCT basket, id FROM (
    SELECT basket, id FROM sq_bought
    UNION ALL
    SELECT basket, ancestor FROM sq_bought JOIN sq_ancestors ON sq_ancestors.id = sq_bought.id
  ) AS held
),
sq_evidence AS (
  SELECT h1.basket, sq_rules.then_id AS id, sq_rules.points, 1 AS fired
  FROM sq_held AS h1
  JOIN sq_rules ON sq_rules.if_1 = h1.id@joins
  WHERE @holds
  UNION ALL
  SELECT sizes.basket, sq_items.id, 0, 0
  FROM (
    SELECT basket, COUNT(id) AS size
    FROM (SELECT basket, id FROM sq_held UNION ALL SELECT basket, NULL FROM sq_lines) AS every_basket
    GROUP BY basket
  ) AS sizes
  JOIN sq_items ON sq_items.id <= sizes.size + @top
),
sq_scored AS (
  SELECT offer.basket, offer.id, sq_items.item, offer.fired, sq_items.points + offer.points AS points
  FROM (SELECT basket, id, SUM(points) AS points, MAX(fired) AS fired FROM sq_evidence GROUP BY basket, id) AS offer
  JOIN sq_items ON sq_items.id = offer.id
  LEFT JOIN sq_held ON sq_held.basket = offer.basket AND sq_held.id = offer.id
  WHERE sq_held.id IS NULL AND sq_items.points >= 0
)
SELECT basket, place AS @rank, item, points / 1e6 AS score,
  CASE WHEN fired = 1 THEN 'rules' ELSE 'bestsellers' END AS method@key
FROM (
  SELECT sq_scored.*, ROW_NUMBER() OVER (PARTITION BY basket ORDER BY points DESC, id) AS place FROM sq_scored
) AS ranked@keys
WHERE place <= @top
