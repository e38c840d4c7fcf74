local status = obj.status or {}
local message = status.phase or ""
for _, detail in ipairs({ status.reason or "", status.message or "" }) do
  if detail ~= "" then
    message = message .. (message == "" and "" or ": ") .. detail
  end
end

if status.phase == "Failed" or status.phase == "Outdated" then
  return { status = "Degraded", message = message }
elseif status.phase == "Pending" and status.ready then
  -- From ARC 0.15 a runner stays Pending until it gets a job.
  return { status = "Healthy", message = "Idle" }
elseif status.phase == "Succeeded" or (status.phase == "Running" and status.ready) then
  return { status = "Healthy", message = message }
end
return { status = "Progressing", message = message == "" and "Waiting for the pod" or message }
