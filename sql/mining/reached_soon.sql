-- Takes @windows and the @timeline. Returns each event in a window, with spared: how many of the
-- entity's events in that chain's windows come after its moment.
SELECT chain, events.entity, id, events.low, events.high, window_end - upto + later AS spared
FROM (SELECT chain, high AS window_end, later, unnest(range(low + 1, high + 1)) AS position FROM @windows)
JOIN @timeline AS events USING (position)
