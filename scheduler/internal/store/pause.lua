-- Sets one pause. Arguments: its scope, its value, and the channel for hints.

local scope, pause, channel = arg(), arg(), arg()
-- A re-sent call must not undo what came after it.
local other = call('HGET', PAUSES, scope)
if not other or cjson.decode(other).changed < cjson.decode(pause).changed then
  call('HSET', PAUSES, scope, pause)
  stamp()
  view.version, view.paused = view.written, view.written
  call('HSET', META, 'version', text(view.version), 'paused', text(view.paused))
  audit({1})
  hint(channel, 'members')
end
return answer({})
