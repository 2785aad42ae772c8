-- revoke flags a lock so that it cannot be renewed, if it still has the given fence:
-- a re-sent call must not hit the next holder. A lock that is only kept for its
-- minimum hold (see keep.lua in package lock) has nobody to stop, and frees at once.
-- It returns whether it changed anything.
-- KEYS[5]: the lock. ARGV: its name, the fence, the channel for hints.

local function revoke()
  local value = call('GET', KEYS[5])
  local lock = value and parse(value)
  if not lock or lock.fence ~= ARGV[2] then return false end
  local already = lock.flag == 'r'
  if lock.token == 'kept' then
    release({KEYS[5]}, {ARGV[1]})
    save()
  else
    flag(KEYS[5], ARGV[1], lock, 'r', ARGV[3])
  end
  return not already
end
