-- Notices that Redis has forgotten something, and opens a roll call. Every
-- script that a replica's promises rest on includes this file.
--
-- ARGV[1..4]: the caller's epoch; the `written` of its latest reply; how long a
-- roll call lasts at least, in milliseconds; and whether Redis is said to be durable.
--
-- `written` is the time of the last write, in microseconds and strictly rising.
-- `stamped` is that time in milliseconds, and falls if the clock does.
-- An epoch is the `written` at which its roll call opened.

local MEMBERS, STATES, DUE, RENEWED, PAUSES, ALERTS, LAST = KEYS[5], KEYS[6], KEYS[7], KEYS[8], KEYS[9], KEYS[10], KEYS[11]
local REV = 13 -- A state starts with its revision, of this many bytes.
local callerEpoch, callerSeen, rollCallTime = tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3])

-- script.go defines DATA_FORMAT, and lists the FIELDS of a view.
local stored = call('HMGET', META, 'server', 'data_format', unpack(FIELDS))
if (tonumber(stored[2]) or 0) > DATA_FORMAT then
  return redis.error_reply("FORMAT the scheduler's data is stored in format " .. stored[2] ..
    ' and this release of solocron reads format ' .. DATA_FORMAT .. ': upgrade it')
end
local view = {}
for i, field in ipairs(FIELDS) do view[field] = tonumber(stored[i + 2]) or 0 end

-- Some services keep INFO from scripts. There the last argument has the run_id: see server.go.
local info, told = redis.pcall('INFO', 'server'), table.remove(ARGV)
local server = type(info) == 'string' and string.match(info, 'run_id:(%x+)') or told
if server == '?' then return redis.error_reply('NOSERVER the caller must give the run_id') end

local function stamp()
  view.written = math.max(micros, view.written + 1)
  call('HSET', META, 'written', text(view.written), 'stamped', nowText)
end

-- A member is stored as five fields: when it last took or renewed a lease, when it
-- last beat, since when it is a member, the longest TTL of its leases, and its JSON.
local function member(value)
  local lastLease, seen, joined, ttl, json = string.match(value, '^(%d+) (%d+) (%d+) (%d+) (.*)$')
  return {lastLease = lastLease, seen = seen, joined = joined, ttl = ttl, json = json}
end

local function putMember(id, m)
  call('HSET', MEMBERS, id, table.concat({m.lastLease, m.seen, m.joined, m.ttl, m.json}, ' '))
end

-- The roll call is one JSON value, with numbers as text, which cjson would round:
--   first          `written` as the first of a series of losses left it
--   found, prior   `written` and the epoch as the latest one left them
--   earlier        such pairs from before that, newest first, for those who missed several epochs
--   top            the highest `seen` of any answer
--   lossy          whether an answer proved a loss
--   intact         the epoch, if no write is lost unless an answer proves it
--   expired        whether Redis's clock has stepped, which may have ended any lock
--   horizon, loss  those of earlier roll calls
--   awaited        by member: how long after the opening it may hold a lease, or "0" once it has answered
--   ttls           by awaited member: its bounds by name, for gateOf in lease.lua
local function loadRoll()
  local roll = call('HGET', META, 'roll')
  return roll and cjson.decode(roll)
end

local function awaitFor(roll, id, time)
  roll.awaited[id] = text(math.max(tonumber(roll.awaited[id] or 0), time))
end

-- tally stores a roll call and what follows from it as it stands. No replica
-- acts on that before `closes`, so nothing need be done to close it.
local function tally(roll)
  local longest = 0
  roll.ttls = {}
  for id, wait in pairs(roll.awaited) do
    longest = math.max(longest, tonumber(wait))
    local listed = wait ~= '0' and call('HGET', MEMBERS, id)
    if listed then roll.ttls[id] = cjson.decode(member(listed).json).ttls end
  end
  local silent = longest > 0
  -- A silent member's leases and writes are all here, if Redis is intact.
  local unaccounted = silent and roll.intact ~= text(view.epoch)

  view.quiet = silent and (unaccounted or roll.lossy or roll.expired) and math.floor(view.epoch / 1000) + longest or 0
  view.horizon, view.loss = tonumber(roll.horizon), tonumber(roll.loss)
  if roll.lossy or unaccounted then
    local latest = math.ceil(math.max(tonumber(roll.found), tonumber(roll.top)) / 1000)
    view.horizon = math.max(view.horizon, latest + (silent and rollCallTime or 0))
    view.loss, view.kept = view.epoch, math.floor(math.min(tonumber(roll.first), tonumber(roll.found)) / 1000)
  end
  gate = math.max(view.closes, view.quiet)
  stamp()
  view.version = view.written

  local fields = {'roll', cjson.encode(roll), 'gate', text(gate), 'server', server, 'format', FORMAT}
  for _, field in ipairs(FIELDS) do
    fields[#fields + 1] = field
    fields[#fields + 1] = text(view[field])
  end
  call('HSET', META, unpack(fields))
end

local function openRoll(intact)
  local roll = loadRoll()
  local unfinished = roll and view.written < gate * 1000
  if unfinished then
    intact = intact and roll.intact == text(view.epoch)
    roll.earlier = {{roll.found, roll.prior}, unpack(roll.earlier or {})}
    roll.earlier[16] = nil
  else
    roll = {first = text(view.written), horizon = text(view.horizon), loss = text(view.loss), awaited = {}}
  end
  -- The highest `seen` of an unfinished call is not kept: `found` is later still.
  roll.found, roll.prior, roll.top = text(view.written), text(view.epoch), '0'
  -- A restore leaves a loss with no epoch. The dump's source may have run anything until now.
  if view.epoch == 0 and view.loss ~= 0 then roll.lossy, roll.top = true, text(micros) end

  -- Those who answered the last call must answer this one too.
  for id, wait in pairs(roll.awaited) do
    if wait == '0' then roll.awaited[id] = nil end
  end
  local members = call('HGETALL', MEMBERS)
  for i = 1, #members, 2 do roll.awaited[members[i]] = member(members[i + 1]).ttl end

  if view.epoch == 0 then view.born = now end
  view.written = math.max(micros, view.written + 1, callerSeen + 1, callerEpoch + 1)
  view.epoch = view.written
  view.closes = now + rollCallTime
  roll.intact, roll.expired = intact and text(view.epoch) or nil, stepped or roll.expired
  tally(roll)
end

local lastServer = stored[1] or ''
local replaced = server ~= '' and lastServer ~= '' and server ~= lastServer
local forgot = view.epoch == 0 or callerSeen > view.written or callerEpoch > view.epoch
if forgot or replaced or stepped then
  openRoll(not forgot and (not replaced or ARGV[4] == '1'))
elseif lastServer == '' and server ~= '' then
  call('HSET', META, 'server', server)
end

-- A run's renewals are noted apart from its lock, as "expiry epoch", so that it
-- is not taken for dead just because someone deleted the lock's key.
local function noteRenewal(run, ttl)
  call('HSET', RENEWED, run, text(now + ttl) .. ' ' .. text(view.epoch))
end

-- restore puts back a lease from an earlier epoch, unless a higher fence has the lock.
local function restore(key, name, token, number, ttl, who)
  fence = math.max(fence, tonumber(number))
  local value = call('GET', key)
  if not value or tonumber(parse(value).fence) < tonumber(number) then
    call('SET', key, format({token = token, flag = 'h', fence = number, acquired = nowText, renewals = '0', who = who}), 'PX', ttl)
    granted[#granted + 1] = name
  end
end

-- The rest of the arguments and keys are read in order.
local argAt, keyAt = 6, 11

local function arg()
  argAt = argAt + 1
  return ARGV[argAt]
end

local function key()
  keyAt = keyAt + 1
  return KEYS[keyAt]
end

-- answer ends a script: the reply is the time, the view, and then the rows.
local function answer(rows)
  save()
  local header = {nowText}
  for i, field in ipairs(FIELDS) do header[i + 1] = text(view[field]) end
  table.insert(rows, 1, table.concat(header, ' '))
  return rows
end
