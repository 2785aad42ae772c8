-- Hands the caller stored instances that are due, the oldest first. Each is put off
-- in its job's index, so that no other replica races for it, and its commit then
-- puts it in its true place. This only shares out work: safety rests on the commit.
--
-- Arguments: how long a reservation lasts, and the most to take in all. Then for each
-- job: its index's key; its name, the least score to take, the most to take, and how
-- many replicas take from it.
-- Rows, for each job: its next due time, a count, and that many keys with their states.

if callerEpoch ~= view.epoch then return answer({}) end

local lapses, room, rows = text(now + arg()), tonumber(arg()), {}
while argAt < #ARGV do
  local index, job, least, most, takers = key(), arg(), arg(), tonumber(arg()), tonumber(arg())
  most = math.min(most, room, math.ceil(call('ZCOUNT', index, least, nowText) / takers))
  local keys = most > 0 and call('ZRANGEBYSCORE', index, least, nowText, 'LIMIT', 0, most) or {}
  local names, entries = {}, {}
  for i, name in ipairs(keys) do
    names[i], entries[2 * i - 1], entries[2 * i] = job .. '@' .. name, lapses, name
  end
  if #keys > 0 then call('ZADD', index, unpack(entries)) end
  room = room - #keys

  local first = call('ZRANGEBYSCORE', index, least, '+inf', 'WITHSCORES', 'LIMIT', 0, 1)[2]
  rows[#rows + 1], rows[#rows + 2] = first and text(math.max(tonumber(first), 1)) or '0', text(#keys)
  for i, state in ipairs(readStates(names)) do rows[#rows + 1], rows[#rows + 2] = keys[i], state end
end
return answer(rows)
