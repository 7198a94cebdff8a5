-- The counting query: scores every premise that could be added to every node of a beam.
-- Takes the @swept cells with their sums of each measure `m`, and the nodes' @constants. Returns the
-- premises that pass @admit, each as a list: the greater the list, the better the premise.
-- Every column costs time, even on few rows, so those that the table has no use for are left out.
WITH premises AS NOT MATERIALIZED (
    -- A cell stands for a few premises, such as <= and > at its upper edge.
    SELECT *, unnest(CASE
        WHEN code = 0 THEN [@MISSING, @KNOWN]
        WHEN slot % 2 = 0 THEN if(code = last_code, [], [@AT_MOST, @ABOVE])  -- if thresholds
        WHEN code = @other THEN []
        WHEN places <= 2 THEN [@EQUAL]  -- if places
        WHEN bit_count(value_set) BETWEEN 2 AND least(places - 1, @longest_set) THEN [@equalities, @IN]  -- if sets
        ELSE [@equalities]
    END) AS kind
    FROM (@swept)
), counted AS NOT MATERIALIZED (
    SELECT node, slot, code, kind@constants,
           CASE WHEN kind = @AT_MOST OR kind = @IN THEN m_up_to \
                WHEN kind = @ABOVE THEN m_known - m_up_to \
                WHEN kind = @NOT_EQUAL THEN m_known - m_here \
                WHEN kind = @KNOWN THEN m_known ELSE m_here END AS m,  -- for each m
           all_whole,  -- for each whole
           asked,  -- for each asked
           -- What it takes to spell a premise, and how many values it names.
           coalesce(
               if(kind = @IN, value_set, NULL),  -- if sets
               next_code,  -- if centred
               0) AS detail,
           if(kind = @IN, bit_count(detail), 1) AS named,  -- if nominal
    FROM premises
)
SELECT node, slot, [
    @score, @coverage,
    -- Of equally good premises, the one with the least number is preferred.
    -((((node * @slots + slot) * 8 + greatest(kind, @ABOVE)) * @stride + code) * 8 + kind),
    detail,
    m,  -- for each m
] AS premise
FROM counted
WHERE @admit
