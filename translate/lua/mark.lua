-- Reads retrymesh-error, an RFC 9651 dictionary.

local KNOWN = {
  cause = { own = true, relayed = true },
  retryable = { ["?0"] = true, ["?1"] = true },
}

-- Returns the members that matter, or nil and what is wrong: "missing", "malformed" or "contradictory".
return function(text)
  if not text then
    return nil, "missing"
  end
  local mark = {}
  local without_strings = text:gsub("\\.", ""):gsub('"[^"]*"', "''") -- which may hold commas
  for member in (without_strings .. ","):gmatch("([^,]*),") do
    local key, rest = member:match("^%s*([a-z*][a-z0-9_.*-]*)(.*)$")
    local value = key and (rest:match('^=([^;"]*[^;"%s])') or (rest:find("^%s*$") or rest:find("^;")) and "?1")
    if not value or KNOWN[key] and not KNOWN[key][value] then
      return nil, "malformed"
    end
    -- Only a caller's proxy writes these, so the service has copied a mark that was about another hop.
    local copied = key == "attempts" or key == "considered"
    if copied or KNOWN[key] and mark[key] and mark[key] ~= value then
      return nil, "contradictory"
    end
    mark[key] = value
  end
  if not mark.cause then
    return nil, "malformed"
  end
  return mark
end
