/* An interpreter that is one piece of assembly with many symbols, and the traces that it compiles. */
#include <luajit-2.1/lauxlib.h>
#include <luajit-2.1/lualib.h>

static const char script[] =
    "local function run()\n"
    "  local t, s = {}, 0\n"
    "  for i = 1, 3000 do t[i] = (i * 7919) % 1009; s = s + math.floor(math.sqrt(t[i])) + bit.bxor(i, 5) end\n"
    "  table.sort(t, function(a, b) return a > b end)\n"
    "  print('numbers', s, t[1], t[1500], 2 ^ 0.5, math.max(unpack(t, 1, 20)))\n"
    "  print('strings', table.concat(t, ',', 1, 9):gsub('%d+', function(d) return #d end), ('ab'):rep(3):upper())\n"
    "  print('errors', pcall(error, 'thrown'), select('#', pcall(function() return t + 1 end)))\n"
    "  local next_value = coroutine.wrap(function() for k, v in ipairs(t) do coroutine.yield(k + v) end end)\n"
    "  for i = 1, 500 do s = s + next_value() end\n"
    "  local object = setmetatable({}, { __index = function(_, k) return k .. s end, __call = function(_, x) return -x "
    "end })\n"
    "  print('objects', object.key, object(3), collectgarbage())\n"
    "end\n"
    "run() jit.off() jit.flush() run()\n";

int main(void)
{
    lua_State *lua = luaL_newstate();
    luaL_openlibs(lua);
    return luaL_dostring(lua, script);
}
