-- A listener has no status. Its pod, which Argo CD shows beneath it, has a health of its own.
return { status = "Healthy", message = "See the listener's pod" }
