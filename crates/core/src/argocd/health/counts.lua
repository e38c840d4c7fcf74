-- There is no string library here, so versions are compared as text, where 0.9 sorts after 0.14.
local function is_at_least(minor)
  local labels = metadata.labels or {}
  local version = labels["app.kubernetes.io/version"] or ""
  return version >= minor and not (version >= "0.9." and version < "0.9/")
end

-- Runners come and go with jobs, so pending ones must not hold a sync, nor one failure among working ones fail it.
local function health_by_counts(status, current)
  local running = status.runningEphemeralRunners or 0
  local pending = status.pendingEphemeralRunners or 0
  local failed = status.failedEphemeralRunners or 0
  local counts = (current or 0) .. " runners: " .. running .. " running, " .. pending .. " pending, " .. failed .. " failed"
  -- From ARC 0.15 a status has no counts.
  if current == nil and (is_at_least("0.15") or status.observedGeneration ~= nil) then
    counts = "Each runner has a health of its own"
  end
  if status.phase == "Outdated" then
    return { status = "Degraded", message = "Outdated: GitHub refused the runner's version; update its image. " .. counts }
  elseif status.phase == "Pending" then
    return waiting_for("the listener. " .. counts)
  elseif failed > 0 and running == 0 and pending == 0 then
    return { status = "Degraded", message = counts }
  end
  return { status = "Healthy", message = counts }
end
