-- Takes @rules, @every frequent rule and @tests. Returns a 2 × 2 table of trials for each rule and
-- each frequent one that lacks a step of its antecedent.
SELECT longer.antecedent, longer.consequent, longer.count AS hits, longer.count + shorter.count AS marked,
       longer.trials AS drawn, longer.trials + shorter.trials AS total, longer.tests
FROM (SELECT *, antecedent[:dropped - 1] || antecedent[dropped + 1:] AS part, @tests AS tests
      FROM (SELECT *, generate_subscripts(antecedent, 1) AS dropped FROM @rules WHERE len(antecedent) > 1)) AS longer
JOIN @every AS shorter ON shorter.antecedent = part AND shorter.consequent = longer.consequent
