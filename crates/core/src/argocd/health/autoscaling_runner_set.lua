local status = obj.status or {}
local generation = metadata.generation or 0
local annotations = metadata.annotations or {}
local lacks_id = metadata.creationTimestamp ~= nil and annotations["runner-scale-set-id"] == nil

-- From ARC 0.15 an Outdated set stays behind its generation.
if status.phase ~= "Outdated" then
  -- The agent's finding counts until the set is changed, or the agent stops renewing it.
  local finding = annotations["runnerfleet.dev/degraded"]
  if finding ~= nil and tonumber(annotations["runnerfleet.dev/findings-generation"] or "") == generation
    and (annotations["runnerfleet.dev/findings-expire"] or "") > seconds_ago(0) then
    return { status = "Degraded", message = finding }
  end
  if lacks_id and (obj.status == nil or status.phase == "Pending") then
    return waiting_for("the controller to register the set at GitHub")
  end
  -- From ARC 0.14 the controller always writes a phase; before, an idle set may have no status at all.
  if (is_at_least("0.14") and obj.status == nil) or (status.observedGeneration or generation) < generation then
    return waiting_for("the controller")
  end
end
return health_by_counts(status, status.currentRunners)
