-- A token bucket for each callee: first attempts earn, and retries spend.
-- Its counters only rise, so workers that race can overdraw it by one token
-- each but never wrap it round.

local stats = require("stats")

local TOKEN = 10000 -- a first attempt earns hundredths of a percent
local budget = {}

local bucket_of = stats.per_callee(function(scope, prefix, route)
  -- The opening balance is fixed on first use, so that no edit refills the
  -- bucket. It is stored plus one, because an unset gauge reads 0.
  local opening = scope:gauge(prefix .. "budget_opening")
  if opening:value() == 0 then
    opening:set(route.initial * TOKEN + 1)
  end
  return {
    opening = opening:value() - 1,
    earned = scope:counter(prefix .. "budget_earned"),
    earned_at_least = 0,
    spent = scope:counter(prefix .. "budget_spent"),
  }
end)

-- room is how much a first attempt would earn now.
function budget.room(handle, route)
  if not route.burst then
    return 0
  end
  local bucket = bucket_of(handle, route)
  local full = route.burst * TOKEN + bucket.spent:value() - bucket.opening -- what it must have earned to be full
  if bucket.earned_at_least < full then -- a healthy bucket is full, and is spared this second look-up
    bucket.earned_at_least = bucket.earned:value()
  end
  return math.min(route.earn, full - bucket.earned_at_least)
end

function budget.earn(handle, route)
  local amount = budget.room(handle, route)
  if amount > 0 then
    local earned = bucket_of(handle, route).earned
    earned:add(amount)
    if earned:value() == 0 then
      stats.complain(handle, "no retries to " .. route.callee .. " are being earned")
    end
  end
end

-- spend takes a token, and reports whether there was one.
function budget.spend(handle, route)
  if not route.burst then
    return true
  end
  local bucket = bucket_of(handle, route)
  local available = bucket.opening + bucket.earned:value() - bucket.spent:value()
  if bucket.opening >= 0 then
    if available < TOKEN then
      return false
    end
    local excess = math.max(0, available - route.burst * TOKEN) -- left by an edit that lowered burst
    bucket.spent:add(TOKEN + excess)
    if bucket.spent:value() > 0 then
      return true
    end
  end
  stats.complain(handle, "retries to " .. route.callee .. " are refused")
  return false
end

return budget
