-- Runners come and go with jobs, so pending ones must not hold a sync, nor one failure among working ones fail it.
local function health_by_counts(status, current)
  local running = status.runningEphemeralRunners or 0
  local pending = status.pendingEphemeralRunners or 0
  local failed = status.failedEphemeralRunners or 0
  local counts = (current or 0) .. " runners: " .. running .. " running, " .. pending .. " pending, " .. failed .. " failed"
  if status.phase == "Outdated" then
    return { status = "Degraded", message = "Outdated: GitHub refused the runner's version; update its image. " .. counts }
  elseif status.phase == "Pending" then
    return { status = "Progressing", message = "Waiting for the listener. " .. counts }
  elseif failed > 0 and running == 0 and pending == 0 then
    return { status = "Degraded", message = counts }
  end
  return { status = "Healthy", message = counts }
end
