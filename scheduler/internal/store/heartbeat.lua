-- Says "alive", answers the roll call if need be, and returns what is overdue.
--
-- Arguments: the member's id, longest TTL and JSON; the channel for hints; whether
-- to tell of a change; the grace before something counts as overdue; the size of a
-- page; the check-in, or ""; whether pools are used, and then each one's name and limit.
-- Keys: the two of tally.lua, and those of pools.lua.
-- Rows: the next due time, whether alerts wait, the number overdue, the number
-- of members, each member's id and value, and the newest overdue names and times.

local id, ttl, json, channel, announce = arg(), arg(), arg(), arg(), arg() == '1'
local grace, page, checkIn = tonumber(arg()), tonumber(arg()), arg()

if callerEpoch ~= view.epoch then return answer({}) end

if checkIn ~= '' then
  checkIn = cjson.decode(checkIn)
  local roll = loadRoll()
  local seen = tonumber(checkIn.seen)

  -- An answer proves a loss if it saw more than Redis had at the end of the answer's epoch.
  local had = roll.first
  for _, ended in ipairs({{roll.found, roll.prior}, unpack(roll.earlier or {})}) do
    if ended[2] == checkIn.epoch then had = ended[1] end
  end
  if seen > tonumber(had) then roll.lossy = true end
  roll.top = text(math.max(tonumber(roll.top), seen))
  if view.written < gate * 1000 or now < gate then
    for other, value in pairs(checkIn.members) do
      if roll.awaited[other] ~= '0' then
        awaitFor(roll, other, tonumber(member(value).ttl))
        -- Listed again, it is known to all, and a second loss awaits it too.
        local listed = call('HGET', MEMBERS, other)
        if not listed or tonumber(member(listed).seen) < tonumber(member(value).seen) then call('HSET', MEMBERS, other, value) end
      end
    end
  end
  if roll.awaited[id] or now < gate then roll.awaited[id] = '0' end
  fence = math.max(fence, tonumber(checkIn.fence))
  tally(roll)

  for scope, pause in pairs(checkIn.pauses) do
    local other = call('HGET', PAUSES, scope)
    if not other or cjson.decode(other).changed < cjson.decode(pause).changed then
      call('HSET', PAUSES, scope, pause)
      view.paused = view.version
      call('HSET', META, 'paused', text(view.paused))
    end
  end
end

local old = call('HGET', MEMBERS, id)
local self = old and member(old) or {lastLease = '0', joined = nowText}
if tonumber(self.joined) > now then self.joined = nowText end -- The clock has gone back for good.
self.seen, self.ttl, self.json = nowText, ttl, json
putMember(id, self)
stamp()
if announce then hint(channel, 'members') end

sumUp(key(), key())

-- No commit frees a place whose holder is dead, or that a higher limit has added.
usePools()
if POOLS then
  local names, limits = {}, {}
  while argAt < #ARGV do names[#names + 1], limits[#limits + 1] = arg(), arg() end
  for i, value in ipairs(call('HMGET', POOLS, unpack(names))) do setLimit(decodePool(names[i], value), limits[i]) end
  fillPools(channel)
  savePools()
end

-- Redis gives a script a score as text, and Dragonfly as a number.
local function score(value) return text(tonumber(value)) end

local cutoff = text(now - grace)
local overdue = call('ZCOUNT', DUE, '-inf', cutoff)
local rows = {
  score(call('ZRANGEBYSCORE', DUE, '(' .. cutoff, '+inf', 'WITHSCORES', 'LIMIT', 0, 1)[2] or 0),
  call('ZRANGEBYSCORE', ALERTS, '-inf', text(micros), 'LIMIT', 0, 1)[1] and '1' or '0',
  text(overdue),
  '',
}

-- A silent member stays listed for as long as it could hold a lease.
local members = call('HGETALL', MEMBERS)
for i = 1, #members, 2 do
  local m = member(members[i + 1])
  if now >= gate and now > math.max(tonumber(m.seen), tonumber(m.lastLease)) + m.ttl + rollCallTime and members[i] ~= id then
    call('HDEL', MEMBERS, members[i])
  else
    rows[#rows + 1] = members[i]
    rows[#rows + 1] = members[i + 1]
  end
end
rows[4] = text((#rows - 4) / 2)

if overdue > 0 then
  for i, v in ipairs(call('ZRANGE', DUE, math.max(overdue - page, 0), overdue - 1, 'WITHSCORES')) do
    rows[#rows + 1] = i % 2 == 0 and score(v) or v
  end
end
return answer(rows)
