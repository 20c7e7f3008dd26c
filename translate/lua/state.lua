-- What is known about one call. Its attempts, both scripts, the counters and
-- the access log all see it. Hooks run in separate coroutines, so this is all they share.

local NAMESPACE = "retrymesh"
local state = {}

function state.get(handle)
  return handle:streamInfo():dynamicMetadata():get(NAMESPACE) or {}
end

function state.set(handle, key, value)
  handle:streamInfo():dynamicMetadata():set(NAMESPACE, key, value)
end

return state
