-- The macros again: the same under any setting of their caller, and never silently with another file's run.
--
-- A macro finds names in its caller's database, not in its own, so each name is built from `store`.
-- It also sees its caller's CTEs, so they all start with sq_ and hide no table of the user's.
-- The bare words run, source, store and mark are parameters: a column of such a name must be qualified.
-- Every sort spells out its direction, and runs and classes are matched as bytes, since the caller's
-- default_order and default_collation hold here too.
--
-- A macro cannot ask which file it is in. So each file's macros hold a mark of their own, which is
-- drawn when the migration is applied, and they look it up in the catalog.

CREATE OR REPLACE MACRO sq.holding_rules(run, source, store, mark := NULL) AS TABLE
-- A bare sq means that the user named no store. The calling macro must then be the current database's.
WITH RECURSIVE sq_homes AS (
    SELECT list(DISTINCT database_name) AS homes FROM duckdb_functions()
    WHERE store = 'sq' AND schema_name = 'sq' AND contains(macro_definition, mark)
), sq_run AS MATERIALIZED (
    SELECT r.resolution, r.details FROM query_table(store || '.stored_runs') AS r
    WHERE encode(r.run) = encode(run) AND r.kind = 'classifier'
      AND (SELECT CASE WHEN store <> 'sq' OR homes = [current_database()] THEN true ELSE error(format(
          'The run ''{}'' may be that of another attached file. Say which, as in store := ''{}.sq''.',
          run, coalesce(list_filter(homes, lambda home: home <> current_database())[1], 'other')
      )) END FROM sq_homes)
), sq_rules AS MATERIALIZED (
    SELECT rule, form, coalesce(threshold, conditions) AS threshold,
           form <> 'all' OR resolution = 'largest-margin' AS is_sum
    FROM query_table(store || '.stored_rules') AS r, sq_run
    WHERE encode(r.run) = encode(run)

-- The columns that the rules test. A slot is a column's place in the source.
), sq_columns AS (
    SELECT unnest(names) AS name, unnest(types) AS type, generate_subscripts(names, 1) AS slot,
           unnest(cases) AS ignores_case, unnest(accents) AS ignores_accents
    FROM (SELECT [UNPACK(alias(COLUMNS(*)))] AS names, [UNPACK(typeof(COLUMNS(*)))] AS types,
                 -- A column's collation shows only in a comparison.
                 [UNPACK(coalesce('a', COLUMNS(*)::VARCHAR) = 'A')] AS cases,
                 [UNPACK(coalesce('a', COLUMNS(*)::VARCHAR) = 'á')] AS accents
          FROM query_table(source) LIMIT 1)

-- A word is an attribute of its own, which is true or false.
), sq_stored AS MATERIALIZED (
    SELECT rule, position, weight, centre, c.attribute AS subject,
           CASE WHEN operator LIKE '%CONTAINS' THEN c.operands[1] END AS word,
           c.attribute || coalesce(' CONTAINS ' || word, '') AS attribute,
           CASE WHEN word IS NULL THEN c.operator ELSE '=' END AS operator,
           CASE WHEN word IS NULL THEN c.operands ELSE [(c.operator = 'CONTAINS')::VARCHAR] END AS operands
    FROM query_table(store || '.stored_conditions') AS c WHERE encode(c.run) = encode(run)
), sq_derived AS MATERIALIZED (
    SELECT own->>'name' AS attribute, own->>'type' AS type, coalesce(own->>'$.special[*]', []) AS special,
           own->>'$.inputs[*].name' AS inputs, own->>'$.inputs[*].type' AS input_types,
           NULL::VARCHAR AS word, own->>'zone' AS zone,
           CASE WHEN (own->>'kind') IN ('hour', 'weekday', 'day', 'month', 'days', 'length') THEN own->>'kind'
                ELSE error(format(
                    'The rules test {}, which a macro cannot work out. Make a view that classifies, with: sqlsq export DB {} --view NAME',
                    own->>'name', run))
           END AS part
    FROM (SELECT unnest(details->'$.columns.derived[*]') AS own FROM sq_run)
    WHERE (own->>'name') IN (SELECT subject FROM sq_stored)
    UNION
    SELECT attribute, 'BOOLEAN', [], [subject], ['VARCHAR'], word, NULL, 'word' FROM sq_stored WHERE word IS NOT NULL
), sq_trained AS (
    SELECT attribute, min(type) AS type, max(special) AS special FROM (
        SELECT candidate->>'name' AS attribute, candidate->>'type' AS type, candidate->>'$.special[*]' AS special
        FROM (SELECT unnest(details->'$.columns.candidates[*]') AS candidate FROM sq_run)
        WHERE (candidate->>'name') IN (SELECT attribute FROM sq_stored)
        UNION ALL
        SELECT unnest(inputs), unnest(input_types), [] FROM sq_derived
    ) GROUP BY attribute
), sq_kinds AS (
    SELECT type, CASE
        WHEN regexp_matches(type, '[]]$') THEN 'other'
        WHEN regexp_matches(type, '^(VARCHAR|UUID|ENUM)') THEN 'text'
        WHEN regexp_matches(type, '^(U?[A-Z]*INT(EGER)?$|DECIMAL|FLOAT|DOUBLE)') THEN 'number'
        WHEN regexp_matches(type, '^(DATE|TIMESTAMP)') THEN 'calendar'
        ELSE type
    END AS kind
    FROM (SELECT type FROM sq_columns UNION SELECT type FROM sq_trained UNION SELECT type FROM sq_derived)
), sq_read AS MATERIALIZED (
    SELECT attribute, name, found.type, special, ignores_case, ignores_accents,
           CASE WHEN slot IS NOT NULL THEN slot
                ELSE error(format('The source has no column ''{}'', which the rules test.', attribute))
           END AS slot,
           CASE WHEN found.kind <> trained.kind THEN error(format(
                    'The column ''{}'' is {}, but was {} in training. Cast it in a view.',
                    name, found.type, trained.type))
                WHEN list_has_any([found.type, trained.type], ['FLOAT', 'DOUBLE']) THEN 'float'
                WHEN 'TIMESTAMP WITH TIME ZONE' IN (found.type, trained.type) THEN 'instant'
                ELSE found.kind
           END AS kind
    FROM (FROM sq_trained JOIN sq_kinds USING (type)) AS trained
    LEFT JOIN (FROM sq_columns JOIN sq_kinds USING (type)) AS found ON lower(name) = lower(attribute)
    WHERE EXISTS (FROM sq_columns)

-- A derived attribute has a slot after those of the columns.
), sq_parts_of AS MATERIALIZED (
    SELECT d.attribute, d.type, d.special, (SELECT count(*) FROM sq_columns) + row_number() OVER (ORDER BY d.attribute ASC) AS slot,
           {'part': part, 'word': word, 'zone': coalesce(zone, 'UTC'), 'slots': [one.slot, other.slot],
            'are_zoned': [one.type LIKE '%ZONE', other.type LIKE '%ZONE']} AS recipe
    FROM sq_derived AS d JOIN sq_read AS one ON one.attribute = inputs[1] JOIN sq_read AS other ON other.attribute = inputs[-1]
), sq_attributes AS MATERIALIZED (
    FROM sq_read
    UNION ALL BY NAME
    SELECT attribute, type, special, slot, CASE WHEN type = 'DOUBLE' THEN 'float' ELSE kind END AS kind
    FROM sq_parts_of JOIN sq_kinds USING (type)

-- A clause is a conjunction, numbered as its rule, or one condition of a sum.
), sq_conditions AS MATERIALIZED (
    SELECT row_number() OVER (ORDER BY rule ASC, position ASC) AS id, rule, is_sum, slot, type, operator,
           -- A threshold is followed by the special codes, which do not meet it.
           CASE WHEN operator IN ('<=', '>') THEN operands || special ELSE operands END AS operands,
           weight, centre, row_number() OVER (PARTITION BY rule ORDER BY position ASC) AS place,
           (CASE WHEN is_sum THEN (SELECT max(rule) FROM sq_rules) + id ELSE rule END)::INTEGER AS clause
    FROM sq_stored JOIN sq_rules USING (rule) JOIN sq_attributes USING (attribute)
), sq_operands AS MATERIALIZED (
    -- A FLOAT stands for its shortest decimal, and so does an operand that names a FLOAT.
    SELECT id, slot, nth, CASE
        WHEN type = 'FLOAT' AND (operator NOT IN ('<=', '>') OR nth > 1 OR single::DOUBLE = try_cast(operand AS DOUBLE))
        THEN coalesce(single::VARCHAR, operand) ELSE operand
    END AS value
    FROM (SELECT *, try_cast(try_cast(operand AS DOUBLE) AS FLOAT) AS single
          FROM (SELECT *, unnest(operands) AS operand, generate_subscripts(operands, 1) AS nth
                FROM sq_conditions WHERE operator <> '*'))

-- Only text can hold a cell of any type without loss.
), sq_own_texts AS NOT MATERIALIZED (
    SELECT "sq row" AS id, [UNPACK(
        CASE WHEN list_contains(tested.names, alias(COLUMNS(cells.*)))
             THEN decode(encode(COLUMNS(cells.*)::VARCHAR))
        END)] AS texts
    FROM query_table(source) AS cells, (SELECT list(name) AS names FROM sq_read) AS tested
), sq_texts AS NOT MATERIALIZED (
    SELECT id, CASE WHEN recipes IS NULL THEN texts ELSE texts || list_transform(recipes, lambda r: CASE
        WHEN r.part = 'word' THEN contains(lower(texts[r.slots[1]]), r.word)::VARCHAR
        WHEN r.part = 'length' THEN length(texts[r.slots[1]])::VARCHAR
        ELSE list_transform([list_transform(r.slots, lambda place, nth: CASE
            WHEN NOT r.are_zoned[nth] THEN texts[place]::TIMESTAMP
            WHEN r.part = 'days' AND list_bool_and(r.are_zoned) THEN timezone('UTC', texts[place]::TIMESTAMPTZ)
            ELSE timezone(r.zone, texts[place]::TIMESTAMPTZ)
        END)], lambda clocks: CASE r.part
            WHEN 'hour' THEN hour(clocks[1])::VARCHAR
            WHEN 'weekday' THEN dayname(clocks[1])
            WHEN 'day' THEN day(clocks[1])::VARCHAR
            WHEN 'month' THEN monthname(clocks[1])
            ELSE ((epoch_us(clocks[2]) - epoch_us(clocks[1]))::DOUBLE / 86400000000)::VARCHAR
        END)[1]
    END) END AS texts
    FROM sq_own_texts, (SELECT list(recipe ORDER BY slot ASC) AS recipes FROM sq_parts_of)
), sq_cells AS MATERIALIZED (
    SELECT id, unnest(slots) AS slot, unnest(list_select(texts, slots)) AS value
    FROM sq_texts, (SELECT list(DISTINCT slot) AS slots FROM sq_conditions WHERE operator <> '*')

-- A level is a value's place among its column's operands, in the exact order of the column's type.
-- Values of one level pass the same conditions. A missing value has none.
), sq_values AS (
    SELECT slot, value, kind, max(is_operand) AS is_operand,
           CASE WHEN ignores_case AND ignores_accents THEN lower(strip_accents(value))
                WHEN ignores_case THEN lower(value)
                WHEN ignores_accents THEN strip_accents(value)
                WHEN kind IN ('float', 'text') THEN value
                ELSE regexp_replace(value, '\.\d+', '')
           END AS whole,
           CASE WHEN kind NOT IN ('float', 'text') THEN
               ((CASE WHEN value ^@ '-' THEN '-0' ELSE '0' END) || regexp_extract(value, '\.\d+'))::DECIMAL(38, 38)
           END AS fraction
    FROM (SELECT DISTINCT slot, value, NULL AS is_operand FROM sq_cells
          UNION ALL SELECT slot, value, true FROM sq_operands)
    JOIN sq_attributes USING (slot)
    GROUP BY slot, value, kind, ignores_case, ignores_accents
), sq_levels AS MATERIALIZED (
    SELECT slot, value, CASE WHEN value IS NOT NULL AND NOT (kind = 'float' AND value IN ('nan', '-nan')) THEN
        count(is_operand) OVER ordered
        + count(is_operand) OVER (ordered RANGE UNBOUNDED PRECEDING EXCLUDE GROUP)
    END AS level
    FROM sq_values
    WINDOW ordered AS (PARTITION BY slot ORDER BY
        CASE WHEN kind IN ('float', 'number') THEN whole::DOUBLE END ASC NULLS LAST,
        CASE WHEN kind = 'number' THEN try_cast(whole AS HUGEINT) END ASC NULLS LAST,
        CASE WHEN kind = 'number' THEN try_cast(whole AS UHUGEINT) END ASC NULLS LAST,
        CASE WHEN kind = 'calendar' THEN whole::DATE END ASC NULLS LAST,
        CASE WHEN kind = 'calendar' THEN try_cast(whole AS TIMESTAMP) END ASC NULLS LAST,
        CASE WHEN kind = 'instant' THEN whole::TIMESTAMPTZ END ASC NULLS LAST,
        CASE WHEN kind NOT IN ('float', 'number', 'calendar', 'instant') THEN whole END ASC NULLS LAST,
        fraction ASC NULLS LAST)

-- Cells joined to conditions. `failed` has a bit for each clause.
), sq_tests AS (
    SELECT slot, clause, operator, levels
    FROM sq_conditions LEFT JOIN (
        SELECT id, list(level ORDER BY nth ASC) AS levels FROM sq_operands JOIN sq_levels USING (slot, value) GROUP BY id
    ) USING (id)
    WHERE operator <> '*'
), sq_none AS MATERIALIZED (
    SELECT bitstring('0', (1 + coalesce(max(clause), 0))::INTEGER) AS no_bits
    FROM (SELECT clause FROM sq_conditions UNION ALL SELECT rule FROM sq_rules)
), sq_failures AS (
    SELECT slot, level, bit_or(set_bit(no_bits, clause, 1)) AS failed
    FROM (SELECT DISTINCT slot, level FROM sq_levels) JOIN sq_tests USING (slot), sq_none
    WHERE NOT coalesce(CASE
        WHEN operator = 'IS NULL' THEN level IS NULL
        WHEN operator = 'IS NOT NULL' THEN level IS NOT NULL
        WHEN operator = '<=' THEN level <= levels[1] AND NOT list_contains(levels[2:], level)
        WHEN operator = '>' THEN level > levels[1] AND NOT list_contains(levels[2:], level)
        WHEN operator = '<>' THEN level <> levels[1]
        ELSE list_contains(levels, level)
    END, false)
    GROUP BY slot, level
), sq_failed AS MATERIALIZED (
    SELECT "sq row" AS id, coalesce(failed, no_bits) AS failed
    FROM (SELECT "sq row" FROM query_table(source)) CROSS JOIN sq_none LEFT JOIN (
        SELECT id, bit_or(failed) AS failed
        FROM sq_cells AS cell JOIN (
            SELECT own.slot, value, failed FROM sq_levels AS own JOIN sq_failures AS its
            ON own.slot = its.slot AND own.level IS NOT DISTINCT FROM its.level
        ) AS known ON cell.slot = known.slot AND cell.value IS NOT DISTINCT FROM known.value
        GROUP BY id
    ) ON id = "sq row"
), sq_conjunctions AS (
    SELECT failed, list_filter(numbers, lambda number: get_bit(failed, number) = 0) AS holding
    FROM (SELECT DISTINCT failed FROM sq_failed),
         (SELECT list(rule ORDER BY rule ASC) AS numbers FROM sq_rules WHERE NOT is_sum)

-- Checklists and weighted sums. To round as the exports do, a sum is halved into stretches of at most
-- 16 terms. Each is added from the left, and then neighbours are added until one number is left.
), sq_stretches AS (
    SELECT rule, 0 AS depth, 0::BIGINT AS start, count(*) AS size, count(*) AS longest
    FROM sq_conditions WHERE is_sum GROUP BY rule
    UNION ALL
    SELECT rule, depth + 1, start + side * half, CASE WHEN side = 0 THEN half ELSE size - half END,
           (longest + 1) // 2
    FROM (SELECT *, CASE WHEN size > 16 THEN size // 2 ELSE size END AS half FROM sq_stretches),
         (VALUES (0), (1)) AS sides (side)
    WHERE longest > 16
), sq_number_slots AS MATERIALIZED (
    SELECT list(slot ORDER BY slot ASC) AS slots, list(type = 'FLOAT' ORDER BY slot ASC) AS are_single
    FROM (SELECT DISTINCT slot, type FROM sq_conditions WHERE operator = '*')
), sq_terms AS (
    SELECT rule, list({
        'clause': clause, 'weight': coalesce(weight, 1), 'centre': centre,
        'number': CASE WHEN operator = '*' THEN list_position(slots, slot) END,
        'typical': CASE WHEN operator = '*' THEN operands[1]::DOUBLE END
    } ORDER BY place ASC) AS terms
    FROM sq_conditions, sq_number_slots WHERE is_sum GROUP BY rule
), sq_sums AS MATERIALIZED (
    SELECT rule, form, threshold, terms, stretches, depth
    FROM sq_rules LEFT JOIN sq_terms USING (rule) LEFT JOIN (
        SELECT rule, list([start + 1, start + size] ORDER BY start ASC, size ASC) AS stretches, max(depth) AS depth
        FROM sq_stretches WHERE longest <= 16 GROUP BY rule
    ) USING (rule)
    WHERE is_sum
), sq_numbers AS (
    SELECT id, list_transform(list_select(texts, slots), lambda cell, nth: nullif(
        CASE WHEN are_single[nth] THEN cell::FLOAT::DOUBLE ELSE cell::DOUBLE END, 'nan'::DOUBLE
    )) AS numbers
    FROM sq_texts, sq_number_slots WHERE slots IS NOT NULL
), sq_parts AS (
    SELECT id, rule, form, threshold, stretches, depth, list_transform(terms, lambda term: coalesce(CASE
        WHEN term.number IS NULL AND term.centre IS NULL THEN term.weight * (1 - get_bit(failed, term.clause))
        WHEN term.centre IS NULL THEN term.weight * coalesce(numbers[term.number], term.typical)
        WHEN term.number IS NULL THEN term.weight
            * (1 - get_bit(failed, term.clause) - term.centre) * (1 - get_bit(failed, term.clause) - term.centre)
        ELSE term.weight * (coalesce(numbers[term.number], term.typical) - term.centre)
            * (coalesce(numbers[term.number], term.typical) - term.centre)
    END, 0)) AS parts
    FROM sq_failed LEFT JOIN sq_numbers USING (id), sq_sums
), sq_totals AS (
    SELECT id, rule, form, threshold, coalesce(CASE
        WHEN depth = 0 THEN list_reduce(parts, lambda so_far, part: so_far + part)
        WHEN depth > 0 THEN list_reduce(
            list_resize([list_transform(stretches, lambda ends: list_reduce(
                list_append(parts[ends[1]:ends[2]], 0), lambda so_far, part: so_far + part
            ))], depth + 1),
            lambda sums, step: list_transform(range(1, len(sums), 2), lambda nth: sums[nth] + sums[nth + 1])
        )[1]
    END, 0) AS total
    FROM sq_parts
), sq_margins AS (
    SELECT id,
           list(rule) FILTER (CASE WHEN form = 'sum <=' THEN total <= threshold ELSE total >= threshold END) AS holding,
           arg_max(rule, (CASE WHEN form = 'sum <=' THEN threshold - total ELSE total - threshold END, -rule)) AS widest
    FROM sq_totals GROUP BY id
)
SELECT id AS "sq row", list_sort(list_concat(sq_conjunctions.holding, sq_margins.holding, []::INTEGER[]), 'ASC') AS holding, widest
FROM sq_failed JOIN sq_conjunctions USING (failed) LEFT JOIN sq_margins USING (id)
WHERE (SELECT CASE WHEN count(*) > 0 THEN true ELSE error(format(
    'There is no classifier ''{}''. For one in an attached file, add store := ''other.sq''.', run
)) END FROM sq_run);
COMMENT ON MACRO TABLE sq.holding_rules IS 'Behind sq.matches and sq.classify. For a source whose rows are numbered in "sq row": the rules that hold, and the one with the widest margin.';

-- A store that is named sq is passed on in quotes, to tell it from none.
CREATE OR REPLACE MACRO sq.matches(run, source, store := NULL) AS TABLE
WITH sq_rows AS MATERIALIZED (
    SELECT *, row_number() OVER () AS "sq row" FROM query_table(source)
), sq_holding AS (
    FROM query(format(
        CASE WHEN store IS NULL THEN 'FROM sq.holding_rules(''{1}'', sq_rows, ''sq'', mark := ''@mark'')'
             ELSE 'FROM {0}.holding_rules(''{1}'', sq_rows, ''{0}'')'
        END, regexp_replace(coalesce(store, ''), '^sq$', '"sq"'), replace(run, '''', '''''')))
)
SELECT sq_rows.* EXCLUDE ("sq row"), unnest(sq_holding.holding) AS rule
FROM sq_rows JOIN sq_holding USING ("sq row");
COMMENT ON MACRO TABLE sq.matches IS 'The source''s columns and rule: one row for each row and rule that holds for it, whatever the order of a list.';

CREATE OR REPLACE MACRO sq.classify(run, source, store := NULL) AS TABLE
WITH sq_rows AS MATERIALIZED (
    SELECT *, row_number() OVER () AS "sq row" FROM query_table(source)
), sq_holding AS (
    FROM query(format(
        CASE WHEN store IS NULL THEN 'FROM sq.holding_rules(''{1}'', sq_rows, ''sq'', mark := ''@mark'')'
             ELSE 'FROM {0}.holding_rules(''{1}'', sq_rows, ''{0}'')'
        END, regexp_replace(coalesce(store, ''), '^sq$', '"sq"'), replace(run, '''', '''''')))
), sq_model AS MATERIALIZED (
    SELECT r.resolution, (r.details->>'$.columns.target.ordered') = 'true' AS is_number,
           (SELECT min(rule) FROM query_table(coalesce(store, 'sq') || '.stored_rules') AS s WHERE encode(s.run) = encode(run) AND conditions = 0) AS waiting
    FROM query_table(coalesce(store, 'sq') || '.stored_runs') AS r WHERE encode(r.run) = encode(run)
), sq_classes AS MATERIALIZED (
    SELECT position, class, is_event, scale, shift
    FROM query_table(coalesce(store, 'sq') || '.stored_classes') AS c WHERE encode(c.run) = encode(run)

-- Rows on which the same rules fire are one pattern, and share one vote.
), sq_fired AS MATERIALIZED (
    SELECT "sq row", CASE
        WHEN resolution = 'first-match' THEN holding[:1]
        WHEN resolution = 'largest-margin' AND widest IS NOT NULL THEN [widest]
        WHEN resolution IN ('summed-counts', 'covered-rows') AND len(holding) > 1
        THEN list_filter(holding, lambda number: number IS DISTINCT FROM waiting)
        ELSE holding
    END AS fired
    FROM sq_holding, sq_model
), sq_patterns AS MATERIALIZED (
    SELECT row_number() OVER () AS pattern, fired FROM (SELECT DISTINCT fired FROM sq_fired)

-- A voter is a rule, or under covered-rows a combination of rules, which votes once if any of them fires.
), sq_votes AS MATERIALIZED (
    SELECT rule AS voter, [rule] AS rules, position, count, weight
    FROM query_table(coalesce(store, 'sq') || '.stored_votes') AS v
    JOIN sq_classes ON encode(v.class) = encode(sq_classes.class), sq_model
    WHERE encode(v.run) = encode(run) AND resolution <> 'covered-rows'
    UNION ALL
    SELECT dense_rank() OVER (ORDER BY rules ASC), rules, position, count, weight
    FROM query_table(coalesce(store, 'sq') || '.stored_combinations') AS v
    JOIN sq_classes ON encode(v.class) = encode(sq_classes.class)
    WHERE encode(v.run) = encode(run)
), sq_voters AS (
    SELECT pattern, unnest(fired) AS voter FROM sq_patterns, sq_model WHERE resolution <> 'covered-rows'
    UNION ALL
    SELECT DISTINCT pattern, voter
    FROM (SELECT pattern, unnest(fired) AS rule FROM sq_patterns, sq_model WHERE resolution = 'covered-rows')
    JOIN (SELECT DISTINCT voter, unnest(rules) AS rule FROM sq_votes) USING (rule)
), sq_cast AS MATERIALIZED (
    SELECT pattern, position, sum(weight) AS weight, sum(count) AS count
    FROM sq_voters JOIN sq_votes USING (voter)
    GROUP BY pattern, position
), sq_tallies AS (
    SELECT pattern, list({
        'position': position, 'weight': coalesce(weight, 0), 'count': coalesce(count, 0)::DOUBLE,
        'odds': coalesce(weight, 0)::DOUBLE * scale + shift
    }) AS unordered, list_sort(unordered, 'ASC') AS tallies
    FROM (SELECT DISTINCT pattern FROM sq_cast) CROSS JOIN sq_classes LEFT JOIN sq_cast USING (pattern, position)
    GROUP BY pattern
), sq_evidence AS (
    SELECT pattern, list_transform(tallies, lambda own: own.weight) AS weights, list_max(weights) AS top,
           list_max(list_transform(tallies, lambda own: own.odds)) AS top_odds, tallies
    FROM sq_tallies
), sq_shares AS (
    SELECT pattern, top, is_number, resolution,
           CASE WHEN resolution <> 'most-rules' OR len(list_filter(weights, lambda own: own = top)) = 1
                THEN list_position(weights, top)
           END AS winner,
           list_transform(tallies, lambda own: CASE
               WHEN resolution = 'summed-weights' THEN exp(own.odds - top_odds) ELSE own.count + 2e0 / len(tallies)
           END) AS evidence
    FROM sq_evidence, sq_model
), sq_verdicts AS (
    SELECT fired, CASE
               WHEN NOT is_number THEN classes[winner]
               WHEN resolution = 'first-match' THEN top::VARCHAR::DOUBLE::VARCHAR
               WHEN resolution = 'multiplied-factors' THEN list_reduce(
                   list_transform(fired, lambda number: factors[list_position(voters, number)]),
                   lambda so_far, factor: so_far * factor
               )::VARCHAR
               -- As everywhere, a sum of amounts is a whole number that is divided once.
               ELSE ((replace(top::VARCHAR, '.', '')::HUGEINT // (10 ** (14 - places))::BIGINT)::DOUBLE / 10 ** places)::VARCHAR
           END AS prediction,
           CASE WHEN NOT is_number THEN evidence[winner] / list_sum(evidence) END AS probability,
           evidence[event + 1] / list_sum(evidence) AS risk
    FROM sq_patterns LEFT JOIN sq_shares USING (pattern),
         (SELECT list(class ORDER BY position ASC) AS classes, min(position) FILTER (is_event) AS event FROM sq_classes),
         (SELECT max(length(rtrim(split_part(weight::VARCHAR, '.', 2), '0'))) AS places,
                 list(voter) AS voters, list(weight::VARCHAR::DOUBLE) AS factors
          FROM sq_votes)
)
SELECT sq_rows.* EXCLUDE ("sq row"), verdict.prediction, verdict.probability, verdict.risk, verdict.fired AS rules
FROM sq_rows JOIN sq_fired USING ("sq row") JOIN sq_verdicts AS verdict ON verdict.fired = sq_fired.fired
ORDER BY "sq row" ASC;
COMMENT ON MACRO TABLE sq.classify IS 'The source''s rows with prediction (as text), probability, risk and rules, by the votes as they are stored now.';
