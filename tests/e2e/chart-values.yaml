# For each chart case, the values that Helm gets. charts.yaml has the fleet that should be the same.
# A case's name may end with the version of ARC or of Kubernetes to render for. The defaults are 0.14.2 and 1.34.
shared:
  - &base
    githubConfigUrl: https://github.com/acme/web
    githubConfigSecret: github-app
    controllerServiceAccount: {namespace: arc-systems, name: arc-gha-rs-controller}
  - &custom-pod
    template:
      metadata: {labels: {tier: ci}, annotations: {note: kept}}
      spec:
        nodeSelector: {pool: ci}
        tolerations: [{key: ci, operator: Exists}]
        initContainers:
          - {name: warm, image: "busybox:1.37", command: [sh, -c, "true"]}
          - {name: check, image: "busybox:1.37", command: [sh, -c, "true"]}
        containers:
          - name: runner
            image: registry.example.com/runner:2.330.0
            command: [/home/runner/run.sh]
            env: [{name: ZONE, value: b}, {name: ADDRESS, value: $(ZONE).example.com}]
            resources: {limits: {cpu: "2", memory: 4Gi}}
            volumeMounts: [{name: cache, mountPath: /cache}]
          - {name: logs, image: "registry.example.com/logs:1.0"}
        volumes: [{name: cache, emptyDir: {sizeLimit: 1Gi}}]
  - &dind {containerMode: {type: dind}}
  - &novolume {containerMode: {type: kubernetes-novolume}}
  - &kubernetes
    containerMode: &kubernetes-mode
      type: kubernetes
      kubernetesModeWorkVolumeClaim:
        {accessModes: [ReadWriteOnce], storageClassName: fast, resources: {requests: {storage: 5Gi}}}
  - &certificate {configMapKeyRef: {name: corp-ca, key: ca.crt}}
  - &tls
    githubServerTLS: {certificateFrom: *certificate, runnerMountPath: /usr/local/share/ca-certificates/}
  - &metadata
    labels: {team: platform}
    annotations: {owner: platform}
    resourceMeta:
      autoscalingRunnerSet: {labels: {on-autoscalingrunnerset: x}, annotations: {about: autoscalingRunnerSet}}
      autoscalingListener: {labels: {on-autoscalinglistener: x}, annotations: {about: autoscalingListener}}
      listenerServiceAccount: {labels: {on-listenerserviceaccount: x}, annotations: {about: listenerServiceAccount}}
      listenerRole: {labels: {on-listenerrole: x}, annotations: {about: listenerRole}}
      listenerRoleBinding: {labels: {on-listenerrolebinding: x}, annotations: {about: listenerRoleBinding}}
      listenerConfigSecret: {labels: {on-listenerconfigsecret: x}, annotations: {about: listenerConfigSecret}}
      ephemeralRunnerSet: {labels: {on-ephemeralrunnerset: x}, annotations: {about: ephemeralRunnerSet}}
      ephemeralRunner: {labels: {on-ephemeralrunner: x}, annotations: {about: ephemeralRunner}}
      ephemeralRunnerConfigSecret:
        {labels: {on-ephemeralrunnerconfigsecret: x}, annotations: {about: ephemeralRunnerConfigSecret}}
  - &flags-0-9
    {logLevel: info, logFormat: json, updateStrategy: eventual, excludeLabelPropagationPrefixes: [example.com/]}
  - &limits {runnerMaxConcurrentReconciles: 8, k8sClientRateLimiterQPS: 50, k8sClientRateLimiterBurst: 80}
  - &everything
    replicaCount: 2
    image: {repository: registry.example.com/controller, pullPolicy: Always}
    imagePullSecrets: [{name: pull}]
    labels: {team: platform}
    serviceAccount: {annotations: {iam: controller}}
    metrics: {controllerManagerAddr: ":8080", listenerAddr: ":8080", listenerEndpoint: /metrics}
    env: [{name: https_proxy, value: "http://proxy.example.com:3128"}]
    resources: {limits: {cpu: 500m, memory: 256Mi}}
    securityContext: {readOnlyRootFilesystem: true}
    volumeMounts: [{name: ca, mountPath: /etc/ssl/corp}]
    volumes: [{name: ca, configMap: {name: corp-ca}}]
    podLabels: {tier: system}
    podAnnotations: {note: kept}
    podSecurityContext: {runAsNonRoot: true}
    nodeSelector: {pool: system}
    tolerations: [{key: system, operator: Exists}]
    priorityClassName: system-cluster-critical

set:
  custom-pod: {<<: [*base, *custom-pod]}
  dind: &plain-dind {<<: [*base, *dind]}
  dind-arc-0.11.0: *plain-dind
  dind-custom-pod: {<<: [*base, *dind, *custom-pod]}
  dind-kubernetes-1.28: *plain-dind
  dind-tls: {<<: [*base, *dind, *tls]}
  enterprise-server:
    {<<: *base, githubConfigUrl: "https://github.example.com/enterprises/acme", minRunners: 0, maxRunners: 0}
  inline-app:
    <<: *base
    githubConfigSecret: {github_app_id: "12", github_app_installation_id: "34", github_app_private_key: not-a-real-key}
  inline-token: {<<: *base, githubConfigSecret: {github_token: not-a-real-token}}
  key-vault:
    <<: *base
    keyVault:
      type: azure_key_vault
      proxy: {https: {url: "http://proxy.example.com:3128"}}
      azureKeyVault: {url: "https://vault.example.com", tenantId: t, clientId: c, certificatePath: /akv/cert.pfx}
  kubernetes: &plain-kubernetes {<<: [*base, *kubernetes]}
  kubernetes-arc-0.9.3: *plain-kubernetes
  kubernetes-extra-rules:
    <<: [*base, *custom-pod]
    containerMode:
      <<: *kubernetes-mode
      kubernetesModeAdditionalRoleRules: [{apiGroups: [""], resources: [configmaps], verbs: [get]}]
  kubernetes-novolume: {<<: [*base, *novolume]}
  kubernetes-novolume-custom-pod: {<<: [*base, *novolume, *custom-pod]}
  kubernetes-own-account: {<<: [*base, *kubernetes], template: {spec: {serviceAccountName: existing}}}
  kubernetes-tls: {<<: [*base, *kubernetes, *tls]}
  listener:
    <<: *base
    listenerTemplate:
      metadata: {annotations: {prometheus.io/scrape: "true"}}
      spec:
        nodeSelector: {pool: system}
        containers:
          - {name: listener, resources: {limits: {memory: 128Mi}}, securityContext: {runAsUser: 1000}}
          - {name: side, image: "registry.example.com/side:1.0"}
    listenerMetrics:
      counters: {gha_started_jobs_total: {labels: [repository, job_name]}}
      gauges: {gha_idle_runners: {labels: [name, namespace]}}
      histograms: {gha_job_startup_duration_seconds: {labels: [repository], buckets: [0.5, 1, 10]}}
  metadata: {<<: [*base, *metadata]}
  metadata-kubernetes: {<<: [*base, *kubernetes, *metadata]}
  minimal: *base
  organization:
    <<: *base
    githubConfigUrl: https://github.com/acme
    runnerScaleSetName: linux_x64
    namespaceOverride: elsewhere
    runnerGroup: shared
    scaleSetLabels: [linux, x64]
    minRunners: 1
    maxRunners: 20
  own-account: {<<: *base, template: {spec: {serviceAccountName: existing, restartPolicy: OnFailure}}}
  proxy:
    <<: *base
    proxy:
      http: {url: "http://proxy.example.com:3128", credentialSecretRef: proxy-auth}
      https: {url: "http://proxy.example.com:3128"}
      noProxy: [example.com, .svc]
  tls: {<<: *base, githubServerTLS: {certificateFrom: *certificate}}
  tls-mounted: {<<: [*base, *tls]}

controller:
  default: {}
  everything:
    <<: *everything
    pprof: {addr: ":6060"}
    flags: {<<: [*flags-0-9, *limits], rateLimiter: {name: typed_rate_limiter}, healthProbeBindAddress: ":8081"}
  everything-arc-0.9.3: {<<: *everything, flags: *flags-0-9}
  everything-arc-0.10.1: &older {<<: *everything, flags: {<<: [*flags-0-9, *limits]}}
  everything-arc-0.11.0: *older
  everything-arc-0.12.1: *older
  everything-arc-0.13.1: *older
  own-account: {fullnameOverride: runners, serviceAccount: {create: false, name: existing}}
  single-namespace: &single {flags: {watchSingleNamespace: arc-runners}}
  single-namespace-arc-0.9.3: *single
  single-namespace-arc-0.10.1: *single
  single-namespace-arc-0.11.0: *single
  single-namespace-arc-0.12.1: *single
  single-namespace-arc-0.13.1: *single
