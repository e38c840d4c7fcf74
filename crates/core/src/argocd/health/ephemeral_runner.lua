local status = obj.status or {}
local message = status.phase or ""
for _, detail in ipairs({ status.reason or "", status.message or "" }) do
  if detail ~= "" then
    message = message .. (message == "" and "" or ": ") .. detail
  end
end

-- ARC deletes a pod that has failed at once, and only counts it here.
local failures = 0
for _ in pairs(status.failures or {}) do
  failures = failures + 1
end

if status.phase == "Failed" or status.phase == "Outdated" then
  return { status = "Degraded", message = message }
elseif failures > 1 and not status.ready and status.phase ~= "Succeeded" then
  return { status = "Degraded", message = "Its pod has failed " .. failures .. " times; `runner-fleet status` says more. " .. message }
elseif status.phase == "Pending" and status.ready then
  -- From ARC 0.15 a runner stays Pending until it gets a job.
  return { status = "Healthy", message = "Idle" }
elseif status.phase == "Succeeded" or (status.phase == "Running" and status.ready) then
  return { status = "Healthy", message = message }
end
return { status = "Progressing", message = message == "" and "Waiting for the pod" or message }
