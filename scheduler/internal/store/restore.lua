-- Makes one batch of a restore's writes, if a field of meta is as the restore left it.
-- It does not start with lease.lua, which refuses a namespace that is being restored.
-- KEYS: meta, then each command's key.
-- ARGV: the batch's mark; the field, and its value; then for each command its name, a
-- count, and that many arguments.
-- Rows: "refused" if the field has another value.

local META, mark = KEYS[1], ARGV[1]
local found = redis.call('HMGET', META, 'restore', ARGV[2])
if found[1] ~= mark then -- Or else the batch was sent twice.
  if (found[2] or '') ~= ARGV[3] then return {'refused'} end
  local at = 4
  for i = 2, #KEYS do
    local last = at + 1 + tonumber(ARGV[at + 1])
    redis.call(ARGV[at], KEYS[i], unpack(ARGV, at + 2, last))
    at = last + 1
  end
end
redis.call('HSET', META, 'restore', mark)
return {}
