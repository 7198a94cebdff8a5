-- Takes @cells, some of their @columns with their @positions, SQL for a raw cell @cleaned and for
-- it @formatted as a date, and the patterns of words for @absent values, of a @rare_date
-- and of an @amount.
-- Returns, for each column and each way that its cells are spelled, the fields of a Tally.
WITH cells AS (
    SELECT position, replace(@cleaned, '−', '-') AS cell
    FROM (SELECT unnest([@positions]) AS position, unnest([@columns]) AS raw FROM (@cells))
), shaped AS (
    SELECT position, cell, CASE
        WHEN regexp_full_match(cell, '[+-]?(0|[1-9]\d{0,6})|-?[1-9]\d{0,14}') THEN 'integer'
        -- A thousands separator would look the same.
        WHEN regexp_full_match(cell, '[+-]?[1-9]\d{0,2}\.\d{3}') THEN 'd.ddd'
        WHEN regexp_full_match(cell, '[+-]?((0|[1-9]\d*)\.\d*|\.\d+)') THEN 'point'
        WHEN regexp_full_match(cell, @absent) THEN 'absent'
        WHEN regexp_full_match(cell, '(?i)[+-]?inf(inity)?') THEN 'infinite'
        WHEN regexp_full_match(cell, '[\d.,/: ＋-：-]*[０-９][\d.,/: ＋-：-]*') THEN 'full width'
        WHEN NOT regexp_matches(cell, '\d') THEN 'word'
        WHEN regexp_full_match(cell, '-?[1-9]\d*')
            THEN if(TRY_CAST(cell AS BIGINT) IS NULL, 'huge', 'long')
        WHEN regexp_full_match(cell, '[+-]?0\d+|\+\d+') THEN 'code'
        WHEN regexp_full_match(cell, '[+-]?(\d+\.?\d*|\.\d+)[eE][+-]?\d+') THEN if(
            isfinite(TRY_CAST(cell AS DOUBLE))
                AND (TRY_CAST(cell AS DOUBLE) <> 0 OR NOT regexp_matches(cell, '[1-9].*[eE]')),
            'exponent', 'word')
        WHEN regexp_full_match(cell, '[+-]?[1-9]\d{0,2},\d{3}') THEN 'd,ddd'
        WHEN regexp_full_match(cell, '[+-]?(0|[1-9]\d*|[1-9]\d{0,2}([.\p{Zs}]\d{3})+),\d+([eE][+-]?\d\d?)?')
            THEN 'comma'
        WHEN regexp_full_match(cell, '[+-]?[1-9]\d{0,2}(,\d{2,3})*,\d{3}') THEN 'commas'
        WHEN regexp_full_match(cell, '[+-]?[1-9]\d{0,2}(\.\d{3})+') THEN 'dots'
        WHEN regexp_full_match(cell, '[+-]?[1-9]\d{0,2}([''’\p{Zs}]\d{3})+') THEN 'spaced'
        WHEN regexp_full_match(cell, '[+-]?[1-9]\d{0,2}(,\d\d)*([,''’\p{Zs}]\d{3})+\.\d+')
            THEN 'grouped point'
        WHEN regexp_full_match(cell, '\d{4}-\d\d-\d\d')
            THEN if(TRY_CAST(cell AS DATE) IS NULL, 'word', 'date')
        WHEN regexp_full_match(cell, '\d{4}-\d\d-\d\d[ T]\d\d:\d\d(:\d\d(\.\d{1,6}0*)?)?')
            THEN if(TRY_CAST(cell AS TIMESTAMP) IS NULL, 'word', 'timestamp')
        WHEN regexp_full_match(cell, '\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d\.\d{7,9}')
            THEN if(TRY_CAST(cell AS TIMESTAMP_NS) IS NULL, 'word', 'nanoseconds')
        WHEN regexp_full_match(cell, '\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(\.\d{1,6}0*)?(Z|[+-]\d\d(:?\d\d)?)')
            THEN if(TRY_CAST(cell AS TIMESTAMPTZ) IS NULL, 'word', 'instant')
        WHEN regexp_full_match(cell, '([01]?\d|2[0-3]):[0-5]\d(:[0-5]\d(\.\d{1,6})?)?') THEN 'time'
        WHEN regexp_full_match(cell, '(0?[1-9]|1[0-2])(:[0-5]\d){1,2} ?[AaPp][Mm]') THEN 'twelve hours'
        WHEN regexp_full_match(cell, '\d{4}[./-]\d\d?[./-]\d\d?([ T,]+\d\d?:[\d:.]+( ?[AaPp][Mm])?)?')
            THEN 'year first'
        WHEN regexp_full_match(cell, '(\d\d?\. ?\d\d?\. ?\d{4}|\d\d\.\d\d\.\d\d)([ ,]+\d\d?:[\d:.]+)?')
            THEN 'dotted date'
        WHEN regexp_full_match(
            cell, '(\d\d?/\d\d?/(\d\d)?\d\d|\d\d?-\d\d?-\d{4})([ ,]+\d\d?:[\d:.]+( ?[AaPp][Mm])?)?'
        ) THEN 'year last'
        WHEN regexp_full_match(cell, @rare_date) THEN 'rare date'
        WHEN regexp_full_match(cell, '(?i)(\d\d?(st|nd|rd|th)?[./ -]+)?'
            || '(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*'
            || '([./ -]+\d\d?(st|nd|rd|th)?)?[./, -]+(\d\d)?\d\d([ ,]+\d\d?:[\d:.]+( ?[ap]m)?)?'
        ) AND regexp_matches(cell, '\d\D+\d') THEN 'named month'
        WHEN regexp_full_match(cell, @amount) THEN 'amount'
        ELSE 'word'
    END AS shape
    FROM cells
    WHERE cell IS NOT NULL
), marked AS (
    SELECT *, CASE
        WHEN shape IN ('point', 'd.ddd', 'grouped point') THEN strpos(cell, '.')
        WHEN shape IN ('comma', 'd,ddd') THEN strpos(cell, ',')
        ELSE strlen(cell) + 1
    END AS mark
    FROM shaped
)
SELECT position, shape, count(*), min(cell), max(mark - 1), max(greatest(length(cell) - mark, 0)),
    bool_or(CASE
        WHEN strlen(cell) <= 16 OR shape NOT IN ('point', 'comma', 'grouped point') THEN false
        -- Up to 17 digits are a DOUBLE as programs print it, unless they look like a large amount.
        ELSE length(trim(regexp_replace(cell, '[eE].*|\D', '', 'g'), '0')) > if(mark > 14, 15, 17)
            AND TRY_CAST(cell AS DOUBLE)::VARCHAR IS DISTINCT FROM cell
    END),
    bool_or(contains(cell, ':')), count(@formatted)
FROM marked
GROUP BY position, shape
ORDER BY position, shape
