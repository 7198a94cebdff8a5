-- Made-up card payments, of which about 1 % are fraud. The same n gives the same rows on any machine.
--   .read payments.sql          then      CREATE TABLE payments AS FROM payments(200000);
CREATE OR REPLACE TEMP MACRO chance(i, salt) AS (md5_number(salt || i) % 1000000)::INTEGER / 1e6;

CREATE OR REPLACE TEMP MACRO payments(n) AS TABLE
WITH attributes AS (
    SELECT
        i,
        round(exp(1 + 6 * chance(i, 'amount')))::INTEGER AS amount,
        floor(24 * chance(i, 'hour'))::INTEGER AS hour,
        floor(60 * chance(i, 'card'))::INTEGER AS card_months,
        ['shop', 'shop', 'web', 'phone'][1 + floor(4 * chance(i, 'channel'))::INTEGER] AS channel,
        chance(i, 'abroad') < 0.1 AS abroad
    FROM range(n) r(i)
)
SELECT * EXCLUDE (i),
    CASE WHEN chance(i, 'fraud') < CASE
        WHEN abroad AND channel = 'web' AND amount > 300 THEN 0.4
        WHEN card_months < 3 AND amount > 100 THEN 0.15
        WHEN hour < 5 AND channel = 'phone' THEN 0.04
        WHEN abroad THEN 0.015
        ELSE 0.002
    END THEN 'fraud' ELSE 'ok' END AS status
FROM attributes;
