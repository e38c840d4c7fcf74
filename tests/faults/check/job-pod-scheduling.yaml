apiVersion: runnerfleet.dev/v1alpha1
kind: RunnerFleet
metadata: {name: ci}
spec:
  arcVersion: 0.14.2
  defaults: {githubConfigSecret: github-app}
  repositories:
    acme/web:
      runners:
        tainted:
          containerMode: kubernetes
          containers: {runner: {env: {ACTIONS_RUNNER_USE_KUBE_SCHEDULER: "true"}}}
          pod: {nodeSelector: {pool: ci}, tolerations: [{key: ci, operator: Exists, effect: NoSchedule}]}
        evicted:
          containerMode: kubernetes
          pod: {nodeSelector: {pool: ci}, tolerations: [{key: ci, operator: Exists, effect: NoExecute}]}
        elsewhere:
          containerMode: kubernetes
          workVolumeClaim: {accessModes: [ReadWriteMany]}
          containers: {runner: {env: {ACTIONS_RUNNER_USE_KUBE_SCHEDULER: "true"}}}
          pod: {nodeSelector: {pool: small}}
          job: {pod: {nodeSelector: {pool: big}}}
        variable-off:
          containerMode: kubernetes
          containers: {runner: {env: {ACTIONS_RUNNER_USE_KUBE_SCHEDULER: "false"}}}
          pod: {nodeSelector: {pool: small}}
          job: {pod: {nodeSelector: {pool: big}}}
