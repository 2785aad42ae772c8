-- A job's postponed items are kept in a field of their own, where the first release
-- does not look. They change only with the state, and are read as its last lines.

local POSTPONED = ' postponed'

local function readStates(jobs)
  if #jobs == 0 then return {} end
  local fields = {}
  for i, job in ipairs(jobs) do fields[i] = job .. POSTPONED end
  local states, postponed = call('HMGET', STATES, unpack(jobs)), call('HMGET', STATES, unpack(fields))
  for i = 1, #jobs do states[i] = (states[i] or '') .. (postponed[i] or '') end
  return states
end
