local status = obj.status or {}
local generation = metadata.generation or 0
local lacks_id = metadata.creationTimestamp ~= nil and (metadata.annotations or {})["runner-scale-set-id"] == nil

-- From ARC 0.15 an Outdated set stays behind its generation.
if status.phase ~= "Outdated" then
  if lacks_id and (obj.status == nil or status.phase == "Pending") then
    return waiting_for("the controller to register the set at GitHub")
  end
  -- From ARC 0.14 the controller always writes a phase; before, an idle set may have no status at all.
  if (is_at_least("0.14") and obj.status == nil) or (status.observedGeneration or generation) < generation then
    return waiting_for("the controller")
  end
end
return health_by_counts(status, status.currentRunners)
