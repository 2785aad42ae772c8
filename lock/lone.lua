-- Answers a call of batch.lua that has one lock, if nothing is in its way: no waiter, no
-- roll call, no step of the clock. It comes before lease.lua, whose set-up would cost a
-- lone caller as much as the work. In any other case it writes nothing, and the rest runs.

if #KEYS == 5 then
  local call, META, HELD, QUEUE, key, token = redis.call, KEYS[1], KEYS[2], KEYS[3], KEYS[5], ARGV[3]
  local name = string.sub(key, #META - #'meta' + #'lock:' + 1)
  if ARGV[1] == '1' then
    if call('EXISTS', QUEUE) == 0 and string.find(call('GET', key) or '', token .. ' ', 1, true) == 1 then
      call('DEL', key)
      call('SREM', HELD, name)
      return {'1'}
    end
  elseif ARGV[1] == '0' then
    local format, last, gate, queued, stepTo = unpack(call('HMGET', META, 'format', 'fence', 'gate', 'queued', 'step_to'))
    local clock = call('TIME')
    local fence = clock[1] .. string.sub('00000' .. clock[2], -6)
    local now = string.sub(fence, 1, -4)
    local open = format == '1' and (stepTo or '0') == '0' and math.max(tonumber(gate or 0), tonumber(queued or 0)) <= tonumber(now)
    if open and tonumber(last or 0) < tonumber(fence)
        and call('SET', key, token .. ' h ' .. fence .. ' ' .. now .. ' 0 ' .. ARGV[5], 'NX', 'PX', ARGV[4]) then
      call('SADD', HELD, name)
      call('HSET', META, 'fence', fence)
      return {fence}
    end
  end
end

