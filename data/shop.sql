-- A made-up shop over three years: 4,000 customers, with their orders and support tickets.
-- Each customer buys at a pace of their own until they leave. Some just drift away. Others leave soon
-- after a bad spell, in which orders come late and they write about it. The rows are the same on any machine.
CREATE OR REPLACE TEMP MACRO draw(seed) AS (md5_number(seed::VARCHAR) & 1048575)::INTEGER / 1048576;
CREATE OR REPLACE TEMP MACRO on_day(days) AS TIMESTAMP '2022-01-01' + to_minutes((days * 1440)::BIGINT);

CREATE OR REPLACE TEMP TABLE lives AS
SELECT i AS customer, draw('joins' || i) * 900 AS joins, 8 + 50 * draw('pace' || i) ** 2 AS pace,
       joins + 60 - 1200 * ln(1 - draw('leaves' || i)) AS leaves, draw('upset' || i) < 0.6 AS is_upset
FROM range(1, 4001) AS r(i);

CREATE OR REPLACE TABLE customers AS
SELECT customer, ['north', 'south', 'east', 'west'][1 + floor(4 * draw('region' || customer))::INTEGER] AS region,
       CASE WHEN leaves < 1096 THEN 'closed' ELSE 'open' END AS account
FROM lives ORDER BY customer;

CREATE OR REPLACE TABLE orders AS
SELECT customer, on_day(day) AS placed, round(10 + 90 * draw('dollars' || customer || ':' || n) ** 2, 2) AS dollars,
       CASE WHEN draw('late' || customer || ':' || n) < CASE WHEN is_upset AND day > leaves - 45 THEN 0.5 ELSE 0.08 END
            THEN 'late' ELSE 'on time' END AS status
FROM (
    SELECT *, joins + sum(-pace * ln(1 - draw('wait' || customer || ':' || n))) OVER (PARTITION BY customer ORDER BY n) AS day
    FROM lives, range(200) AS r(n)
)
WHERE day < least(leaves, 1096) ORDER BY placed, customer;

CREATE OR REPLACE TABLE tickets AS
SELECT customer, on_day(day) AS opened,
       CASE WHEN n < 2 THEN 'delivery' ELSE ['delivery', 'payment', 'product'][1 + floor(3 * draw('topic' || customer || ':' || n))::INTEGER] END AS topic
FROM (
    SELECT *, CASE WHEN n < 3 THEN leaves - 30 * draw('day' || customer || ':' || n) ELSE joins + 1500 * draw('day' || customer || ':' || n) END AS day
    FROM lives, range(7) AS r(n) WHERE n >= 3 OR (is_upset AND draw('writes' || customer || ':' || n) < 0.6)
)
WHERE day < least(leaves, 1096) ORDER BY opened, customer;
