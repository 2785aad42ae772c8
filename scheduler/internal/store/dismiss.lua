-- Takes a silent member for dead, on a person's word: it is no longer listed, and
-- no longer awaited.
-- Arguments: the member's id, how long it must have been silent, and the channel for hints.
-- Rows: "live" if it is not silent.

local id, silentAfter, channel = arg(), tonumber(arg()), arg()

local value = call('HGET', MEMBERS, id)
local m = value and member(value)
-- While a roll call is open, the live have not all had their say.
if now < view.closes or m and now - math.max(tonumber(m.seen), tonumber(m.lastLease)) <= silentAfter then
  return answer({'live'})
end
call('HDEL', MEMBERS, id)

local roll = now < gate and loadRoll()
if roll and roll.awaited[id] then
  -- It holds no lease, but what it did before it died is as much in doubt as ever.
  roll.awaited[id], roll.horizon, roll.loss = '0', text(view.horizon), text(view.loss)
  tally(roll)
else
  stamp()
end
audit({1})
hint(channel, 'members')
return answer({})
