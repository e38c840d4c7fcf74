# Every mode and the controller, in fields that each supported version has. The test sets `arcVersion`.
apiVersion: runnerfleet.dev/v1alpha1
kind: RunnerFleet
metadata: {name: ci}
spec:
  createNamespaces: true
  labels: {team: platform}
  controller:
    install: true
    replicas: 2
    metrics: {enabled: true, podMonitor: true}
    flags: {logLevel: info}
    pod: {imagePullSecrets: [{name: registry}]}
  secrets: {github-app: {stringData: {github_token: "${TOKEN}"}}}
  serviceAccounts: {deployer: {roles: [deploy], clusterRoles: [view]}}
  roles: {deploy: {rules: [{apiGroups: [apps], resources: [deployments], verbs: [get]}]}}
  defaults: {githubConfigSecret: github-app, maxRunners: 5}
  repositories:
    acme/web:
      runners:
        none: {serviceAccountName: deployer}
        dind: {containerMode: dind, dind: {mtu: 1400}}
        rootless: {containerMode: dind-rootless}
        kubernetes: {containerMode: kubernetes, job: {containers: {job: {resources: {limits: {cpu: 2}}}}}}
        novolume: {containerMode: kubernetes-novolume}
        windows: {os: windows, containers: {runner: {image: "windows:1"}}}
  organizations:
    acme:
      runnerGroup: shared
      proxy: {https: {url: "http://proxy.example.com:3128", credentialSecretRef: proxy}}
      githubServerTLS: {certificateFrom: {configMapKeyRef: {name: ca, key: ca.crt}}, runnerMountPath: /certs}
      runners:
        a-key-so-long-that-its-name-is-hashed: {listener: {pod: {nodeSelector: {pool: system}}}}
