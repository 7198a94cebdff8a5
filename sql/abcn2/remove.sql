-- Takes $source and a list of $numbers. Deletes those of its arguments.
DELETE FROM sq.stored_arguments
WHERE lower(source) = lower($source) AND list_contains($numbers, argument)
