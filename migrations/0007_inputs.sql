-- What a run remembers of its input.
ALTER TABLE sq.loaded_files ADD COLUMN found JSON;
COMMENT ON COLUMN sq.loaded_files.found IS 'What reading the file showed: its delimiter, and each column''s decimal mark, order of dates and unit.';

CREATE TABLE sq.stored_inputs (
    run VARCHAR NOT NULL,
    reading JSON,
    columns JSON NOT NULL
);
COMMENT ON TABLE sq.stored_inputs IS 'How a run''s file was read, and the values and missing cells of each column that its rules test.';
