# A valid pod that uses much of what Kubernetes validates, and then settings to add to it, valid or not.
containers:
  - name: runner
    image: runner:1
    command: [run]
    ports: [{containerPort: 80, hostPort: 80, name: http}, {containerPort: 81, hostPort: 81, name: other, protocol: TCP}]
    env:
      - {name: A, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: "metadata.labels['a']"}}}
      - {name: B, valueFrom: {resourceFieldRef: {resource: limits.memory, divisor: 1Mi}}}
      - {name: C, valueFrom: {secretKeyRef: {name: secret, key: key}}}
    envFrom: [{prefix: P_, configMapRef: {name: config}}]
    resources: {limits: {cpu: "1", hugepages-2Mi: 4Mi, example.com/gpu: "1"}}
    resizePolicy: [{resourceName: cpu, restartPolicy: NotRequired}]
    livenessProbe: {httpGet: {port: http, httpHeaders: [{name: X-A, value: b}]}, periodSeconds: 5, successThreshold: 1, terminationGracePeriodSeconds: 5}
    readinessProbe: {exec: {command: [ready]}, failureThreshold: 3, initialDelaySeconds: 1}
    startupProbe: {grpc: {port: 90}, timeoutSeconds: 1}
    lifecycle: {preStop: {sleep: {seconds: 10}}}
    securityContext: {runAsUser: 1001, seccompProfile: {type: Localhost, localhostProfile: own.json}, appArmorProfile: {type: RuntimeDefault}}
    volumeMounts: [{name: host, mountPath: /host, subPath: inner, readOnly: true, recursiveReadOnly: Enabled, mountPropagation: None}]
    volumeDevices: [{name: claim, devicePath: /dev/disk}]
initContainers:
  - {name: sidecar, image: sidecar:1, restartPolicy: Always, readinessProbe: {tcpSocket: {port: 82}}}
volumes:
  - {name: host, hostPath: {path: /data, type: Directory}}
  - {name: claim, persistentVolumeClaim: {claimName: claim}}
  - {name: secret, secret: {secretName: secret, defaultMode: 256, items: [{key: key, path: file, mode: 256}]}}
  - {name: nfs, nfs: {server: server, path: /exports}}
  - {name: csi, csi: {driver: csi.example.com, nodePublishSecretRef: {name: secret}}}
  - {name: down, downwardAPI: {items: [{path: cpu, resourceFieldRef: {containerName: runner, resource: limits.cpu}}]}}
  - name: projected
    projected:
      sources:
        - serviceAccountToken: {path: token, expirationSeconds: 3600}
        - configMap: {name: config, items: [{key: key, path: file}]}
        - downwardAPI: {items: [{path: other, fieldRef: {fieldPath: metadata.labels}}]}
  - name: scratch
    ephemeral:
      volumeClaimTemplate:
        metadata: {labels: {a: b}}
        spec: {accessModes: [ReadWriteOnce, ReadOnlyMany], storageClassName: fast, resources: {requests: {storage: 1Gi}}}
pod:
  annotations: {controller.kubernetes.io/pod-deletion-cost: "5"}
  activeDeadlineSeconds: 60
  terminationGracePeriodSeconds: 20
  hostname: runner
  subdomain: runners
  nodeSelector: {pool: ci}
  dnsPolicy: None
  dnsConfig: {nameservers: [10.0.0.2], searches: [example.com], options: [{name: ndots, value: "2"}]}
  hostAliases: [{ip: 10.0.0.3, hostnames: [git.example.com]}]
  readinessGates: [{conditionType: example.com/ready}]
  schedulingGates: [{name: http}, {name: other}]
  resourceClaims: [{name: gpu, resourceClaimName: gpu}]
  securityContext: {fsGroup: 1, supplementalGroups: [2], sysctls: [{name: net.core.somaxconn, value: "9"}]}
  tolerations: [{key: key, operator: Equal, value: a, effect: NoExecute, tolerationSeconds: 5}]
  topologySpreadConstraints:
    - {maxSkew: 1, minDomains: 2, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {a: b}}, matchLabelKeys: [c]}
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
          - matchExpressions: [{key: pool, operator: In, values: [ci]}]
            matchFields: [{key: metadata.name, operator: NotIn, values: [node]}]
      preferredDuringSchedulingIgnoredDuringExecution:
        - {weight: 1, preference: {matchExpressions: [{key: cores, operator: Gt, values: ["4"]}]}}
    podAntiAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
        - weight: 100
          podAffinityTerm: {topologyKey: zone, namespaces: [ci], labelSelector: {matchExpressions: [{key: a, operator: Exists}]}}
---
- pod: {hostNetwork: true}
- pod: {hostUsers: false}
- pod: {hostPID: true}
- pod: {hostPID: true, shareProcessNamespace: true}
- pod: {os: {name: linux}}
- pod: {os: {name: windows}}
- pod: {nodeName: node}
- pod: {priority: 5}
- pod: {preemptionPolicy: Never}
- pod: {overhead: {cpu: "1"}}
- pod: {restartPolicy: OnFailure}
- pod: {resources: {limits: {cpu: "2"}}}
- pod: {resources: {requests: {cpu: 500m}}}
- pod: {securityContext: {windowsOptions: {hostProcess: true}}}
- pod: {annotations: {container.apparmor.security.beta.kubernetes.io/other: unconfined}}
