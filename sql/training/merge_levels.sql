-- Takes @levels, and the @sample with these attributes' @slots and @values, and each row's @stratum.
-- Merges neighbouring codes of an ordered attribute (@is_ordered) as far as the middle half of most
-- classes still spans eight, and at least @usual codes are left. A class of a few rows shows no span.
UPDATE @levels SET code = 1 + (code - 1) // merged
FROM (
    SELECT slot AS merged_slot, least(quantile_disc(span, 0.25) // 8, max(last) // @usual) AS merged
    FROM (
        SELECT slot, quantile_disc(code, 0.75) - quantile_disc(code, 0.25) AS span, max(code) AS last
        FROM (SELECT unnest([@slots]) AS slot, unnest([@values]) AS value, @stratum AS stratum FROM @sample)
        JOIN @levels USING (slot, value)
        WHERE @is_ordered
        GROUP BY slot, stratum
        HAVING count(*) >= 8
    )
    GROUP BY slot
)
WHERE slot = merged_slot AND merged > 1
