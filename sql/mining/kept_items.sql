-- Takes @baskets (basket, items), @wanted (a column item) and @items, how many there are.
-- Returns those baskets with only the wanted items.
SELECT basket, list_filter(items, lambda id: get_bit(mask, id) = 1) AS items
FROM (@baskets), (SELECT bitstring_agg(item, 0, @items) AS mask FROM @wanted)
