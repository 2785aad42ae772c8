-- Renews runs' leases, first putting back any from an earlier epoch.
-- For each: its key; its name, token, fence, TTL, run, holder and epoch.
-- Rows: each one's flag.

local rows = {}
while argAt < #ARGV do
  local lock, name, token, number, ttl, run, holder, epoch = key(), arg(), arg(), arg(), arg(), arg(), arg(), arg()
  if tonumber(epoch) ~= view.epoch then restore(lock, name, token, number, ttl, run .. ' ' .. holder) end
  local verdict = renew(lock, token, ttl)
  if verdict == 'h' or verdict == 's' then noteRenewal(run, ttl) end
  rows[#rows + 1] = verdict
end
return answer(rows)
