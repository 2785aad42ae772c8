-- Lets a script write entries of one action to the audit trail. It takes its own key and
-- arguments off the end of the call: that action's trail; its bound, and the entries, a line each.
--
-- A trail is a sorted set. A score is minus the time, so the newest entry comes first.

local audit
do
  local trail, entries = table.remove(KEYS), {}
  for line in string.gmatch(table.remove(ARGV), '([^\n]*)\n') do entries[#entries + 1] = line end
  local limit = tonumber(table.remove(ARGV))

  -- audit writes the entries at some places, but for those that are empty or were written
  -- before. Call it after the action's own writes, so that a full Redis lets it through.
  function audit(places)
    -- Entries get distinct and rising times, unless the clock has gone far back.
    local at, scored = tonumber(call('HGET', META, 'audited') or 0), {}
    if at < micros or at > micros + 1e6 then at = micros - 1 end
    for _, place in ipairs(places) do
      local entry = entries[place]
      if entry ~= '' and not call('ZSCORE', trail, entry) then
        at = at + 1
        scored[#scored + 1], scored[#scored + 2] = '-' .. text(at), entry
      end
    end
    if #scored == 0 then return end
    call('ZADD', trail, unpack(scored))
    call('HSET', META, 'audited', text(at))
    local surplus = call('ZRANGE', trail, text(limit), text(limit + 999))
    if #surplus > 0 then call('ZREM', trail, unpack(surplus)) end
  end
end
