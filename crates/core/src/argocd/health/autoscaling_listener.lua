-- A listener has no status. Its pod, which Argo CD shows beneath it, has a health of its own.
if obj.spec ~= nil and obj.spec.phase == "Stopped" then
  return { status = "Suspended", message = "Stopped by the controller: see its set" }
end
return { status = "Healthy", message = "See the listener's pod" }
