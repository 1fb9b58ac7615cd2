-- Sends bodies 0.bin, 1.bin, ... of a folder in turn, one round for each of its keys.
-- Six digits in each are replaced by a counter, so that every upload differs.
local keys, heads, tails, sent = {}, {}, {}, 0

function init(args)
  local folder = args[1]
  wrk.method, wrk.headers["Content-Type"] = args[2], "multipart/form-data; boundary=" .. args[4]
  for key in io.lines(folder .. "/keys") do keys[#keys + 1] = "Bearer " .. key end
  for number = 0, tonumber(args[3]) - 1 do
    local body = io.open(folder .. "/" .. number .. ".bin", "rb"):read("*a")
    local at = body:find("314159", 1, true)
    heads[#heads + 1], tails[#tails + 1] = body:sub(1, at - 1), body:sub(at + 6)
  end
end

function request()
  local turn = math.floor(sent / #keys) % #heads + 1
  wrk.headers["Authorization"] = keys[sent % #keys + 1]
  sent = sent + 1
  return wrk.format(nil, nil, nil, heads[turn] .. string.format("%06d", sent % 1e6) .. tails[turn])
end
