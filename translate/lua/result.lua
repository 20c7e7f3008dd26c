-- What a response says of the callee's health.

local DEADLINE_EXCEEDED = 4
local GRPC_AS_5XX = { [2] = true, [4] = true, [12] = true, [13] = true, [14] = true, [15] = true }

local result = {}

-- A callee that runs out of time may say so with any 5xx, so one that comes
-- in the last tenth of the caller's time counts as a timeout too.
local function timed_out(handle, route, call, status, grpc_code)
  return status == 504 or grpc_code == DEADLINE_EXCEEDED
    or call.deadline ~= nil and call.deadline - handle:timestamp() <= math.max(call.cut_to / 10, route.min_attempt)
end

function result.is_failure(status, grpc_code)
  return status >= 500 or GRPC_AS_5XX[grpc_code] == true
end

-- judge returns "served", "failed", or "excused" for a failure that is not the callee's fault.
function result.judge(handle, route, call, status, grpc_code, outcome)
  if outcome == "capacity" then
    return "excused"
  elseif not result.is_failure(status, grpc_code) then
    return "served"
  elseif call.cut_to and timed_out(handle, route, call, status, grpc_code) then
    return "excused"
  end
  return "failed"
end

function result.is_grpc(request_headers)
  local content_type = request_headers:get("content-type") or ""
  return content_type == "application/grpc" or content_type:find("^application/grpc%+") ~= nil
end

-- refuse answers the caller in the callee's place, and does not return.
function result.refuse(handle, outcome, for_time, why)
  local headers = { [":status"] = for_time and "504" or "503", ["retrymesh-outcome"] = outcome }
  if result.is_grpc(handle:headers()) then
    headers["grpc-status"] = for_time and "4" or "14"
  end
  handle:respond(headers, "retrymesh: " .. why)
end

return result
