-- Reads a header that holds digits and nothing else. Lua's own tonumber also
-- takes signs, "0x10" and "inf", and raises an error for a missing header.
return function(text)
  return text and tonumber(text:match("^%d+$"))
end
