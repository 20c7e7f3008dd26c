-- The count of retries that goes down with a request, and the marks that come up with an error.
-- The routes have already sorted out the requests whose count forbids a retry.

local number = require("number")
local parse_mark = require("mark")
local state = require("state")

local COUNT, MARK = "retrymesh-retries", "retrymesh-error"
local LARGEST_COUNT = 1000000
local provenance = {}

function provenance.begin_call(handle, route)
  local headers = handle:headers()
  local text = not route.edge and headers:get(COUNT) or nil
  local count = number(text) or route.starts_count and 0
  if count then
    state.set(handle, "count", math.min(count, LARGEST_COUNT))
    return
  end
  headers:remove(COUNT) -- starting afresh here would give the hops below another round of retries
  if route.expects_count then
    state.set(handle, "lost_count", text and "count_malformed" or "count_missing")
  end
end

function provenance.begin_attempt(handle, attempt)
  local count = state.get(handle).count
  if count then
    handle:headers():replace(COUNT, string.format("%d", count + attempt - 1))
  end
  state.set(handle, "sent", attempt)
end

-- veto returns why a failed response must not be retried, or nil. It drops a mark that cannot be believed.
function provenance.veto(handle, route, call, serious)
  local headers = handle:headers()
  local mark, fault = parse_mark(route.trusts_marks and headers:get(MARK) or nil)
  if mark then
    return mark.cause == "relayed" and "relayed" or mark.retryable == "?0" and "not_retryable" or nil
  end
  headers:remove(MARK)
  local outcome = headers:get("retrymesh-outcome")
  if fault == "missing" and (outcome == "unavailable" or outcome == "capacity") then
    return nil -- the callee's own proxy is saying that the service gave no response
  end
  if route.trusts_marks and serious then
    state.set(handle, "lost_mark", "mark_" .. fault)
  end
  if route.second_chance then
    state.set(handle, "unmarked", call.sent)
    return "unmarked"
  end
end

-- end_call tells the calling program what became of a failure, so that it can mark its own.
function provenance.end_call(handle, route, call, failed)
  local headers = handle:headers()
  if not (route.stamps and (failed or headers:get("retrymesh-outcome"))) then
    return
  end
  local attempts = call.sent or 0
  local mark = headers:get(MARK)
  -- For an unmarked error the static plan applies, so an owner above must still get its turn.
  local considered = route.entitled and not (route.owner_above and call.unmarked == attempts)
  local added = "attempts=" .. attempts .. (considered and ", considered" or "")
  headers:replace(MARK, mark and mark .. ", " .. added or added)
end

return provenance
