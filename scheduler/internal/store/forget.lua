-- Deletes all of a job, unless a replica has known it since the cutoff.
-- KEYS[5..]: known, states, due, pauses, last, the job's history and output, limits,
-- and the hosts, the recent records and the stored schedules of its family.
-- ARGV: the job, the cutoff, its key if it is an instance, its postponed field, then its fields in last.

local job = ARGV[1]
local known = call('ZSCORE', KEYS[5], job)
if not known or tonumber(known) > tonumber(ARGV[2]) then return {} end
call('ZREM', KEYS[5], job)
if call('ZSCORE', KEYS[15], ARGV[3]) then return {} end -- A listed key has become a stored one.
call('HDEL', KEYS[6], job, ARGV[4])
call('ZREM', KEYS[7], job)
if call('HDEL', KEYS[8], job) == 1 then call('HSET', META, 'paused', text(micros)) end
call('HDEL', KEYS[9], unpack(ARGV, 5))
call('DEL', KEYS[10], KEYS[11])
call('HDEL', KEYS[12], job)
call('ZREM', KEYS[13], ARGV[3])
if ARGV[3] == '' then call('DEL', KEYS[14]) end
return {job}
