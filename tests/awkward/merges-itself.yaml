kind: RunnerFleet
spec: &a
  <<: *a
