# yaml-language-server: $schema=../../function-config/runnerfleet.schema.json
apiVersion: runnerfleet.dev/v1alpha1
kind: RunnerFleet
metadata:
  name: ci
spec:
  arcVersion: 0.15.1
  controller: {metrics: {enabled: true}}
  defaults:
    extends: [external-secret, quota, network-policy, alerts]
    githubConfigSecret: github-app
    maxRunners: 10
  repositories:
    acme/web: {namespace: ci-web, runners: {small: {}, docker: {containerMode: dind}}}
    acme/api: {namespace: ci-api, vars: {quotaCpu: 80}, runners: {small: {}}}

  profiles:
    # The GitHub App's three keys, from one entry of a secret store.
    external-secret:
      objects:
        credentials:
          apiVersion: external-secrets.io/v1
          kind: ExternalSecret
          metadata: {name: github-app}
          spec:
            refreshInterval: 1h
            secretStoreRef: {kind: ClusterSecretStore, name: vault}
            dataFrom: [{extract: {key: arc/github-app}}]

    # A quota refuses any container that lacks what it counts, such as ARC's init containers. The LimitRange fills that in.
    quota:
      vars: {quotaCpu: 40, quotaMemory: 160Gi}
      objects:
        container-defaults:
          apiVersion: v1
          kind: LimitRange
          metadata: {name: runners}
          spec:
            limits: [{type: Container, defaultRequest: {cpu: 500m, memory: 1Gi}, default: {memory: 4Gi}}]
        quota:
          apiVersion: v1
          kind: ResourceQuota
          metadata: {name: runners}
          spec:
            hard: {requests.cpu: << vars.quotaCpu >>, requests.memory: << vars.quotaMemory >>}

    # Nothing reaches a runner, and a runner reaches DNS and the internet, but no private network or cloud metadata.
    # Adding the label rolls runners once; a later change of the policy hits running jobs at once.
    network-policy:
      # Job pods lack ARC's labels, so the policy selects by one of ours.
      labels: {example.com/network: runner}
      objects:
        network:
          apiVersion: networking.k8s.io/v1
          kind: NetworkPolicy
          metadata: {name: runners}
          spec:
            podSelector: {matchLabels: {example.com/network: runner}}
            policyTypes: [Ingress, Egress]
            egress:
              # Anywhere, since NodeLocal DNS is link-local.
              - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
              # A policy cannot name github.com. The kubernetes modes also need the API server's endpoint, not its
              # Service; under Cilium, where an ipBlock matches no pod or node, that takes a policy of Cilium's.
              - to:
                  - ipBlock:
                      cidr: 0.0.0.0/0
                      except: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]

    # One for each set. A metric's `name` is the ephemeral set's, which before ARC 0.15 has a suffix: match with =~ there.
    alerts:
      objects:
        alerts:
          apiVersion: monitoring.coreos.com/v1
          kind: PrometheusRule
          metadata: {name: << runner.name >>}
          spec:
            groups:
              - name: << runner.name >>
                rules:
                  - alert: RunnerListenerAbsent
                    expr: absent(gha_max_runners{name=~"<< runner.name >>(-[a-z0-9]{5})?"})
                    for: 10m
                    annotations: {summary: "<< runner.name >> has no listener, so its jobs stay queued"}
                  - alert: RunnerJobsWaiting
                    expr: gha_assigned_jobs{name=~"<< runner.name >>(-[a-z0-9]{5})?"} > gha_running_jobs{name=~"<< runner.name >>(-[a-z0-9]{5})?"}
                    for: 15m
                    annotations: {summary: "Jobs are waiting for {{ $labels.name }}"}
