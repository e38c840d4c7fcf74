local status = obj.status or {}
return health_by_counts(status, status.currentReplicas)
