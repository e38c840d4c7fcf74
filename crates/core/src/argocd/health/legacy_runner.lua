local status = obj.status or {}
if status.phase == "Running" and status.ready then
  return { status = "Healthy", message = "Running" }
elseif status.phase == "Failed" then
  return { status = "Degraded", message = status.message or "Failed" }
end
return { status = "Progressing", message = status.message or status.phase or "Waiting for the controller" }
