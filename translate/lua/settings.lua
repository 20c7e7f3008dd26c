-- A route's settings arrive as one string of name=value words in its metadata.
-- Reading a string costs a request far less than converting a structure would.

local MOST_CACHED = 10000 -- edits leave old strings behind
local TEXT = { callee = true }
local SET = { statuses = true, grpc_codes = true }

local cache, cached = {}, 0

local function parse(text)
  local route = { statuses = {}, grpc_codes = {} }
  for name, value in text:gmatch("([%w_]+)=(%S+)") do
    if SET[name] then
      for member in value:gmatch("%d+") do
        route[name][tonumber(member)] = true
      end
    else
      route[name] = TEXT[name] and value or tonumber(value)
    end
  end
  return route
end

return function(handle)
  local text = handle:metadata():get("settings")
  if not cache[text] then
    if cached == MOST_CACHED then
      cache, cached = {}, 0
    end
    cache[text], cached = parse(text), cached + 1
  end
  return cache[text]
end
