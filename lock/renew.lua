-- Renews leases, and returns a verdict for each.
-- KEYS[5..]: the locks. ARGV: a token and a TTL for each.

local reply = {}
for i = 1, #KEYS - 4 do
  reply[i] = renew(KEYS[4 + i], ARGV[2 * i - 1], ARGV[2 * i])
end
return reply
