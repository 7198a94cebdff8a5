-- Takes the table @work, each row's @value, and the @places of some attributes. Returns the place whose
-- codes account for the largest share of the variance of the values' ranks, and that share.
SELECT place, sum(total * total / size) / nullif(sum(squares), 0) AS explained
FROM (
    SELECT place, sum(w) AS size, sum(w * rank) AS total, sum(w * rank * rank) AS squares
    FROM (
        SELECT w, rank, unnest(@places) AS place, unnest(list_select(cells, @places)) AS cell
        FROM (SELECT w, cells, (sum(w) OVER (ORDER BY @value ASC) - sum(w) OVER (ORDER BY @value DESC)) / sum(w) OVER () AS rank FROM @work)
    )
    GROUP BY place, cell
)
GROUP BY place ORDER BY round(explained, 6) DESC, place ASC LIMIT 1
