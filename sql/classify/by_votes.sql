-- Takes the @rows to classify, the list of the rules that have @fired on a row, and the @verdicts of
-- those lists. Returns the rows in their order, each with its rules, its class and the classes' shares.
WITH "sqlsq matched" AS MATERIALIZED (
    SELECT *, row_number() OVER () AS "sqlsq position", @fired AS "sqlsq fired" FROM (@rows)
)
SELECT matched.*, verdict.label AS "sqlsq label", verdict.shares AS "sqlsq shares"
FROM "sqlsq matched" AS matched JOIN (@verdicts) AS verdict ON verdict.fired = matched."sqlsq fired"
ORDER BY matched."sqlsq position"
