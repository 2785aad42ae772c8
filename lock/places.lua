-- Releases and acquires places of semaphores. Each place is a lock of lease.lua, so
-- it is renewed, revoked and listed as one. A semaphore's waiters share one queue.
-- A token ends in "/LIMIT", and may have only the places up to that number.
--
-- KEYS[5..]: the first places of each semaphore, as many as its requests need.
-- ARGV: the caller's channel, and how many semaphores there are; each one's queue,
-- and how many keys it has; for each request, the number of its semaphore, a verb,
-- a token, a TTL and "run holder".
--
-- Returns for each request a place's number, a space, and what batch.lua would say
-- of that place.

local RELEASE, WAIT = '0', '2'
local channel, count = ARGV[1], tonumber(ARGV[2])

local function limitOf(token) return tonumber(string.match(token, '/(%d+)$')) end
local function keyOf(s, n) return KEYS[s.offset + n] end
local function nameOf(s, n) return s.queue .. n end

-- note records the value of a place, or false if it is free.
local function note(s, n, value)
  s.values[n], s.expires[n] = value, nil
  if value then s.places[string.match(value, '^%S*')] = n end
end

local function expiry(s, n)
  s.expires[n] = s.expires[n] or now + call('PTTL', keyOf(s, n))
  return s.expires[n]
end

local function placeOf(s, token)
  local n = s.places[token]
  return n and owns(s.values[n], token) and n
end

local function firstFree(s, token)
  for n = 1, math.min(limitOf(token), s.width) do
    if not s.values[n] then return n end
  end
end

-- take returns the fence of a grant of place n, or false if the token's is revoked.
local function take(s, n, token, ttl, who)
  local number = acquire(keyOf(s, n), nameOf(s, n), token, token, ttl, who)
  note(s, n, call('GET', keyOf(s, n)))
  return number
end

local function free(s, n)
  release({keyOf(s, n)}, {nameOf(s, n)})
  note(s, n, false)
end

-- serve offers free places to the waiters in order, as lease.lua's offer does, with
-- "offer token fence place". It returns whether nobody is left waiting.
--
-- Only the first waiter watches for the next expiry (see refusal). If places are
-- expiring, its successor is woken to take that over.
local function serve(s, expiring)
  local served = false
  while true do
    local token, entry = firstWaiter(s.queue)
    if not token then return true end
    local n = now >= s.opens and firstFree(s, token)
    if not n then
      if served and expiring then wakeFirst(s.queue) end
      return false
    end
    leave(s.queue, token)
    local number = take(s, n, token, math.min(tonumber(entry.ttl), OFFER_TTL), entry.who)
    hint(entry.channel, 'offer ' .. token .. ' ' .. number .. ' ' .. n)
    served = true
  end
end

local function giveUp(s, token)
  local n = placeOf(s, token)
  if n then free(s, n) else leave(s.queue, token) end
  serve(s, s.places.kept)
  return n and n .. ' 1' or '0 0'
end

-- refusal names a held place, at whose expiry the caller asks again. That is the
-- earliest to expire for the first waiter, and the latest for the others, or they
-- would all ask at every expiry.
local function refusal(s, token)
  local gated, sign, named = now < s.opens, firstWaiter(s.queue) == token and 1 or -1, nil
  if not firstFree(s, token) or not gated then
    for n = 1, limitOf(token) do
      if s.values[n] and (not named or sign * expiry(s, n) < sign * expiry(s, named)) then named = n end
    end
  end
  local expires = named and expiry(s, named) or s.opens
  return table.concat({named or 0, 'busy', text(fence), nowText, text(expires), tostring(gated), named and s.values[named] or ''}, ' ')
end

local function ask(s, verb, token, ttl, who)
  local own = placeOf(s, token)
  -- A grant whose reply was lost is of no use once it is revoked or held up by a roll call.
  if own and (now < s.opens or parse(s.values[own]).flag == 'r') then free(s, own) end
  local nobodyWaits = serve(s, true) -- A release would have handed on any place that has not expired.
  local n = placeOf(s, token) or nobodyWaits and now >= s.opens and firstFree(s, token)
  if n then return n .. ' ' .. take(s, n, token, ttl, who) end
  if verb == WAIT then join(s.queue, token, ttl, who, channel) end
  return refusal(s, token)
end

local semaphores, offset = {}, 4
for i = 1, count do
  local queue, width = ARGV[1 + 2 * i], tonumber(ARGV[2 + 2 * i])
  local s = {queue = queue, width = width, offset = offset, opens = gateOf(queue), values = {}, expires = {}, places = {}}
  local values = call('MGET', unpack(KEYS, offset + 1, offset + width))
  for n = 1, width do note(s, n, values[n]) end
  semaphores[i], offset = s, offset + width
end

local reply = {}
for at = 3 + 2 * count, #ARGV, 5 do
  local s, verb, token = semaphores[tonumber(ARGV[at])], ARGV[at + 1], ARGV[at + 2]
  reply[#reply + 1] = verb == RELEASE and giveUp(s, token) or ask(s, verb, token, ARGV[at + 3], ARGV[at + 4])
end

save()
return reply
