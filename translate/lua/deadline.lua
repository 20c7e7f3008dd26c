-- The headers that say how much time a call has, in milliseconds throughout.

local number = require("number")

local LONGEST = 2 ^ 31 - 1
local GRPC_UNITS = { H = 3600000, M = 60000, S = 1000, m = 1, u = 1e-3, n = 1e-6 }
local GRPC_LARGEST = 99999999
local STREAM_GRACE = 30 -- lets the proxy end a stream before its server does, which would look like a fault

local deadline = {}

local function grpc(value)
  local amount, unit = (value or ""):match("^(%d+)([HMSmun])$")
  return amount and #amount <= 8 and math.floor(tonumber(amount) * GRPC_UNITS[unit]) or nil
end

-- asked is the time that the calling program allows, or nil. A malformed value is ignored.
function deadline.asked(headers)
  local a, b = number(headers:get("retrymesh-timeout")), grpc(headers:get("grpc-timeout"))
  return (a or b) and math.min(a or LONGEST, b or LONGEST, LONGEST)
end

function deadline.digits(ms)
  return string.format("%d", ms)
end

-- tell writes the time that the callee has.
function deadline.tell(headers, route, ms, in_grpc_too)
  headers:replace("retrymesh-timeout", deadline.digits(ms))
  if in_grpc_too then
    ms = route.streams and ms + STREAM_GRACE or ms
    local text = ms <= GRPC_LARGEST and deadline.digits(ms) .. "m" or deadline.digits(ms / 1000) .. "S"
    headers:replace("grpc-timeout", text)
  end
end

return deadline
