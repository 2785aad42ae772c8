-- Notes the latest definitions of some jobs or rules, and writes the entry of each that
-- is news. So a change that every replica makes is in the trail once.
-- KEYS[5]: the definitions. ARGV: pairs of a name and its definition, which is empty if it has gone.

local news = {}
for i = 1, #ARGV / 2 do
  local name, definition = ARGV[2 * i - 1], ARGV[2 * i]
  if (call('HGET', KEYS[5], name) or '') ~= definition then
    if definition == '' then call('HDEL', KEYS[5], name) else call('HSET', KEYS[5], name, definition) end
    news[#news + 1] = i
  end
end
audit(news)
return {}
