local status = obj.status or {}
local generation = obj.metadata and obj.metadata.generation or 0

-- From ARC 0.14 the controller always writes a phase; before, an idle set may have no status at all.
if (is_at_least("0.14") and obj.status == nil) or (status.observedGeneration or generation) < generation then
  return { status = "Progressing", message = "Waiting for the controller" }
end
return health_by_counts(status, status.currentRunners)
