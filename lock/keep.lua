-- Ends leases, but keeps their locks for the rest of a minimum hold.
-- KEYS[5..]: the locks. ARGV: for each, its name, its queue, a token and the ms left.
-- Returns 1 for a lock that was the token's, else 0.
--
-- A kept lock has the token "kept", so that a late renewal cannot change its TTL.

local reply = {}
for i = 1, #KEYS - 4 do
  local key, name, queue, token, rest = KEYS[4 + i], unpack(ARGV, 4 * i - 3, 4 * i)
  local value = call('GET', key)
  local lock = owns(value, token) and parse(value)
  if lock and lock.flag == 'r' then
    release({key}, {name})
  elseif lock then
    call('PEXPIRE', key, rest) -- This write goes first so that a full Redis allows the SET.
    lock.token = 'kept'
    call('SET', key, format(lock), 'PX', rest)
  end
  if lock then wakeFirst(queue) end
  reply[i] = lock and '1' or '0'
end

save()
return reply
