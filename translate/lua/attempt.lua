-- Runs around each attempt, after the router: tells the callee its time, and
-- decides whether there may be another.
--
-- Envoy retries a response only if this script marks it, so an error here means
-- no retry. Where no response came Envoy retries unasked, and that retry refuses itself.

local budget = require("budget")
local deadline = require("deadline")
local number = require("number")
local pushback = require("pushback")
local result = require("result")
local settings = require("settings")
local state = require("state")

jit.off() -- the hooks are mostly calls into Envoy, which cost more from compiled code

local RESOURCE_EXHAUSTED, UNAVAILABLE = 8, 14
local LONGEST_WAIT = 60000 -- for a retry of a call that has no deadline

-- The outcome that the caller sees, for each reason to refuse a retry.
local OUTCOMES = { budget = "budget", deadline = "deadline", breaker = "breaker", body = "attempts" }

local function time_left(handle, call)
  return call.deadline and call.deadline - handle:timestamp()
end

local function tell(headers, route, left)
  deadline.tell(headers, route, math.min(left, route.try or left), route.full and headers:get("grpc-timeout"))
end

-- obstacle says why there can be no retry, or else pays for one. Needed is the time that it would take to start.
local function obstacle(handle, route, call, needed)
  if call.probe then
    return "breaker"
  elseif call.oversize then
    return "body"
  elseif (time_left(handle, call) or LONGEST_WAIT) < needed then
    return "deadline"
  elseif not budget.spend(handle, route) then
    return "budget"
  end
end

local function start_call(handle, route, headers)
  if route.provenance then
    require("provenance").begin_attempt(handle, 1)
  end
  local allowed = route.allowed or number(headers:get("retrymesh-timeout")) -- the route or call.lua has vetted it
  if allowed then
    state.set(handle, "deadline", handle:timestamp() + allowed)
    if route.try then
      tell(headers, route, allowed)
    end
  end
  local limit = route.max_body or math.huge
  local size = 0
  for chunk in handle:bodyChunks() do -- watches the body go by, and holds none of it
    local declared = size == 0 and number(handle:headers():get("content-length")) or 0
    size = size + chunk:length()
    if math.max(size, declared) > limit then
      state.set(handle, "oversize", true)
      limit = math.huge
    end
  end
  if allowed and size > 0 then -- like Envoy's, the clock starts when the request is whole
    state.set(handle, "deadline", handle:timestamp() + allowed)
  end
end

-- start_retry returns the reason if the retry must not be sent.
local function start_retry(handle, route, headers, attempt)
  local call = state.get(handle)
  local left = time_left(handle, call)
  if route.attempts and call.granted ~= attempt then -- the last attempt got no response
    if attempt == 2 then
      budget.earn(handle, route)
    end
    local reason = obstacle(handle, route, call, route.min_attempt)
    if reason then
      return reason
    end
  elseif left and left < route.min_attempt then
    return "deadline"
  end
  if left then
    tell(headers, route, left)
  end
  if route.attempts then -- otherwise it only dials another host
    state.set(handle, "retries", attempt - 1)
    if route.provenance then
      require("provenance").begin_attempt(handle, attempt)
    end
  end
end

function envoy_on_request(handle)
  local headers = handle:headers()
  local count = headers:get("x-envoy-attempt-count")
  if count == "1" then
    return start_call(handle, settings(handle), headers)
  end
  local attempt = number(count)
  local ok, reason = pcall(function() return start_retry(handle, settings(handle), headers, attempt) end)
  if not ok then
    handle:logErr("retrymesh: a retry is refused because of a script error: " .. tostring(reason))
    reason = "error"
  end
  if reason then
    state.set(handle, "refused", reason)
    headers:replace("x-envoy-attempt-count", tostring(attempt - 1)) -- for the access log
    local for_time = reason == "deadline" or headers:get("x-envoy-is-timeout-retry") == "true"
    result.refuse(handle, OUTCOMES[reason] or "unavailable", for_time, "no response came, and no retry: " .. reason)
  end
end

local function worth_retrying(route, headers, status, grpc_code, outcome)
  if grpc_code == RESOURCE_EXHAUSTED and outcome == "capacity" and route.grpc_codes[UNAVAILABLE] then
    return true -- the callee's proxy refused it, and another host may have room
  end
  local listed = route.statuses[status] or route.any_5xx and status >= 500 or route.grpc_codes[grpc_code]
  return listed and not headers:get("x-envoy-ratelimited") -- Envoy never retries those
end

-- consider_retry marks a failed response for another attempt if it can, and returns the outcome otherwise.
local function consider_retry(handle, route, call, headers, veto)
  local attempt = (call.retries or 0) + 1
  if attempt >= route.attempts then
    return "attempts"
  elseif veto then
    state.set(handle, "refused", veto)
    return "attempts"
  end
  local wait = pushback(headers, handle:timestamp())
  -- Envoy waits for up to 1.5 x what the callee asked, and never looks at the time left.
  local longest = wait > 0 and 1500 * wait or math.min(route.backoff_base * 2 ^ (attempt - 1), route.backoff_max)
  local reason = obstacle(handle, route, call, longest + route.min_attempt)
  if reason then
    state.set(handle, "refused", reason == "deadline" and wait > 0 and "pushback" or reason)
    return OUTCOMES[reason]
  end
  state.set(handle, "granted", attempt + 1)
  headers:replace("retrymesh-retry", "1")
  if wait > 0 then
    headers:replace("retrymesh-wait", deadline.digits(wait))
  end
  return "budget" -- seen only if the cluster's limit on retries in flight refuses it after all
end

function envoy_on_response(handle)
  local route, headers = settings(handle), handle:headers()
  local status = number(headers:get(":status"))
  local grpc_code = route.full and number(headers:get("grpc-status")) or 0
  local failed = status >= 400 or grpc_code ~= 0
  if not failed and budget.room(handle, route) <= 0 then
    return -- the usual case, kept cheap
  end
  -- Earning here rather than on the way out leaves out calls that were never sent.
  local call = state.get(handle)
  if not call.retries then
    budget.earn(handle, route)
  end
  if not failed then
    return
  end
  local outcome = headers:get("retrymesh-outcome")
  if result.judge(handle, route, call, status, grpc_code, outcome) == "excused" then
    headers:replace("retrymesh-excused", "1")
  end
  headers:remove("retrymesh-retry")
  headers:remove("retrymesh-wait")
  local wanted = route.attempts and worth_retrying(route, headers, status, grpc_code, outcome)
  local veto = route.provenance
    and require("provenance").veto(handle, route, call, wanted or result.is_failure(status, grpc_code))
  if wanted then
    local ours = consider_retry(handle, route, call, headers, veto)
    headers:replace("retrymesh-outcome", outcome == "capacity" and outcome or ours)
  end
end
