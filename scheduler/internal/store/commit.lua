-- Applies a batch of changes, at most one to a job. A change takes effect, with
-- all its effects, only if the job's state is still the one it was decided on.
-- Claims and finishes are changes like any other.
--
-- Arguments: the view's version or "" for any, the time of the decision, the
-- caller's id, when it joined, the channel for hints; the families; whether
-- pools are used; then the sections that sections.go lists, each a count and that many rows.
-- Rows: none if the caller's view is stale. Else, for each change: "" if it is
-- applied, the fence if with a grant, "c" and the present state if that
-- has changed, "b" and a time until which a lease is in the way, or "p" if the pool is full.

local version, decided, id, joined, channel = arg(), tonumber(arg()), arg(), arg(), arg()
local self = joined ~= '0' and call('HGET', MEMBERS, id)
self = self and member(self)
if callerEpoch ~= view.epoch or decided > now
    or version ~= '' and tonumber(version) ~= view.version
    or joined ~= '0' and (not self or self.joined ~= joined) then
  return answer({})
end

readFamilies()
usePools()

-- Each section is found first, so they can be applied in any order.
readSections(function(width, keyed)
  local count = tonumber(arg())
  local section = count > 0 and {count = count, width = width, first = argAt + 1, firstKey = keyed and keyAt + 1}
  argAt, keyAt = argAt + count * width, keyAt + (keyed and count or 0)
  return section
end)

-- standing has, by job, the place in the batch of each change that still stands.
local standing = {}

-- each calls f with the key, if the rows have one, and the arguments of each row
-- of a section whose change still stands.
local function each(section, f)
  if not section then return end
  local width, firstKey = section.width, section.firstKey
  for i = 0, section.count - 1 do
    local at = section.first + i * width
    if standing[ARGV[at]] then
      if firstKey then f(KEYS[firstKey + i], unpack(ARGV, at, at + width - 1)) else f(unpack(ARGV, at, at + width - 1)) end
    end
  end
end

local function many(command, k, list)
  if #list > 0 then call(command, k, unpack(list)) end
end

local function heldBy(value, run)
  return value and owns(parse(value).who, run)
end

-- A change stands only if its job still has the revision that it was decided on.
local jobs, rows = {}, {}
for i = 1, batch.changes.count do
  jobs[i] = ARGV[batch.changes.first + (i - 1) * batch.changes.width]
  standing[jobs[i]], rows[i] = i, ''
end
local present = call('HMGET', STATES, unpack(jobs))
each(batch.changes, function(job, rev)
  local state = present[standing[job]] or ''
  if string.sub(state, 1, REV) ~= rev then rows[standing[job]], standing[job] = 'c' .. readStates({job})[1], nil end
end)

local function blocked(job, expiry)
  rows[standing[job]] = 'b' .. text(expiry)
  standing[job] = nil
end

local freeKeys, freeNames, ended = {}, {}, {}
local function free(lock, name)
  freeKeys[#freeKeys + 1], freeNames[#freeNames + 1] = lock, name
end

-- A run is declared over, unless its lease is alive and counts: see model.Proof.
-- A caller that does not know when the lease ended is told that first.
each(batch.reaps, function(lock, job, name, run, proof, known)
  local expiry, epoch = string.match(call('HGET', RENEWED, run) or '0 0', '(%d+) (%d+)')
  local value = call('GET', lock)
  local held = heldBy(value, run)
  local ttl = held and call('PTTL', lock) + 1 or 0
  -- A lock from before Redis's clock went back would last that much too long.
  if ttl > CLOCK_SLACK and tonumber(parse(value).acquired) < stepFrom + CORRECTION_TIME then
    ttl = CLOCK_SLACK
    if tonumber(expiry) <= now then call('PEXPIRE', lock, ttl - 1) end
  end
  expiry = math.max(tonumber(expiry), held and now + ttl or 0)
  if proof == 'ended' and expiry > tonumber(known) or proof == 'orphaned' and expiry > now and tonumber(epoch) == view.epoch then
    return blocked(job, expiry)
  end
  if held then free(lock, name) end
  ended[#ended + 1] = run
end)

-- Releases come before all other writes, so that a full Redis lets them through.
each(batch.releases, function(lock, _, name, run, token)
  if owns(call('GET', lock), token) then free(lock, name) end
  ended[#ended + 1] = run
end)
release(freeKeys, freeNames)
many('HDEL', RENEWED, ended)

each(batch.purges, function(history, _, success, cancel, failure)
  call('DEL', history)
  call('HDEL', LAST, success, cancel, failure)
end)

each(batch.restores, function(lock, _, name, token, number, ttl, run, holder)
  restore(lock, name, token, number, ttl, run .. ' ' .. holder)
  noteRenewal(run, ttl)
end)

-- cutShort mends the TTL of a lock that was set before Redis's clock went back, and that
-- no reap will come to: a job's offer, or a lease that was put back after its run's end.
local function cutShort(lock, value)
  local held = parse(value)
  if tonumber(held.acquired) >= stepFrom + CORRECTION_TIME or call('PTTL', lock) < CLOCK_SLACK then return end
  local expiry = string.find(held.token, '^job:') and held.acquired + OFFER_TTL
    or string.match(call('HGET', RENEWED, string.match(held.who, '%S+')) or '', '%d+')
  if expiry and tonumber(expiry) <= now then call('PEXPIRE', lock, CLOCK_SLACK - 1) end
end

-- A run in a pool needs a place as well as its lock, and gets both or neither.
local admitted = {}
each(batch.admissions, function(job, pool, limit, ticket, run, ttl)
  setLimit(poolOf(pool), limit)
  if admit(pool, job, ticket, run, ttl) then
    admitted[job] = {pool = pool, run = run}
  else
    rows[standing[job]], standing[job] = 'p', nil
  end
end)

local function ticketOf(job) return 'job:' .. job .. ';' end

-- A job that finds its lock held takes a place in the lock's queue.
local claimed = false
each(batch.grants, function(lock, job, name, token, ttl, who)
  local number, value = acquire(lock, name, token, ticketOf(job), ttl, who)
  if number then
    rows[standing[job]], claimed = number, true
  else
    cutShort(lock, value)
    join(name, ticketOf(job), text(OFFER_TTL), '- job ' .. job, channel)
    blocked(job, now + call('PTTL', lock) + 1)
    if admitted[job] then vacate(poolOf(admitted[job].pool), admitted[job].run) end
  end
end)

each(batch.places, function(job, pool, verb, subject, ttl)
  if verb == 'occupy' then return occupy(poolOf(pool), subject, ttl) end
  if verb == 'vacate' then return vacate(poolOf(pool), subject) end
  vacate(poolOf(pool), '?' .. job)
  if verb == 'join' then call('ZADD', LINES, 0, pool .. '\0' .. subject) else call('ZREM', LINES, pool .. '\0' .. subject) end
end)

each(batch.leaves, function(job, name) leave(name, ticketOf(job)) end)

each(batch.stops, function(lock, _, name, run)
  local value = call('GET', lock)
  if heldBy(value, run) then flag(lock, name, parse(value), 's', channel) end
end)

local last, trimmed = {}, {}
each(batch.records, function(history, job, record, limit, field)
  if call('LPUSH', history, record) > tonumber(limit) then
    call('LTRIM', history, 0, limit - 1)
    trimmed[job] = history
  end
  if field ~= '' then last[#last + 1], last[#last + 2] = field, record end
end)
many('HSET', LAST, last)
each(batch.archived, function(archive, _, id, record) call('HSET', archive, id, record) end)
each(batch.listed, function(listings, _, listing) call('ZADD', listings, 0, listing) end)

each(batch.mentions, function(job, mention) collect((familyOf(job)), 'LPUSH', 'recent', mention) end)

each(batch.outputs, function(outputs, _, run, output) call('HSET', outputs, run, output) end)

-- Output goes once its run is neither in the history nor in the state.
each(batch.prunes, function(outputs, job, all)
  if all == '1' then return call('DEL', outputs) end
  local fields = trimmed[job] and call('HKEYS', outputs) or {}
  local kept = #fields > 0 and (present[standing[job]] or '') .. table.concat(call('LRANGE', trimmed[job], 0, -1))
  for _, field in ipairs(fields) do
    if not string.find(kept, '{"id":"' .. string.match(field, '%S+'), 1, true) then call('HDEL', outputs, field) end
  end
end)

-- Each alert gets a later time than the last, which keeps them in order.
local alerts = 0
each(batch.alerts, function(_, alert, group)
  if group ~= '' and not countAlert(shared.tallies, shared.tallyTimes, group, alert) then return end
  alerts = alerts + 1
  call('ZADD', ALERTS, text(micros - 1000 + alerts), alert)
end)

-- The states are written next. A grant's fence is appended as a line of its own.
local states, dueTimes, idle = {}, {}, {}
each(batch.changes, function(job, _, state, due)
  local row = rows[standing[job]]
  if state ~= '' then states[#states + 1], states[#states + 2] = job, row == '' and state or state .. '\nf' .. row end
  if due == '0' then
    idle[#idle + 1] = job
  elseif due ~= '' then
    dueTimes[#dueTimes + 1], dueTimes[#dueTimes + 2] = due, job
  end
end)
many('HSET', STATES, states)
many('ZADD', DUE, dueTimes)
many('ZREM', DUE, idle)

each(batch.postponements, function(job, lines)
  if lines == '' then call('HDEL', STATES, job .. POSTPONED) else call('HSET', STATES, job .. POSTPONED, lines) end
end)

each(batch.removals, function(job)
  call('HDEL', STATES, job)
  call('ZREM', shared.known, job)
  call('HDEL', shared.limits, job)
  if call('HDEL', PAUSES, job) == 1 then call('HSET', META, 'paused', text(micros)) end
end)

-- A new stored instance may have been a listed key, and leaves the indexes of those.
local adopted = {}
each(batch.indexes, function(job, due, listed, busy)
  local family, own = familyOf(job)
  if family.stored and listed == '0' and present[standing[job]] then adopted[#adopted + 1] = job end
  placeIn(family, 'due', own, due)
  placeIn(family, 'keys', own, listed)
  if busy ~= '' then collect(family, busy == '-' and 'SREM' or 'SADD', 'busy', own) end
end)
writeFamilies()
many('ZREM', DUE, adopted)
many('ZREM', shared.known, adopted)

-- A chain or a report appends a line to another job's state, under a new revision.
each(batch.chains, function(_, child, rev, line)
  local state = string.sub(call('HGET', STATES, child) or '', REV + 1)
  call('HSET', STATES, child, rev .. (state == '' and '{}' or state) .. '\n' .. line)
  call('ZADD', DUE, nowText, child)
  hint(channel, 'job ' .. child)
end)

fillPools(channel)
savePools()

-- These jobs have work that the caller will not do itself.
each(batch.hints, function(job)
  local family = familyOf(job) or {}
  if not family.hinted then hint(channel, 'job ' .. job) end
  family.hinted = family.stored -- One hint has replicas read all of a job's index.
end)

if claimed and self then
  self.lastLease = nowText
  putMember(id, self)
end
if next(standing) then stamp() end
return answer(rows)
