-- How long a callee has asked to be left alone.

local MONTHS = { Jan = 1, Feb = 2, Mar = 3, Apr = 4, May = 5, Jun = 6,
                 Jul = 7, Aug = 8, Sep = 9, Oct = 10, Nov = 11, Dec = 12 }

-- os.time would read the date in the machine's zone.
local function days_since_1970(year, month, day)
  if month <= 2 then -- count from March, so that the leap day comes last
    year, month = year - 1, month + 12
  end
  local leap_days = math.floor(year / 4) - math.floor(year / 100) + math.floor(year / 400)
  return 365 * year + leap_days + math.floor((153 * (month - 3) + 2) / 5) + day - 719469
end

-- Reads the three forms of date that RFC 9110 has a recipient accept.
local function seconds_since_1970(text)
  local day, month, year = text:match("^%a+, (%d%d?)[ -](%a%a%a)[ -](%d%d%d?%d?) ")
  if not day then
    month, day, year = text:match("^%a+ (%a%a%a) +(%d%d?) [%d:]+ (%d%d%d%d)$")
  end
  local hour, minute, second = text:match(" (%d%d):(%d%d):(%d%d) ")
  if not (MONTHS[month] and hour) then
    return nil
  end
  year = tonumber(year) + (#year == 2 and 2000 or 0)
  return ((days_since_1970(year, MONTHS[month], tonumber(day)) * 24 + hour) * 60 + minute) * 60 + second
end

local function retry_after(value, now)
  if value:find("^[%d, ]+$") then
    local longest = 0
    for seconds in value:gmatch("%d+") do -- the header may be repeated
      longest = math.max(longest, tonumber(seconds))
    end
    return longest
  end
  local date = seconds_since_1970(value)
  return date and date - now / 1000 or 0
end

-- Returns whole seconds: 0 if the callee asked for nothing, and infinity if it asked for no retry at all.
return function(headers, now)
  local seconds = retry_after(headers:get("retry-after") or "", now)
  local grpc = headers:get("grpc-retry-pushback-ms")
  if grpc then
    seconds = math.max(seconds, grpc:find("^%d+$") and tonumber(grpc) / 1000 or math.huge)
  end
  return math.max(0, math.ceil(seconds))
end
