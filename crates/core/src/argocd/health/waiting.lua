local metadata = obj.metadata or {}

-- As Kubernetes writes a time, which then compares as text. Given a time, Argo CD's os.date prints the local one.
local function seconds_ago(seconds)
  local os = require("os")
  return os.date("%Y-%m-%dT%H:%M:%SZ", os.time(os.date("!*t")) - seconds)
end

-- A sync may wait for a Progressing object for ever, and no later commit is applied meanwhile. So after two minutes
-- without a write it is Degraded: that fails the sync, and the retry takes the newest commit.
local function waiting_for(what)
  local written = metadata.creationTimestamp or ""
  for _, entry in ipairs(metadata.managedFields or {}) do
    if (entry.time or "") > written then
      written = entry.time
    end
  end
  if written ~= "" and written < seconds_ago(120) then
    return { status = "Degraded", message = "Stuck; `runner-fleet status` says why. Waiting for " .. what }
  end
  return { status = "Progressing", message = "Waiting for " .. what }
end
