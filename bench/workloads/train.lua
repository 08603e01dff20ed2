-- Other work than exercise.lua's, to make a profile from: a sieve, trees, a parser, word counts and a queue of tasks.
local composite, primes = {}, 0
for n = 2, 200000 do
  if not composite[n] then
    primes = primes + 1
    for multiple = n * n, 200000, n do composite[multiple] = true end
  end
end

local function tree(depth) return depth == 0 and {} or {left = tree(depth - 1), right = tree(depth - 1)} end
local function nodes(t) return t.left and 1 + nodes(t.left) + nodes(t.right) or 1 end
local grown = 0
for _ = 1, 12 do grown = grown + nodes(tree(12)) end

local lines = {}
for i = 1, 8000 do lines[#lines + 1] = string.format("item%d = %g * %d", i * 37 % 1009, i / 3, i % 17) end
local counts, names = {}, {}
for word in table.concat(lines, "\n"):gmatch("%a+%d+") do counts[word:lower()] = (counts[word] or 0) + 1 end
for name in pairs(counts) do names[#names + 1] = name end
table.sort(names, function(a, b) return counts[a] < counts[b] or counts[a] == counts[b] and a < b end)

local settings = setmetatable({}, {__index = function(_, key) return #key end})
for i = 1, 2000 do load("if missing > 1 then " .. lines[i] .. " end", "setting", "t", settings)() end

local tasks, done = {}, 0
for i = 1, 200 do
  tasks[i] = coroutine.create(function()
    for step = 1, 100 do
      if pcall(assert, step % 9 ~= 0, "ninth") then done = done + math.floor(math.log(step + i)) end
      coroutine.yield()
    end
  end)
end
for _ = 1, 100 do
  for _, task in ipairs(tasks) do coroutine.resume(task) end
end
print(primes, grown, names[1], settings.item37, done)
