-- Keeps the places of pools, and the line for each. Go decides that a job wants a
-- place. This file decides whether it gets one, and who is called to one that is free.
--
-- A pool is one field of a hash: its limit, and then "holder expiry ttl" for each
-- place that is taken. A holder is a run, or "?" and a job that has been called and
-- has yet to claim. The lines of all pools share one sorted set, in the lexical order
-- of "pool \0 ticket". A ticket is "since job".

local POOLS, LINES
local pools = {}

-- usePools reads the two keys, if the caller says that it has passed them.
local function usePools()
  if arg() == '1' then POOLS, LINES = key(), key() end
end

local function decodePool(name, value)
  local pool = {limit = tonumber(string.match(value or '0', '%d+')), places = {}}
  for holder, expiry, ttl in string.gmatch(value or '', ' (%S+) (%d+) (%d+)') do
    -- A place from before Redis's clock went back would last that much too long.
    local ends = math.min(tonumber(expiry), now + ttl)
    if ends >= now then pool.places[holder] = {expiry = ends, ttl = ttl} end
    pool.changed = pool.changed or ends < now or ends < tonumber(expiry)
  end
  pools[name] = pool
  return pool
end

local function poolOf(name)
  return pools[name] or decodePool(name, call('HGET', POOLS, name))
end

local function setLimit(pool, limit)
  pool.changed, pool.limit = pool.changed or pool.limit ~= tonumber(limit), tonumber(limit)
end

local function occupy(pool, holder, ttl)
  pool.places[holder], pool.changed = {expiry = now + ttl, ttl = ttl}, true
end

local function vacate(pool, holder)
  pool.changed, pool.places[holder] = pool.changed or pool.places[holder] ~= nil, nil
end

-- taken counts the places that runs hold, and those that are kept for jobs.
local function taken(pool)
  local runs, calls = 0, 0
  for holder in pairs(pool.places) do
    if string.sub(holder, 1, 1) == '?' then calls = calls + 1 else runs = runs + 1 end
  end
  return runs, calls
end

local function firstInLine(name, before, count)
  return call('ZRANGEBYLEX', LINES, '[' .. name .. '\0', '(' .. name .. before, 'LIMIT', 0, count)
end

-- admit gives a run a place, if its job was called or there is one left once all
-- who came before it have theirs.
local function admit(name, job, ticket, run, ttl)
  local pool = poolOf(name)
  local runs, calls = taken(pool)
  local free, called = pool.limit - runs - calls, pool.places['?' .. job]
  vacate(pool, '?' .. job)
  if runs >= pool.limit then return false end
  if not called and (free <= 0 or #firstInLine(name, '\0' .. ticket, free) == free) then return false end
  occupy(pool, run, ttl)
  return true
end

-- callJob makes a job due, by a line in its state under a new revision. It reports
-- whether the job still has a state.
local function callJob(job, channel)
  local state = call('HGET', STATES, job)
  if not state then return false end
  call('HSET', STATES, job, string.sub(nextFence(), -REV) .. string.sub(state, REV + 1) .. '\nc' .. nowText)
  call('ZADD', DUE, nowText, job)
  hint(channel, 'place ' .. job)
  return true
end

-- fillPools keeps each free place for the first job in line, in the pools that the script has read.
local function fillPools(channel)
  if now < view.closes then return end -- Not every run has been put back.
  local anyLine
  for name, pool in pairs(pools) do
    local runs, calls = taken(pool)
    local free = pool.limit - runs - calls
    if free > 0 and anyLine == nil then anyLine = call('EXISTS', LINES) == 1 end
    for _, entry in ipairs(free > 0 and anyLine and firstInLine(name, '\1', free) or {}) do
      local job = string.match(string.sub(entry, #name + 2), ' (.*)')
      call('ZREM', LINES, entry)
      if callJob(job, channel) then occupy(pool, '?' .. job, OFFER_TTL) end
    end
  end
end

local function savePools()
  for name, pool in pairs(pools) do
    if pool.changed then
      local words = {text(pool.limit)}
      for holder, held in pairs(pool.places) do words[#words + 1] = holder .. ' ' .. text(held.expiry) .. ' ' .. held.ttl end
      call('HSET', POOLS, name, table.concat(words, ' '))
    end
  end
end
