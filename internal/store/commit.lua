-- Applies a batch of changes, at most one to a job. A change takes effect, with
-- all its effects, only if the job's state is still the one it was decided on.
-- Claims and finishes are changes like any other.
--
-- Arguments: the view's version or "" for any, the time of the decision, the
-- caller's id, when it joined, the channel for hints; then the sections below,
-- each a count followed by that many rows.
-- Rows: none if the caller's view is stale. Else, for each change: "" if it is
-- applied, "f" and the fence if with a grant, "c" and the present state if that
-- has changed, or "b" and a time until which a lease is in the way.

local REV = 13 -- a state starts with its revision, of this many bytes

local version, decided, id, joined, channel = arg(), tonumber(arg()), arg(), arg(), arg()
local self = joined ~= '0' and call('HGET', MEMBERS, id)
self = self and member(self)
if callerEpoch ~= view.epoch or decided > now
    or version ~= '' and tonumber(version) ~= view.version
    or joined ~= '0' and (not self or self.joined ~= joined) then
  return answer({})
end

-- section returns a section's count and the place of its first argument, and steps over it.
local function section(width)
  local count = tonumber(arg())
  local first = argAt + 1
  argAt = argAt + count * width
  return count, first
end

-- each calls f with the key, if rows have one, and the arguments of each row of
-- a section whose change stands. A row starts with its job.
local standing = {}
local function each(width, keyed, f)
  local count, first = section(width)
  for at = first, first + (count - 1) * width, width do
    local k = keyed and key()
    if standing[ARGV[at]] then f(k, unpack(ARGV, at, at + width - 1)) end
  end
end

local function many(command, k, list)
  if #list > 0 then call(command, k, unpack(list)) end
end

local function heldBy(value, run)
  return value and owns(parse(value).who, run)
end

-- Changes: job, the revision decided on, the new state, the new due time.
local changes, firstChange = section(4)
local jobs, rows = {}, {}
for i = 1, changes do jobs[i] = ARGV[firstChange + 4 * (i - 1)] end
for i, state in ipairs(call('HMGET', STATES, unpack(jobs))) do
  state = state or ''
  if string.sub(state, 1, REV) == ARGV[firstChange + 4 * (i - 1) + 1] then
    standing[jobs[i]], rows[i] = i, ''
  else
    rows[i] = 'c' .. state
  end
end

local function blocked(job, expiry)
  rows[standing[job]] = 'b' .. text(expiry)
  standing[job] = nil
end

local freeKeys, freeNames, ended = {}, {}, {}
local function free(lock, name)
  freeKeys[#freeKeys + 1], freeNames[#freeNames + 1] = lock, name
end

-- Reaps: a run is declared over, unless its lease is alive. That of a run which
-- came back from a snapshot counts only if it was renewed in this epoch.
each(4, true, function(lock, job, name, run, restored)
  local expiry, epoch = string.match(call('HGET', RENEWED, run) or '0 0', '(%d+) (%d+)')
  local held = heldBy(call('GET', lock), run)
  expiry = math.max(tonumber(expiry), held and now + call('PTTL', lock) + 1 or 0)
  if expiry > now and (restored == '0' or tonumber(epoch) == view.epoch) then return blocked(job, expiry) end
  if held then free(lock, name) end
  ended[#ended + 1] = run
end)

-- Releases.
each(4, true, function(lock, _, name, run, token)
  if owns(call('GET', lock), token) then free(lock, name) end
  ended[#ended + 1] = run
end)
release(freeKeys, freeNames)
many('HDEL', RENEWED, ended)

-- Leases put back.
each(7, true, function(lock, _, name, token, number, ttl, run, holder)
  restore(lock, name, token, number, ttl, run .. ' ' .. holder)
  noteRenewal(run, ttl)
end)

-- Grants. A job that finds its lock held takes a place in the lock's queue.
local claimed = false
each(5, true, function(lock, job, name, token, ttl, who)
  local ticket = 'job:' .. job .. ';'
  local number = acquire(lock, name, token, ticket, ttl, who)
  if number then
    rows[standing[job]], claimed = 'f' .. number, true
  else
    join(name, ticket, text(OFFER_TTL), '- job ' .. job, channel)
    blocked(job, now + call('PTTL', lock) + 1)
  end
end)

-- Jobs that wait no longer.
each(2, false, function(_, job, name) leave(name, 'job:' .. job .. ';') end)

-- Runs asked to stop.
each(3, true, function(lock, _, name, run)
  local value = call('GET', lock)
  if heldBy(value, run) then flag(lock, name, parse(value), 's', channel) end
end)

-- Records.
local last = {}
each(4, true, function(history, _, record, limit, field)
  if call('LPUSH', history, record) > tonumber(limit) then call('LTRIM', history, 0, limit - 1) end
  if field ~= '' then last[#last + 1], last[#last + 2] = field, record end
end)
many('HSET', LAST, last)

-- Output.
each(3, true, function(outputs, _, run, output) call('HSET', outputs, run, output) end)

-- Alerts.
local alerts = 0
each(2, false, function(_, _, alert)
  alerts = alerts + 1
  call('ZADD', ALERTS, text(micros - 1000 + alerts), alert)
end)

-- The states themselves. A grant's fence is appended as a line of its own.
local states, due, idle = {}, {}, {}
for i, job in ipairs(jobs) do
  if standing[job] then
    local at = firstChange + 4 * (i - 1)
    local state, when = ARGV[at + 2], ARGV[at + 3]
    if rows[i] ~= '' then state = state .. '\n' .. rows[i] end
    states[#states + 1], states[#states + 2] = job, state
    if when == '0' then
      idle[#idle + 1] = job
    elseif when ~= '' then
      due[#due + 1], due[#due + 2] = when, job
    end
  end
end
many('HSET', STATES, states)
many('ZADD', DUE, due)
many('ZREM', DUE, idle)

-- Chains: an item is appended to another job's state, under a new revision.
each(4, false, function(_, _, job, rev, item)
  local state = string.sub(call('HGET', STATES, job) or '', REV + 1)
  call('HSET', STATES, job, rev .. (state == '' and '{}' or state) .. '\ni' .. item)
  call('ZADD', DUE, nowText, job)
  hint(channel, 'job ' .. job)
end)

-- Jobs with work that the caller will not do itself.
each(1, false, function(_, job) hint(channel, 'job ' .. job) end)

if claimed and self then
  self.busy = nowText
  putMember(id, self)
end
if #states > 0 then stamp() end
return answer(rows)
