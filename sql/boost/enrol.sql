-- Takes the table @work, each new rule's number where it holds (@marks), and the rules' @labels from
-- the @first on. Adds a row to @members for each row and rule that holds for it.
INSERT INTO @members
SELECT id, rule, @labels[rule - @first + 1]
FROM (SELECT id, unnest(list_filter([@marks], lambda rule: rule >= 0)) AS rule FROM @work)
