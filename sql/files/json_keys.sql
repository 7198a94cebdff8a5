-- Takes JSON @objects. Returns at @most so many keys, in the order of the fullest object, with the
-- JSON types of its values and whether an object repeats a key. A NULL key stands for a non-object.
WITH layouts AS (
    SELECT if(json_type(json) = 'OBJECT', json_keys(json), [NULL]) AS keys,
        json_type(json, '$.*') AS types, min(number) AS first
    FROM (SELECT row_number() OVER () AS number, json FROM (@objects))
    GROUP BY ALL
)
SELECT key, list(DISTINCT type), bool_or(repeats)
FROM (
    SELECT unnest(keys) AS key, unnest(types) AS type, generate_subscripts(keys, 1) AS position,
        -len(keys) AS emptiness, first, list_unique(keys) < len(keys) AS repeats
    FROM layouts
)
GROUP BY key
ORDER BY min([emptiness, first, position])
LIMIT @most
