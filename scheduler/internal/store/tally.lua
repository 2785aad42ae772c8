-- The instances of a job can all fail at once, so their alerts are counted, by job,
-- kind and notifier. In an hour the first few go out as they are. The rest are summed
-- up in one alert a minute after the first of them, and in one at the hour's end.
--
-- A hash has each count as "END SENT HELD ALERT": the hour's end, how many alerts have
-- gone out, how many are held back, and the latest of those. A sorted set has when
-- each count is next looked at.

local TALLY_TIME, FIRST_SUMMARY, MOST_SENT = 3600000, 60000, 5

local function loadTally(counts, group)
  local ends, sent, held, alert = string.match(call('HGET', counts, group) or '', '^(%d+) (%d+) (%d+) (.*)$')
  return ends and {ends = tonumber(ends), sent = tonumber(sent), held = tonumber(held), alert = alert}
end

local function saveTally(counts, group, t)
  call('HSET', counts, group, table.concat({text(t.ends), text(t.sent), text(t.held), t.alert}, ' '))
end

-- countAlert returns whether an alert goes out now.
local function countAlert(counts, times, group, alert)
  local t = loadTally(counts, group)
  if not t then
    t = {ends = now + TALLY_TIME, sent = 0, held = 0, alert = ''}
    call('ZADD', times, text(t.ends), group)
  end
  local goes = t.sent < MOST_SENT
  if t.sent == MOST_SENT then call('ZADD', times, text(math.min(now + FIRST_SUMMARY, t.ends)), group) end
  t.sent = math.min(t.sent + 1, MOST_SENT + 1)
  if not goes then t.held, t.alert = t.held + 1, alert end
  saveTally(counts, group, t)
  return goes
end

-- sumUp moves the summaries that are due to the outbox. A time that lies too far
-- ahead was set before Redis's clock went back.
local function sumUp(counts, times)
  for _, range in ipairs({{'-inf', nowText}, {text(now + 2 * TALLY_TIME), '+inf'}}) do
    for _, group in ipairs(call('ZRANGEBYSCORE', times, range[1], range[2], 'LIMIT', 0, 32)) do
      local t = loadTally(counts, group)
      if t and t.held > 0 then call('ZADD', ALERTS, text(micros), '{"count":' .. text(t.held) .. ',' .. string.sub(t.alert, 2)) end
      if t and now < t.ends and t.ends <= now + TALLY_TIME then
        t.held, t.alert = 0, ''
        saveTally(counts, group, t)
        call('ZADD', times, text(t.ends), group)
      else
        call('HDEL', counts, group)
        call('ZREM', times, group)
      end
    end
  end
end
