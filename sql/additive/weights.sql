-- An expression: the weights of the rules whose bits are set in a @word. Each of the @lookups takes a
-- few @bits from its first one on, and finds their sum in @sums.
coalesce(list_sum(list_transform(@lookups, lambda lookup: @sums[lookup.start + ((@word >> lookup.first) & @bits)]))::BIGINT, 0)
