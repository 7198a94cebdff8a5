-- Takes the table @work, each row's @draw, and how many of its copies are then held @back.
-- Makes @part: those copies if @is_back, and else the rest.
CREATE TEMP TABLE @part AS
SELECT * EXCLUDE (draw, own) REPLACE (
    own::BIGINT AS copies,
    ceil(amount * own / copies / @grain) * @grain AS amount,
    ceil(w * own / copies / @grain) * @grain AS w
)
FROM (SELECT *, if(@is_back, @back, copies - (@back)) AS own FROM (SELECT *, @draw AS draw FROM @work))
WHERE own > 0
