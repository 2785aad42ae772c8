-- Keeps the indexes of the jobs whose instances a commit changes: see families.go.
-- Writes to one index are collected, and made in one command.

local families, shared = {}, {}

local function readFamilies()
  local count = tonumber(arg())
  if count > 0 then shared = {tallies = key(), tallyTimes = key(), stored = key(), known = key(), limits = key()} end
  for _ = 1, count do
    local name, stored = arg(), arg() == '1'
    families[name] = {stored = stored, due = key(), keys = key(), busy = key(), recent = key(), writes = {}}
  end
end

local function familyOf(instance)
  local name, own = string.match(instance, '^(.-)@(.*)$')
  return name and families[name], own
end

-- collect adds one or two arguments to a command on one of a family's indexes.
local function collect(family, command, index, first, second)
  local write = family.writes[command .. index]
  if not write then
    write = {command, family[index]}
    family.writes[command .. index] = write
  end
  write[#write + 1], write[#write + 2] = first, second
end

-- placeIn moves an instance in a sorted set. The score "" leaves it, and "-" takes it out.
local function placeIn(family, index, own, score)
  if score == '-' then
    collect(family, 'ZREM', index, own)
  elseif score ~= '' then
    collect(family, 'ZADD', index, score, own)
  end
end

local function writeFamilies()
  for name, family in pairs(families) do
    local writes = family.writes
    for _, write in pairs(writes) do call(unpack(write)) end
    if writes.LPUSHrecent then call('LTRIM', family.recent, 0, RECENT - 1) end
    if family.stored and (writes.ZADDkeys or writes.ZREMkeys) then
      call(call('EXISTS', family.keys) == 1 and 'SADD' or 'SREM', shared.stored, name)
    end
    if writes.ZREMkeys and call('EXISTS', family.keys) == 0 then call('DEL', family.recent) end
  end
end
