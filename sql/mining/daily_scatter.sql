-- Takes the baseline's @days (items, bucket and the sums of powers), a node that @holds, and $ids.
-- Returns, for the segment of the node and each id, how it scatters from day to day against the other
-- rows: the days and the sum of their squared deviations, first for its share and then for its mean.
WITH whole AS MATERIALIZED (
    SELECT bucket, sum(power0) AS n, sum(power1) AS total, sum(power2) AS squares FROM @days GROUP BY bucket
), held AS MATERIALIZED (
    SELECT id, bucket, sum(power0) AS n, sum(power1) AS total, sum(power2) AS squares
    FROM (SELECT unnest(items) AS id, * EXCLUDE (items) FROM @days WHERE @holds)
    WHERE id IN (SELECT unnest($ids::INTEGER[]))
    GROUP BY id, bucket
), sides AS (
    SELECT id, bucket, whole.n AS every, coalesce(held.n, 0) AS own, every - own AS rest,
           coalesce(held.total, 0) AS own_total, whole.total - own_total AS rest_total,
           coalesce(held.squares, 0) AS own_squares, whole.squares - own_squares AS rest_squares
    FROM whole CROSS JOIN (SELECT DISTINCT id FROM held) LEFT JOIN held USING (id, bucket)
), usual AS (
    -- A variance is at least what rounding the values may hide.
    SELECT id, sum(own) AS owns, sum(rest) AS rests, owns / (owns + rests) AS share,
           sum(own_total) / owns AS own_mean, sum(rest_total) / rests AS rest_mean,
           greatest(sum(own_squares) / owns - own_mean ** 2, 1) / owns
               + greatest(sum(rest_squares) / rests - rest_mean ** 2, 1) / rests AS variance,
           -- Rows that crowd into a few days show only those.
           round(least(owns ** 2 / sum(own * own), rests ** 2 / sum(rest * rest)))::BIGINT AS days
    FROM sides GROUP BY id HAVING rests > 0
)
-- What lifts a whole day cancels out only as far as the segment and the other rows share their days.
SELECT id, count(*), sum((own - share * every) ** 2 / (every * share * (1 - share)) ORDER BY bucket), days,
       sum(((own_total - own * own_mean) / owns - (rest_total - rest * rest_mean) / rests) ** 2 / variance
           ORDER BY bucket) * days
FROM sides JOIN usual USING (id)
GROUP BY id, days
