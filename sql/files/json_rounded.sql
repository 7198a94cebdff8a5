-- Takes some JSON @texts. Returns a fraction in them with more digits than a DOUBLE keeps, or no row.
SELECT number
FROM (
    SELECT unnest(regexp_extract_all(json, '[:,\[]\s*(-?\d+\.\d+)', 1)) AS number
    FROM (@texts) AS texts (json) WHERE regexp_matches(json, '[1-9][\d.]{17}')
)
WHERE length(trim(regexp_replace(number, '\D', '', 'g'), '0')) > 17
LIMIT 1
