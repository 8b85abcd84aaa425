-- Lets Poise judge a Lua function: serve(update). Copy this file into the game. It needs dkjson.
local json = require("dkjson")

-- dkjson would keep only 14 digits.
local function written(value)
    if type(value) ~= "table" then
        return string.format("%.17g", value == true and 1 or value or 0)
    end
    local parts = {}
    for key, member in (value[1] and ipairs or pairs)(value) do
        parts[#parts + 1] = (value[1] and "" or '"' .. key .. '":') .. written(member)
    end
    return string.format(value[1] and "[%s]" or "{%s}", table.concat(parts, ","))
end

-- JSON's 5 would be an integer, which wraps where a float grows.
local function floats(values)
    for key, value in pairs(values) do
        values[key] = type(value) == "table" and floats(value) or value + 0.0
    end
    return values
end

-- update(state, params, t, dt) changes state, and may call math.random.
local function serve(update)
    for line in io.lines() do
        local ask, frames = json.decode(line), {}
        local state, params = floats(ask.state), floats(ask.params)
        math.randomseed(ask.seed)
        for frame = 1, ask.frames do
            update(state, params, ask.t + (frame - 1) * ask.dt, ask.dt)
            frames[frame] = written(state)
        end
        io.write("[", table.concat(frames, ","), "]\n")
        io.flush()
    end
end

return { serve = serve }
