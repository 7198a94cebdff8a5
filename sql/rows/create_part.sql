-- Takes the table @work. Makes @part: the @share of it that is held back if @is_back, and else the rest.
-- A row's side follows from its @content. With @by_row, the copies that it unites draw each for
-- itself: the number of them that is held back has the binomial mean and variance.
CREATE TEMP TABLE @part AS
WITH drawn AS (
    SELECT *, hash(hash(@content)) AS bits, bits % 65536 / 65536 AS first, bits // 65536 % 65536 / 65536 AS second
    FROM @work
), parted AS (
    SELECT * EXCLUDE (bits, first, second, fraction, back), if(@is_back, fraction, 1 - fraction) AS own
    FROM (
        SELECT *, floor(copies * @share + first + (second - 0.5) * sqrt(12 * (copies - 1) * @share * (1 - @share))) AS back,
               if(@by_row, least(greatest(back / copies, 0), 1), (first < @share)::INT) AS fraction
        FROM drawn
    )
)
SELECT * EXCLUDE (own) REPLACE (
    round(copies * own)::BIGINT AS copies,
    ceil(amount * own / @grain) * @grain AS amount,
    ceil(w * own / @grain) * @grain AS w
)
FROM parted
WHERE own > 0
