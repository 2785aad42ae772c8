-- Renews runs' leases, first putting back any from an earlier epoch.
-- Arguments: the caller's id. Then for each lease: its key; its name, token,
-- fence, TTL, run, holder and epoch.
-- Rows: each one's flag.

local id, rows, renewed = arg(), {}, false
while argAt < #ARGV do
  local lock, name, token, number, ttl, run, holder, epoch = key(), arg(), arg(), arg(), arg(), arg(), arg(), arg()
  if tonumber(epoch) ~= view.epoch then restore(lock, name, token, number, ttl, run .. ' ' .. holder) end
  local verdict = renew(lock, token, ttl)
  if verdict == 'h' or verdict == 's' then
    noteRenewal(run, ttl)
    renewed = true
  end
  rows[#rows + 1] = verdict
end

-- A member stays listed while it holds a lease, even if its heartbeats fail.
local self = renewed and call('HGET', MEMBERS, id)
if self then
  self = member(self)
  self.busy = nowText
  putMember(id, self)
end
return answer(rows)
