-- Takes @events, @items, @is_kept (a condition on id), and @joins among the moments that give @low and @high.
-- Returns the distinct events by position, an entity's together and
-- in the order of time. The events that may follow one have positions above low and up to high.
-- upto is the last position of its moment, and previous that of the entity's last such item, or 0.
WITH numbered AS MATERIALIZED (
    SELECT *, row_number() OVER (ORDER BY entity, time, id) AS position
    FROM (SELECT DISTINCT entity, time, id FROM @events JOIN @items USING (item)
          WHERE entity IS NOT NULL AND time IS NOT NULL AND @is_kept)
), moments AS MATERIALIZED (
    SELECT entity, time, max(position) AS upto, max(max(position)) OVER (PARTITION BY entity) AS last
    FROM numbered GROUP BY entity, time
), waits AS (
    SELECT now.entity, now.time, now.upto, now.last, @low AS low, @high AS high
    FROM moments AS now @joins
)
SELECT last AS entity, id, position, upto, low, high,
       lag(position, 1, 0) OVER (PARTITION BY last, id ORDER BY position) AS previous
FROM numbered JOIN waits USING (entity, time)
