-- Lua globals belong to one worker, but Envoy's statistics belong to the
-- process. They are how workers share a budget and a breaker.

local stats = {}
local last_complaint = {}

-- per_callee returns a function that gives each callee one set of statistics, made by open.
function stats.per_callee(open)
  local opened = {}
  return function(handle, route)
    opened[route.callee] = opened[route.callee] or open(handle:stats(), route.callee .. ".", route)
    return opened[route.callee]
  end
end

-- A statistic that a stats_matcher excludes reads 0 whatever is written to it.
function stats.complain(handle, consequence)
  local now = handle:timestamp()
  if now - (last_complaint[consequence] or 0) > 60000 then
    last_complaint[consequence] = now
    handle:logErr("retrymesh: " .. consequence .. " because the bootstrap's stats_matcher excludes"
      .. " the scripts' statistics; let through every name that contains 'retrymesh'")
  end
end

return stats
