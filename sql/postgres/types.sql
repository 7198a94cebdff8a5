-- Takes the @types and @modifiers of a result's columns. Returns each type's name and an enum's labels.
SELECT format_type(type, modifier),
       (SELECT array_agg(enumlabel::text ORDER BY enumsortorder) FROM pg_enum WHERE enumtypid = type)
FROM unnest(ARRAY[@types]::oid[], ARRAY[@modifiers]::int[]) WITH ORDINALITY AS c(type, modifier, place)
ORDER BY place
