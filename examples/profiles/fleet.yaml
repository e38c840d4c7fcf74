# yaml-language-server: $schema=../../function-config/runnerfleet.schema.json
apiVersion: runnerfleet.dev/v1alpha1
kind: RunnerFleet
metadata:
  name: ci
spec:
  arcVersion: 0.14.2
  defaults:
    githubConfigSecret: github-app
    # These keep an autoscaler, which may not wait for a pod, from evicting a running job.
    pod:
      annotations:
        karpenter.sh/do-not-disrupt: "true"
        cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
  # Node selectors merge and tolerations add up, so these combine freely.
  profiles:
    gpu:
      containers:
        runner: {resources: {limits: {nvidia.com/gpu: 1}}}
      pod:
        tolerations: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]
    arm64:
      pod:
        nodeSelector: {kubernetes.io/arch: arm64}
        tolerations: [{key: kubernetes.io/arch, value: arm64, effect: NoSchedule}]
    spot:
      pod:
        nodeSelector: {karpenter.sh/capacity-type: spot}
        tolerations: [{key: spot, operator: Exists, effect: NoSchedule}]
  organizations:
    acme:
      runners:
        gpu: {extends: [gpu]}
        arm64-spot: {extends: [arm64, spot]}
        gpu-arm64-spot: {extends: [gpu, arm64, spot]}
