# yaml-language-server: $schema=../../function-config/runnerfleet.schema.json
apiVersion: runnerfleet.dev/v1alpha1
kind: RunnerFleet
metadata:
  name: ci
spec:
  arcVersion: 0.14.2
  organizations:
    acme:
      githubConfigSecret: github-app
      runners:
        windows:
          os: windows
          containers:
            # GitHub publishes no Windows image. Yours needs run.cmd in its working directory.
            runner: {image: "registry.example.com/windows-runner:2.330.0"}
          pod:
            tolerations: [{key: node.kubernetes.io/os, value: windows, effect: NoSchedule}]
