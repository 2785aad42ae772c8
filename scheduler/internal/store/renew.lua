-- Renews runs' leases, first putting back any from an earlier epoch.
-- Arguments: the caller's id, and whether pools are used. Then for each lease: its
-- key; its name, token, fence, TTL, run, holder, epoch and pool.
-- Rows: each one's flag.

local id, rows, longest = arg(), {}, 0
usePools()
while argAt < #ARGV do
  local lock, name, token, number, ttl, run, holder, epoch, pool = key(), arg(), arg(), arg(), arg(), arg(), arg(), arg(), arg()
  if tonumber(epoch) ~= view.epoch then restore(lock, name, token, number, ttl, run .. ' ' .. holder) end
  local verdict = renew(lock, token, ttl)
  if verdict == 'h' or verdict == 's' then
    noteRenewal(run, ttl)
    if pool ~= '' then occupy(poolOf(pool), run, ttl) end
    longest = math.max(longest, tonumber(ttl))
  end
  rows[#rows + 1] = verdict
end
savePools()
if longest == 0 then return answer(rows) end

-- Until a member answers the roll call, its runs may be in no job's state, and
-- nothing must be decided on those jobs. So each renewal starts the wait afresh.
local roll = now < gate and loadRoll()
if roll and roll.awaited[id] ~= '0' then
  awaitFor(roll, id, now + longest - math.floor(view.epoch / 1000))
  view.heard = now
  tally(roll)
end

-- A member stays listed while it holds a lease, even if its heartbeats fail.
local self = call('HGET', MEMBERS, id)
if self then
  self = member(self)
  self.lastLease = nowText
  putMember(id, self)
end
return answer(rows)
