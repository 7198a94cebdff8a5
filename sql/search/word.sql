-- An expression over the work table. Each of the @lookups takes the cell at its place, and finds in
-- @standing the conjunctions that this cell does not fail. With nothing to look up, @every one holds.
coalesce(list_bit_and(list_transform(@lookups, lambda lookup: @standing[lookup.start + cells[lookup.place]])), @every)
