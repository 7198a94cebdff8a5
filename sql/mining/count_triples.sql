-- Takes the @words of word_rows.sql, some @pairs (parent, and the places of its two items), and the
-- @places of some third items with their @counts. Returns each pair with each of those, counted.
SELECT parent, unnest(@places) AS place, unnest(counts) AS count
FROM (
    SELECT parent, [@counts] AS counts
    FROM (SELECT parent, words[first] & words[second] AS shared, COLUMNS('^word_') FROM @words, @pairs)
    GROUP BY parent
)
