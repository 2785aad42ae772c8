-- Reads locks, and drops from the index those that have expired.
-- KEYS[5..]: the locks. ARGV: their names.
-- Returns the value and the expiry of each; the value is empty for a free one.

-- A write that needs no memory: it fails on a demoted master, whose data is stale.
call('HDEL', META, '')

local reply = {}
for i, name in ipairs(ARGV) do
  local key = KEYS[4 + i]
  local value = call('GET', key)
  if not value then call('SREM', HELD, name) end
  reply[2 * i - 1] = value or ''
  reply[2 * i] = value and text(now + call('PTTL', key)) or ''
end
return reply
