-- The join and the vote. Takes @patterns, whose column fired lists the rules that vote on some row,
-- each pattern's @voters, and their @votes. @weights and @counts add those up, an entry for each class.
-- A class's @evidence follows from its counts or its log @odds.
-- Returns for each pattern those weights, the winning class's position, and each class's share.
-- With @ties_abstain, a tie has no winner. Without, it goes to the earlier class.
WITH patterns AS MATERIALIZED (
    SELECT row_number() OVER () AS pattern, fired FROM (@patterns)
), sums AS (
    SELECT pattern, [@weights] AS weights, [@counts] AS counts
    FROM (@voters) JOIN (@votes) USING (voter)
    GROUP BY pattern
), evidence AS (
    SELECT pattern, weights, list_max(weights) AS top, [@odds] AS odds, @evidence AS evidence, list_sum(evidence) AS whole
    FROM sums
)
SELECT fired, weights,
       CASE WHEN NOT @ties_abstain OR len(list_filter(weights, lambda weight: weight = top)) = 1
            THEN list_position(weights, top) - 1
       END AS label,
       list_transform(evidence, lambda part: part / whole) AS shares
FROM patterns LEFT JOIN evidence USING (pattern)
