apiVersion: actions.summerwind.dev/v1alpha1
kind: RunnerDeployment
metadata: {name: build, namespace: ci}
spec:
  template:
    spec:
      organization: acme
      labels: [build]
      image: summerwind/actions-runner-dind
      dockerdWithinRunnerContainer: true
      resources: {requests: {cpu: 2, memory: 4Gi}}
---
apiVersion: actions.summerwind.dev/v1alpha1
kind: HorizontalRunnerAutoscaler
metadata: {name: build, namespace: ci}
spec:
  scaleTargetRef: {name: build}
  minReplicas: 1
  maxReplicas: 8
