-- Runs once for a call, before the router: settles its deadline, and keeps the breaker.

local breaker = require("breaker")
local deadline = require("deadline")
local number = require("number")
local result = require("result")
local settings = require("settings")
local state = require("state")

jit.off() -- as in attempt.lua

-- A gRPC server resets the stream at its deadline, which looks like a fault of
-- its own. So Envoy's timer goes off a little before the time the server is told.
local function early(ms, grpc)
  return grpc and math.min(10, math.floor(ms / 5)) or 0
end

-- Unlike the timeout, this runs while the caller is still sending, and blames no host. It covers one attempt.
local function limit_stream(headers, ms)
  headers:replace("x-envoy-upstream-stream-duration-ms", deadline.digits(ms))
end

-- Envoy then reports a timeout as a 204, which ejects no host. The listener maps it back to 504.
local function excuse_timeout(handle, headers, allowed)
  headers:replace("x-envoy-upstream-rq-timeout-alt-response", "1")
  state.set(handle, "cut_to", allowed)
end

local function limit_call(handle, headers, route, allowed, grpc)
  headers:replace("x-envoy-upstream-rq-timeout-ms", deadline.digits(allowed - early(allowed, grpc)))
  if route.try then
    headers:replace("x-envoy-upstream-rq-per-try-timeout-ms", deadline.digits(route.try - early(route.try, grpc)))
  end
  -- Where a whole try fits, it is the policy's limit that an attempt meets, however short the call.
  if allowed < (route.timeout or math.huge) / 2 and allowed <= (route.try or math.huge) then
    excuse_timeout(handle, headers, allowed)
    if grpc then
      limit_stream(headers, allowed - math.floor(early(allowed, grpc) / 2))
    end
  end
end

local function set_deadline(handle, route)
  local headers = handle:headers()
  local asked = deadline.asked(headers)
  local allowed = math.min(asked or math.huge, route.timeout or math.huge)
  if allowed == math.huge then
    headers:remove("retrymesh-timeout")
    headers:remove("grpc-timeout")
    return
  end
  if allowed < route.min_attempt then -- which is at least 1: Envoy reads a timeout of 0 as none
    result.refuse(handle, "deadline", true, "too little time is left to call " .. route.callee)
  end
  local grpc = result.is_grpc(headers)
  deadline.tell(headers, route, allowed, grpc or headers:get("grpc-timeout"))
  if grpc and route.streams then
    -- Envoy can only reset a response that has begun, which reads as INTERNAL. So the caller's timer goes first.
    headers:replace("x-envoy-upstream-rq-timeout-ms", deadline.digits(allowed + 10))
    limit_stream(headers, allowed + 10)
    excuse_timeout(handle, headers, allowed)
  else
    limit_call(handle, headers, route, allowed, grpc)
  end
end

function envoy_on_request(handle)
  local route = settings(handle)
  if route.undeclared then
    state.set(handle, "undeclared", true)
  end
  if route.observe then
    return
  end
  if route.provenance then
    require("provenance").begin_call(handle, route)
  end
  set_deadline(handle, route)
  if route.open_after then
    local admitted, probe = breaker.admit(handle, route)
    if not admitted then
      result.refuse(handle, "breaker", false, "the circuit breaker for " .. route.callee .. " is open")
    elseif probe then
      state.set(handle, "probe", true)
    end
    state.set(handle, "admitted", true)
  end
end

function envoy_on_response(handle)
  local route = settings(handle)
  if not (route.open_after or route.provenance) then
    return
  end
  local call, headers = state.get(handle), handle:headers()
  local status, outcome = number(headers:get(":status")), headers:get("retrymesh-outcome")
  local grpc_code = number(headers:get("grpc-status"))
  if route.provenance then
    require("provenance").end_call(handle, route, call, result.is_failure(status, grpc_code))
  end
  if not call.admitted then
    return
  end
  -- A stream may never end, so one that opens has been served. Any other gRPC call has its result in the trailers.
  if not grpc_code and route.timeout and result.is_grpc(headers) then
    for _ in handle:bodyChunks() do end -- lets the body through; asking for the trailers alone would buffer it
    local trailers = handle:trailers()
    grpc_code = trailers and number(trailers:get("grpc-status"))
  end
  breaker.record(handle, route, result.judge(handle, route, call, status, grpc_code, outcome), call.probe)
end
