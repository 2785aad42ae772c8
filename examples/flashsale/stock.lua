-- Reads a product's stock, or with ARGV[2] sets it and counts an order.
-- Returns the stock, or -1 if ARGV[1] is not the newest fence seen.

local product, fence, left = KEYS[1], ARGV[1], ARGV[2]
local stock, seen, sold = unpack(redis.call('HMGET', product, 'stock', 'fence', 'sold'))
if not stock then return false end

if fence ~= '0' then
  if left and fence == sold then return tonumber(left) end -- a write that was sent twice
  if tonumber(fence) < tonumber(seen or 0) then return -1 end
  -- A read counts too. Otherwise a thawed seller could still write between the
  -- next one's read and write.
  redis.call('HSET', product, 'fence', fence)
end

if not left then return tonumber(stock) end
redis.call('HSET', product, 'stock', left, 'sold', fence)
redis.call('HINCRBY', product, 'orders', 1)
return tonumber(left)
