-- The loops of loops.rhai for LuaJIT.
local loops, floor = {}, math.floor

function loops.annealing()
  local tasks, workers, steps, sizes, places, loads, draw, sum = 1000, 32, 5000000, {}, {}, {}, 1, 0
  for worker = 0, workers - 1 do loads[worker] = 0 end
  for task = 0, tasks - 1 do
    sizes[task], places[task] = task * 37 % 101 + 1, 0
    loads[0] = loads[0] + sizes[task]
  end
  for step = 0, steps - 1 do
    draw = draw * 48271 % 2147483647
    local task, to = draw % tasks, floor(draw / tasks) % workers
    if loads[to] + sizes[task] - loads[places[task]] < 50.5 - 50 * step / steps then
      loads[places[task]] = loads[places[task]] - sizes[task]
      loads[to], places[task] = loads[to] + sizes[task], to
    end
  end
  for worker = 0, workers - 1 do sum = sum + loads[worker] * loads[worker] end
  return sum
end

function loops.backfill()
  local free, length, waited = {}, 0, 0
  for job = 0, 11999 do
    local width, hours, start, hour = job * 53 % 97 + 1, job * 29 % 11 + 1, 0, 0
    while hour < start + hours do
      if hour == length then free[hour], length = 256, length + 1 end
      if free[hour] < width then start = hour + 1 end
      hour = hour + 1
    end
    for hour = start, start + hours - 1 do free[hour] = free[hour] - width end
    waited = waited + start
  end
  return waited
end

function loops.ranks()
  local size, jobs, total = 20000, {}, 0
  for job = 0, size - 1 do
    local children = {}
    for k = 1, job % 5 + 1 do
      local child = job + (job * k * 31) % 200 + 1
      if child < size then children[#children + 1] = child end
    end
    jobs[job] = { cost = job % 17 + 1, children = children, rank = 0 }
  end
  for round = 0, 399 do
    local changed = jobs[round * 41 % size]
    changed.cost = changed.cost + 5
    for job = size - 1, 0, -1 do
      local longest, children = 0, jobs[job].children
      for k = 1, #children do longest = math.max(longest, jobs[children[k]].rank) end
      jobs[job].rank = jobs[job].cost + longest
    end
    total = total + jobs[0].rank
  end
  return total
end

function loops.regression()
  local workers, features, records, weights = 2000, 16, {}, {}
  for worker = 0, workers - 1 do
    records[worker] = {}
    for feature = 0, features - 1 do
      records[worker][feature] = (worker + 1) * (feature + 3) * 7919 % 1009 / 1009 - 0.5
    end
  end
  for feature = 0, features - 1 do weights[feature] = 0 end
  for _ = 1, 1000 do
    for worker = 0, workers - 1 do
      local record, sum = records[worker], 0
      for feature = 0, features - 1 do sum = sum + weights[feature] * record[feature] end
      local error = (record[0] + record[1] > 0.1 and 1 or 0) - 1 / (1 + math.exp(-sum))
      for feature = 0, features - 1 do weights[feature] = weights[feature] + 0.01 * error * record[feature] end
    end
  end
  return weights[0]
end

print(loops[arg[1]]())
