-- This file implements the lock. Every script of the lock package and of the
-- store starts with it, and a script that may grant a lock ends by calling
-- save().
--
-- A lock is one string under a TTL:
--
--   token flag fence acquired renewals run holder
--
-- The flag is h (held), s (held, and asked to stop) or r (revoked). The run is
-- "-" for a program. Times are Unix milliseconds by Redis's clock.

local META, HELD, QUEUE, WAITERS = KEYS[1], KEYS[2], KEYS[3], KEYS[4]

-- FORMAT is that of locks alone. A program that is built on any release refuses a
-- later one, so it never rises: the scheduler's data has a format of its own.
local FORMAT = '1'
local OFFER_TTL = 3000 -- A lock handed to a dead waiter frees after this many ms.
local PATIENCE = 5000  -- A waiter loses its place if it does not ask again within this many ms.
local CORRECTION_TIME = 60000 -- A step of Redis's clock is distrusted for this many ms.

local call = redis.call

-- text formats an integer, in two halves if it is large. Lua's own conversion
-- rounds a number of 16 digits, '%.0f' is slow, and '%d' may have only 32 bits.
local function text(n)
  if n < 1e8 then return string.format('%d', n) end
  local low = math.fmod(n, 1e8)
  return string.format('%d%08d', (n - low) / 1e8, low)
end

local head = call('HMGET', META, 'format', 'fence', 'gate', 'queued', 'step_from', 'step_to')
if head[1] == '999' then -- A restore sets this format, which the first release refuses too.
  return redis.error_reply('RESTORING a restore of this namespace has not ended: wait for it or, if it was interrupted, run it again')
elseif head[1] and head[1] ~= FORMAT and tonumber(head[1]) > tonumber(FORMAT) then
  return redis.error_reply('FORMAT this namespace is stored in format ' .. head[1] ..
    ' and this release of solocron reads format ' .. FORMAT .. ': upgrade it')
end

-- When the scheduler has seen Redis's clock step from one time to another, the
-- step is taken out of the time for a while, or until it is undone.
local clock = call('TIME')
local micros = clock[1] * 1000000 + clock[2]
local stepFrom, stepTo = tonumber(head[5]) or 0, tonumber(head[6]) or 0
local sinceStep = micros / 1000 - stepTo
local correction = sinceStep >= 0 and sinceStep < CORRECTION_TIME and stepTo - stepFrom or 0
micros = micros - correction * 1000
local now = math.floor(micros / 1000)
local nowText = text(now)

-- Starting from the clock keeps fences rising when Redis forgets the counter.
local fence = math.max(tonumber(head[2]) or 0, micros - 1)
local savedFence = fence
-- The gate is the time until which some lock may not be granted, because a roll
-- call is finding out who still holds what. The first release grants none till then.
local gate = tonumber(head[3]) or 0
-- queued says whether anyone in the namespace may be waiting. If nobody is, the
-- queue is never read.
local queued = now < (tonumber(head[4]) or 0)
local granted = {}

-- gateOf returns the gate of one lock: the roll call's end, and then the longest
-- lease on it that a member who has not answered could hold. See epoch.lua.
local function gateOf(name)
  if now >= gate then return gate end
  local meta = call('HMGET', META, 'roll', 'closes', 'quiet', 'epoch', 'heard')
  if not meta[1] then return gate end
  local roll, longest = cjson.decode(meta[1]), 0
  for id, wait in pairs(roll.awaited) do
    if wait ~= '0' then
      local ttls = roll.ttls and roll.ttls[id]
      if not ttls then return gate end
      local named = ttls.named or {} -- The lock of an instance, job@key, goes by its job's name too.
      longest = math.max(longest, ttls.other, named[name] or 0, named[string.match(name, '^[^@]*')] or 0)
    end
  end
  local from = math.max(math.floor(meta[4] / 1000), tonumber(meta[5]))
  return math.max(tonumber(meta[2]), longest > 0 and math.min(tonumber(meta[3]), from + longest) or 0)
end

local function nextFence()
  fence = fence + 1
  return text(fence)
end

local function owns(value, token)
  return value and string.find(value, token, 1, true) == 1 and string.byte(value, #token + 1) == 32
end

local function parse(value)
  local token, flag, number, acquired, renewals, who = string.match(value, '^(%S+) (%S) (%d+) (%d+) (%d+) (.*)$')
  return {token = token, flag = flag, fence = number, acquired = acquired, renewals = renewals, who = who}
end

local function format(lock)
  return table.concat({lock.token, lock.flag, lock.fence, lock.acquired, lock.renewals, lock.who}, ' ')
end

-- hint publishes a message. Messages only speed things up, so it is no error if
-- the Redis user may not publish.
local function hint(channel, message)
  redis.pcall('PUBLISH', channel, message)
end

-- All the waiters of a namespace share one sorted set, in the lexical order of
-- "name \0 arrival ticket". A hash has the details, under "name \0 ticket".

local function waiter(field)
  local entry = call('HGET', WAITERS, field)
  return entry and cjson.decode(entry)
end

local function place(field, arrival)
  local cut = string.find(field, '\0', 1, true)
  return string.sub(field, 1, cut) .. arrival .. string.sub(field, cut + 1)
end

local function dismiss(field, entry)
  call('ZREM', QUEUE, place(field, entry.arrival))
  call('HDEL', WAITERS, field)
end

-- leave takes a ticket out of a lock's queue.
local function leave(name, ticket)
  local field = name .. '\0' .. ticket
  local entry = queued and waiter(field)
  if entry then dismiss(field, entry) end
end

-- join puts a ticket in a lock's queue, or keeps its place there.
local function join(name, ticket, ttl, who, channel)
  local field = name .. '\0' .. ticket
  local entry = waiter(field) or {arrival = nextFence(), ttl = ttl, who = who, channel = channel}
  entry.expires = text(now + PATIENCE)
  call('HSET', WAITERS, field, cjson.encode(entry))
  call('ZADD', QUEUE, 0, place(field, entry.arrival))
  call('PEXPIRE', WAITERS, PATIENCE)
  call('PEXPIRE', QUEUE, PATIENCE)
  call('HSET', META, 'queued', entry.expires)
  queued = true

  -- Each join checks one random waiter for expiry, since nothing else would remove
  -- a dead waiter whose lock is never used again.
  local other = call('HRANDFIELD', WAITERS, 1)[1]
  entry = waiter(other)
  if tonumber(entry.expires) <= now then dismiss(other, entry) end
end

-- offer grants a free lock to its first live waiter, for a short time that the
-- waiter's first renewal extends, and tells it "offer ticket fence".
local function offer(key, name)
  while true do
    local first = call('ZRANGEBYLEX', QUEUE, '[' .. name .. '\0', '(' .. name .. '\1', 'LIMIT', 0, 1)[1]
    if not first then return end
    local ticket = string.sub(first, #name + 18)
    local field = name .. '\0' .. ticket
    local entry = waiter(field)
    call('ZREM', QUEUE, first)
    call('HDEL', WAITERS, field)
    if entry and tonumber(entry.expires) > now then
      local number = nextFence()
      call('SET', key, ticket .. ' h ' .. number .. ' ' .. nowText .. ' 0 ' .. entry.who,
        'PX', math.min(tonumber(entry.ttl), OFFER_TTL))
      granted[#granted + 1] = name
      return hint(entry.channel, 'offer ' .. ticket .. ' ' .. number)
    end
  end
end

-- acquire returns the fence of a grant to token, or false and the lock's value.
-- who is "run holder". A program waits under its token; a job, whose next run
-- may start on any replica, under a ticket of its own.
local function acquire(key, name, token, ticket, ttl, who)
  if queued and call('EXISTS', key) == 0 then offer(key, name) end
  local number = nextFence()
  local fresh = token .. ' h ' .. number .. ' ' .. nowText .. ' 0 ' .. who
  if call('SET', key, fresh, 'NX', 'PX', ttl) then
    granted[#granted + 1] = name
    return number
  end
  local value = call('GET', key)
  if owns(value, token) then
    local lock = parse(value)
    if lock.flag == 'r' then return false, value end
    -- The token already has the lock, from an earlier try of this call or from an
    -- offer. The script must still write, or WAIT would confirm nothing.
    call('PEXPIRE', key, ttl)
    return lock.fence
  elseif owns(value, ticket) then
    call('SET', key, fresh, 'PX', ttl)
    return number
  end
  return false, value
end

-- release frees locks that the caller is known to own. When Redis is out of
-- memory, it runs a script only if the first write needs no memory, so call this
-- before other writes.
local function release(keys, names)
  if #keys == 0 then return end
  call('DEL', unpack(keys))
  call('SREM', HELD, unpack(names))
  if not queued then return end
  for i, key in ipairs(keys) do
    if now >= gateOf(names[i]) then offer(key, names[i]) end
  end
end

-- renew extends token's lock, and returns its flag, or g if it is gone.
local function renew(key, token, ttl)
  local value = call('GET', key)
  if not owns(value, token) then return 'g' end
  local lock = parse(value)
  if lock.flag ~= 'r' then
    call('PEXPIRE', key, ttl) -- This write goes first so that a full Redis allows the SET.
    lock.renewals = text(lock.renewals + 1)
    call('SET', key, format(lock), 'PX', ttl)
  end
  return lock.flag
end

-- flag sets the flag of a held lock, unless it is revoked, and tells its holder
-- "check name".
local function flag(key, name, lock, to, channel)
  if lock.flag ~= 'r' then
    call('PEXPIRE', key, math.max(call('PTTL', key), 1)) -- This write goes first, as in renew.
    lock.flag = to
    call('SET', key, format(lock), 'KEEPTTL')
  end
  hint(channel, 'check ' .. name)
end

local function save()
  if #granted > 0 then call('SADD', HELD, unpack(granted)) end
  if fence > savedFence then call('HSET', META, 'fence', text(fence), 'format', FORMAT) end
end
