# runner-fleet argocd config
kind: ConfigMap
metadata:
  name: argocd-cm
  namespace: argocd
  labels:
    app.kubernetes.io/part-of: argocd
data:
  resource.customizations.health.actions.github.com_AutoscalingListener: |
    -- A listener has no status. Its pod, which Argo CD shows beneath it, has a health of its own.
    if obj.spec ~= nil and obj.spec.phase == "Stopped" then
      return { status = "Suspended", message = "Stopped by the controller: see its set" }
    end
    return { status = "Healthy", message = "See the listener's pod" }
  resource.customizations.health.actions.github.com_AutoscalingRunnerSet: |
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
  resource.customizations.health.actions.github.com_EphemeralRunner: |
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
  resource.customizations.health.actions.github.com_EphemeralRunnerSet: |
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

    local status = obj.status or {}
    return health_by_counts(status, status.currentReplicas)
  resource.customizations.health.actions.summerwind.dev_Runner: |
    local status = obj.status or {}
    if status.phase == "Running" and status.ready then
      return { status = "Healthy", message = "Running" }
    elseif status.phase == "Failed" then
      return { status = "Degraded", message = status.message or "Failed" }
    end
    return { status = "Progressing", message = status.message or status.phase or "Waiting for the controller" }
  resource.customizations.ignoreDifferences.actions.github.com_AutoscalingRunnerSet: |
    jsonPointers:
    - /metadata/annotations/runner-scale-set-id
    - "/metadata/annotations/actions.github.com~1change-hash"
    - "/metadata/annotations/actions.github.com~1integrity-hash"
    - "/metadata/annotations/actions.github.com~1runner-group-name"
    - "/metadata/annotations/actions.github.com~1runner-scale-set-name"
    - "/metadata/labels/actions.github.com~1enterprise"
    - "/metadata/labels/actions.github.com~1organization"
    - "/metadata/labels/actions.github.com~1repository"
