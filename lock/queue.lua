-- These functions read a queue of lease.lua, for places.lua and keep.lua.

-- firstWaiter returns the ticket and the entry of a queue's first live waiter.
local function firstWaiter(name)
  while queued do
    local first = call('ZRANGEBYLEX', QUEUE, '[' .. name .. '\0', '(' .. name .. '\1', 'LIMIT', 0, 1)[1]
    if not first then return end
    local ticket = string.sub(first, #name + 18)
    local entry = waiter(name .. '\0' .. ticket)
    if entry and tonumber(entry.expires) > now then return ticket, entry end
    call('ZREM', QUEUE, first)
    call('HDEL', WAITERS, name .. '\0' .. ticket)
  end
end

-- wakeFirst has a queue's first waiter ask again, and so learn when a kept lock
-- expires. No message announces an expiry.
local function wakeFirst(name)
  local ticket, entry = firstWaiter(name)
  if ticket then hint(entry.channel, 'offer ' .. ticket .. ' 0') end
end

