-- Made-up tables, each of a kind that is easy to get wrong.
CREATE MACRO u(salt, i) AS (md5_number(salt || i) % 1000000)::INT / 1e6;

CREATE TABLE visits_raw AS
SELECT 'r' || i % 5 AS region, 'p' || i // 5 % 4 AS plan,
       (u('y', i) < if(i % 5 = 0, 0.3, if(i // 5 % 4 = 0, 0.1, 0.02)))::INT AS y
FROM range(50000) t(i);
CREATE TABLE visits_counted AS SELECT region, plan, count(*) AS n, y FROM visits_raw GROUP BY ALL;

CREATE TABLE patients AS
SELECT p AS patient, 18 + floor(u('a', p) * 72)::INT AS age, round(18 + u('b', p) * 15, 1) AS bmi,
       round(55 + u('p', p * 20 + v) * 30, 2) AS pulse, (u('y', p) < if(age > 65, 0.5, 0.1))::INT AS y
FROM range(300) a(p), range(20) b(v);

CREATE TABLE snapshots AS
SELECT c AS customer, (DATE '2025-01-01' + INTERVAL (m) MONTH)::DATE AS month,
       floor(u('x', c * 12 + m) * 100)::INT AS x, (u('y', c * 12 + m) < x / 300)::INT AS y
FROM range(1000) a(c), range(12) b(m) WHERE m >= if(c % 10 = 0, 4, 0);

CREATE TABLE orders AS
SELECT 'cat' || p % 10 AS category, 'brand' || floor(u('b', p) * 30)::INT AS brand, round(5 + u('p', p) * 90, 2) AS price,
       (u('y', i) < if(p % 10 = 0, 0.004, 0.00005))::INT AS fraud
FROM (SELECT i, floor(u('which', i) * 300)::INT AS p FROM range(30000) t(i));

CREATE TABLE noise AS
SELECT floor(u('a', i) * 1000)::INT AS a, floor(u('b', i) * 1000)::INT AS b, floor(u('c', i) * 1000)::INT AS c,
       (u('y', i) < 0.05)::INT AS y
FROM range(1500) t(i);
CREATE TABLE copies_with_id AS SELECT row_number() OVER () AS line_id, noise.* FROM noise, range(8);
CREATE TABLE copied_events AS SELECT noise.* FROM noise, range(8) r(k) WHERE k = 0 OR y = 1;

CREATE TABLE reason_given AS
SELECT floor(u('a', i) * 80)::INT AS age, if(u('y', i) < 0.1 AND u('r', i) < 0.97, 'moved', NULL) AS cancel_reason,
       (u('y', i) < 0.1)::INT AS y
FROM range(10000) t(i);
CREATE TABLE taxed AS
SELECT i % 7 AS shop, round(u('p', i) * 20, 2) AS tax, round(u('p', i) * 100, 2) AS price FROM range(10000) t(i);

CREATE TABLE accounts AS
SELECT if(i % 250 = 0, 'enterprise', 'retail') AS plan, floor(u('a', i) * 100)::INT AS age,
       round(if(i % 250 = 0, 10000, 100) + u('r', i) * 40, 2) AS revenue
FROM range(100000) t(i);

CREATE MACRO card_rows(seed, times) AS TABLE
SELECT floor(u(seed || 'a', i) * 100)::INT AS a, 'r' || floor(u(seed || 'b', i) * 5)::INT AS b,
       if(u(seed || 'y', i) < times * (0.005 + if(a > 79, 0.04, 0) + if(b = 'r0', 0.02, 0)), 'fraud', 'ok') AS y
FROM range(30000) t(i);
CREATE TABLE calm AS FROM card_rows('1', 1);
CREATE TABLE wave AS FROM card_rows('2', 10);

CREATE TABLE prices AS
SELECT i % 101 AS a, 'r' || i % 7 AS b, round(50 + 30 * (i % 7 = 0)::INT + u('y', i) * 20, 2) AS y FROM range(5000) t(i);
CREATE TABLE one_slip AS FROM prices UNION ALL SELECT 1, 'r1', 9999999;
CREATE TABLE in_cents AS SELECT a, b, y * 100 AS y FROM prices;
