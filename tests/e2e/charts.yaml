# For each chart case, the `spec` of a fleet that should be the same. `web` is the settings of the runner `web`.
# The test adds the versions, and for a set its name, Secret and (unless `scope` is given) the repository acme/web.
shared:
  - &custom-pod
    pod:
      labels: {tier: ci}
      annotations: {note: kept}
      nodeSelector: {pool: ci}
      tolerations: [{key: ci, operator: Exists}]
    initContainers:
      warm: {image: "busybox:1.37", command: [sh, -c, "true"], before: [check]}
      check: {image: "busybox:1.37", command: [sh, -c, "true"]}
    containers:
      runner:
        image: registry.example.com/runner:2.330.0
        env: {ADDRESS: $(ZONE).example.com, ZONE: b}
        resources: {limits: {cpu: 2, memory: 4Gi}}
        volumeMounts: {/cache: cache}
      logs: {image: "registry.example.com/logs:1.0"}
    volumes: {cache: {emptyDir: {sizeLimit: 1Gi}}}
  - &kubernetes
    containerMode: kubernetes
    unset: [pod.securityContext.fsGroup]
    workVolumeClaim: {storageClassName: fast, resources: {requests: {storage: 5Gi}}}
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
    install: true
    replicas: 2
    image: registry.example.com/controller
    labels: {team: platform}
    serviceAccount: {annotations: {iam: controller}}
    metrics: {enabled: true}
    containers:
      manager:
        imagePullPolicy: Always
        env: {https_proxy: "http://proxy.example.com:3128"}
        resources: {limits: {cpu: 500m, memory: 256Mi}}
        securityContext: {readOnlyRootFilesystem: true}
        volumeMounts: {/etc/ssl/corp: ca}
    volumes: {ca: {configMap: {name: corp-ca}}}
    pod:
      labels: {tier: system}
      annotations: {note: kept}
      imagePullSecrets: [{name: pull}]
      securityContext: {runAsNonRoot: true}
      nodeSelector: {pool: system}
      tolerations: [{key: system, operator: Exists}]
      priorityClassName: system-cluster-critical

set:
  custom-pod: {web: *custom-pod}
  dind: &dind {web: {containerMode: dind}}
  dind-arc-0.11.0: *dind
  dind-custom-pod: {web: {<<: *custom-pod, containerMode: dind}}
  dind-kubernetes-1.28: *dind
  dind-tls: {web: {<<: *tls, containerMode: dind}}
  enterprise-server:
    scope: [enterprises, acme]
    web: {githubServerUrl: "https://github.example.com", minRunners: 0, maxRunners: 0}
  inline-app:
    web: &inline {githubConfigSecret: web-gha-rs-github-secret}
    secrets:
      web-gha-rs-github-secret:
        stringData: {github_app_id: "12", github_app_installation_id: "34", github_app_private_key: not-a-real-key}
  inline-token:
    web: *inline
    secrets: {web-gha-rs-github-secret: {stringData: {github_token: not-a-real-token}}}
  key-vault:
    checks: {unmounted-file: ignore} # The case mounts no certificate.
    web:
      keyVault:
        type: azure_key_vault
        proxy: {https: {url: "http://proxy.example.com:3128"}}
        azureKeyVault: {url: "https://vault.example.com", tenantId: t, clientId: c, certificatePath: /akv/cert.pfx}
  kubernetes: {web: *kubernetes}
  kubernetes-arc-0.9.3: {web: *kubernetes}
  kubernetes-extra-rules:
    defaults: *custom-pod
    web: *kubernetes
    roles: {ci-kube-mode: {rules: [{apiGroups: [""], resources: [configmaps], verbs: [get]}]}}
  kubernetes-novolume: {web: {containerMode: kubernetes-novolume}}
  kubernetes-novolume-custom-pod: {web: {<<: *custom-pod, containerMode: kubernetes-novolume}}
  kubernetes-own-account:
    web: {<<: *kubernetes, serviceAccountName: existing}
    serviceAccounts: {existing: {create: false}}
  kubernetes-tls: {defaults: *tls, web: *kubernetes}
  listener:
    web:
      # The chart's template loses these two of the controller's defaults.
      unset: [listener.pod.terminationGracePeriodSeconds, 'listener.pod.nodeSelector["kubernetes.io/os"]']
      listener:
        pod: {annotations: {prometheus.io/scrape: true}, nodeSelector: {pool: system}}
        containers:
          listener: {resources: {limits: {memory: 128Mi}}, securityContext: {runAsUser: 1000}}
          side: {image: "registry.example.com/side:1.0"}
      listenerMetrics:
        counters: {gha_started_jobs_total: {labels: [repository, job_name]}}
        gauges: {gha_idle_runners: {labels: [name, namespace]}}
        histograms: {gha_job_startup_duration_seconds: {labels: [repository], buckets: [0.5, 1, 10]}}
  metadata: {web: *metadata}
  metadata-kubernetes: {defaults: *metadata, web: *kubernetes}
  minimal: {web: {}}
  organization:
    scope: [organizations, acme]
    web:
      name: linux-x64
      runsOn: linux_x64
      namespace: elsewhere
      runnerGroup: shared
      scaleSetLabels: [linux, x64]
      minRunners: 1
      maxRunners: 20
  own-account:
    web: {serviceAccountName: existing, pod: {restartPolicy: OnFailure}}
    serviceAccounts: {existing: {create: false}}
  proxy:
    web:
      proxy:
        http: {url: "http://proxy.example.com:3128", credentialSecretRef: proxy-auth}
        https: {url: "http://proxy.example.com:3128"}
        noProxy: [example.com, .svc]
  tls: {web: {githubServerTLS: {certificateFrom: *certificate}}}
  tls-mounted: {web: *tls}

controller:
  default: {controller: {install: true}}
  everything:
    controller:
      <<: *everything
      pprof: {addr: ":6060"}
      flags: {<<: [*flags-0-9, *limits], rateLimiter: {name: typed_rate_limiter}, healthProbeBindAddress: ":8081"}
  everything-arc-0.9.3: {controller: {<<: *everything, flags: *flags-0-9}}
  everything-arc-0.10.1: &older {controller: {<<: *everything, flags: {<<: [*flags-0-9, *limits]}}}
  everything-arc-0.11.0: *older
  everything-arc-0.12.1: *older
  everything-arc-0.13.1: *older
  own-account: {controller: {install: true, name: runners, serviceAccount: {create: false, name: existing}}}
  single-namespace: &single {controller: {install: true, flags: {watchSingleNamespace: arc-runners}}}
  single-namespace-arc-0.9.3: *single
  single-namespace-arc-0.10.1: *single
  single-namespace-arc-0.11.0: *single
  single-namespace-arc-0.12.1: *single
  single-namespace-arc-0.13.1: *single
