-- Derived attributes, and the role text.

CREATE TABLE sq.earlier_roles AS FROM sq.column_roles;
CREATE OR REPLACE TABLE sq.column_roles (
    source VARCHAR NOT NULL,
    attribute VARCHAR NOT NULL,
    origin VARCHAR NOT NULL CHECK (origin IN ('file', 'user')),
    role VARCHAR CHECK (role IN ('nominal', 'numeric', 'text', 'target', 'ignore')),
    allowed VARCHAR[]
);
COMMENT ON TABLE sq.column_roles IS 'Roles and allowed values of columns, as a file declared or a user set them. The user''s win.';
INSERT INTO sq.column_roles FROM sq.earlier_roles;
DROP TABLE sq.earlier_roles;

CREATE VIEW sq.attributes AS
WITH derived AS (
    SELECT run, unnest(details->'$.columns.derived[*]') AS own FROM stored_runs
)
SELECT run, own->>'name' AS attribute, own->>'kind' AS kind, own->>'type' AS type,
       own->>'expression' AS expression, own->>'zone' AS zone
FROM derived
WHERE EXISTS (FROM stored_conditions AS c WHERE c.run = derived.run AND c.attribute = (own->>'name'))
ORDER BY run, (own->>'position')::INTEGER;
COMMENT ON VIEW sq.attributes IS 'The derived attributes that a run''s rules test. expression is SQL over a row of the source.';
