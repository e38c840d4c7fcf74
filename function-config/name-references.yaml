# Where an AutoscalingRunnerSet names other objects, so that namePrefix, nameSuffix and generators follow them.
nameReference:
  - kind: Secret
    fieldSpecs:
      - {kind: AutoscalingRunnerSet, path: spec/githubConfigSecret}
      - {kind: AutoscalingRunnerSet, path: spec/proxy/http/credentialSecretRef}
      - {kind: AutoscalingRunnerSet, path: spec/proxy/https/credentialSecretRef}
      - {kind: AutoscalingRunnerSet, path: spec/template/spec/imagePullSecrets/name}
      - {kind: AutoscalingRunnerSet, path: spec/template/spec/volumes/secret/secretName}
      - {kind: AutoscalingRunnerSet, path: spec/template/spec/volumes/projected/sources/secret/name}
      - {kind: AutoscalingRunnerSet, path: spec/template/spec/containers/env/valueFrom/secretKeyRef/name}
      - {kind: AutoscalingRunnerSet, path: spec/template/spec/containers/envFrom/secretRef/name}
      - {kind: AutoscalingRunnerSet, path: spec/template/spec/initContainers/env/valueFrom/secretKeyRef/name}
      - {kind: AutoscalingRunnerSet, path: spec/template/spec/initContainers/envFrom/secretRef/name}
  - kind: ConfigMap
    fieldSpecs:
      - {kind: AutoscalingRunnerSet, path: spec/githubServerTLS/certificateFrom/configMapKeyRef/name}
      - {kind: AutoscalingRunnerSet, path: spec/template/spec/volumes/configMap/name}
      - {kind: AutoscalingRunnerSet, path: spec/template/spec/volumes/projected/sources/configMap/name}
      - {kind: AutoscalingRunnerSet, path: spec/template/spec/containers/env/valueFrom/configMapKeyRef/name}
      - {kind: AutoscalingRunnerSet, path: spec/template/spec/containers/envFrom/configMapRef/name}
      - {kind: AutoscalingRunnerSet, path: spec/template/spec/initContainers/env/valueFrom/configMapKeyRef/name}
      - {kind: AutoscalingRunnerSet, path: spec/template/spec/initContainers/envFrom/configMapRef/name}
  - kind: ServiceAccount
    fieldSpecs:
      - {kind: AutoscalingRunnerSet, path: spec/template/spec/serviceAccountName}
  - kind: PersistentVolumeClaim
    fieldSpecs:
      - {kind: AutoscalingRunnerSet, path: spec/template/spec/volumes/persistentVolumeClaim/claimName}
  - kind: Role
    fieldSpecs:
      - {kind: AutoscalingRunnerSet, path: metadata/annotations/runnerfleet.dev\/manager-role}
      - {kind: AutoscalingRunnerSet, path: metadata/annotations/actions.github.com\/cleanup-manager-role-name}
  - kind: RoleBinding
    fieldSpecs:
      - {kind: AutoscalingRunnerSet, path: metadata/annotations/actions.github.com\/cleanup-manager-role-binding}
