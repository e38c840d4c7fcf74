kind: RunnerFleet
spec: {? [a]: b, defaults: {unset: ["a[\"é"]}}
