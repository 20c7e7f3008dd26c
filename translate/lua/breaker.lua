-- A breaker for each callee: it opens after some failed calls in a row, and
-- then lets one probe through each open_for.

local stats = require("stats")

local LONG_AGO = 1
local breaker = {}

local gauges_of = stats.per_callee(function(scope, prefix)
  return {
    failures = scope:gauge(prefix .. "breaker_failures"),
    opened_at = scope:gauge(prefix .. "breaker_opened_at"), -- 0 while closed
    claims = scope:gauge(prefix .. "breaker_claims"),
  }
end)

-- admit reports whether a call may go ahead, and whether as the probe.
function breaker.admit(handle, route)
  local gauges = gauges_of(handle, route)
  if gauges.opened_at:value() == 0 then
    return true, false
  end
  local now = handle:timestamp()
  -- Of workers that race here, at most one sees a single claim. If none does, a later call is the probe.
  gauges.claims:inc()
  local probe = gauges.claims:value() <= 1 and math.abs(now - gauges.opened_at:value()) >= route.open_for
  if probe then
    gauges.opened_at:set(now)
  end
  gauges.claims:dec()
  return probe, probe
end

-- record takes a call's final result: "failed", "served" or "excused".
function breaker.record(handle, route, result, probe)
  local gauges = gauges_of(handle, route)
  if probe then
    -- An excused probe showed nothing, and must not cost everyone another wait.
    gauges.opened_at:set(({ served = 0, failed = handle:timestamp(), excused = LONG_AGO })[result])
    gauges.failures:set(0)
  elseif result == "served" then
    gauges.failures:set(0)
  elseif result == "failed" and gauges.opened_at:value() == 0 then
    gauges.failures:inc()
    local failures = gauges.failures:value()
    if failures >= route.open_after then
      gauges.opened_at:set(handle:timestamp())
    end
    if failures == 0 or failures >= route.open_after and gauges.opened_at:value() == 0 then
      stats.complain(handle, "the breaker for " .. route.callee .. " cannot open")
    end
  end
end

return breaker
