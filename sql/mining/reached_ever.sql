-- Like reached_soon, where no wait is too long: an entity has one window for a chain, and only the
-- first event of each item in it matters. @followers are the events that can be such a first.
SELECT chain, entity, id, events.low, events.high, windows.high - upto AS spared
FROM @windows AS windows JOIN @followers AS events USING (entity)
WHERE position > windows.low AND previous <= windows.low
