-- Comes before commit.lua in a commit of people's requests, which has an entry for each
-- change. It writes those of the changes that were applied. A run's commit goes without it.

local unaudited = answer
local function answer(rows)
  local applied = {}
  for i, row in ipairs(rows) do
    if row == '' then applied[#applied + 1] = i end
  end
  audit(applied)
  return unaudited(rows)
end
