local status = obj.status or {}
local labels = obj.metadata and obj.metadata.labels or {}

-- From ARC 0.14 the controller always writes a phase; before, an idle set may have no status at all.
-- There is no string library here, so versions are compared as text, where 0.9 sorts after 0.14.
local version = labels["app.kubernetes.io/version"] or ""
local writes_phase = version >= "0.14" and not (version >= "0.9." and version < "0.9/")
if writes_phase and obj.status == nil then
  return { status = "Progressing", message = "Waiting for the controller" }
end
return health_by_counts(status, status.currentRunners)
