# Under `status` of a fleet, these tell the last pass what kustomize has done. On a rendered set, they give kustomize
# the pods and claims that it knows in a Deployment. A key with `[]` is never created.
namePrefix:
  - {group: runnerfleet.dev, kind: RunnerFleet, path: status/prefix, create: true}
nameSuffix:
  - {group: runnerfleet.dev, kind: RunnerFleet, path: status/suffix, create: true}
namespace:
  - {group: runnerfleet.dev, kind: RunnerFleet, path: status/namespace, create: true}
  - {kind: AutoscalingRunnerSet, path: metadata/labels/actions.github.com\/scale-set-namespace}
commonLabels:
  - {group: runnerfleet.dev, kind: RunnerFleet, path: status/selector, create: true}
  - {kind: AutoscalingRunnerSet, path: spec/template/metadata/labels, create: true}
  - {kind: AutoscalingRunnerSet, path: "spec/listenerTemplate[]/metadata/labels", create: true}
  - {kind: AutoscalingRunnerSet, path: "spec/template/spec/volumes[]/ephemeral[]/volumeClaimTemplate/metadata/labels", create: true}
templateLabels:
  - {kind: AutoscalingRunnerSet, path: spec/template/metadata/labels, create: true}
  - {kind: AutoscalingRunnerSet, path: "spec/listenerTemplate[]/metadata/labels", create: true}
  - {kind: AutoscalingRunnerSet, path: "spec/template/spec/volumes[]/ephemeral[]/volumeClaimTemplate/metadata/labels", create: true}
commonAnnotations:
  - {kind: AutoscalingRunnerSet, path: spec/template/metadata/annotations, create: true}
  - {kind: AutoscalingRunnerSet, path: "spec/listenerTemplate[]/metadata/annotations", create: true}
  - {kind: AutoscalingRunnerSet, path: "spec/template/spec/volumes[]/ephemeral[]/volumeClaimTemplate/metadata/annotations", create: true}
# A build without its runners would make Argo CD prune them, so a fleet that is left at the end must fail the build.
# kustomize follows these paths last, cannot go below `kind`, and quotes the path in its error.
nameReference:
  - kind: RunnerFleet
    fieldSpecs:
      - group: runnerfleet.dev
        path: >-
          kind/ this was not rendered: list function-config/render under transformers,
          and build with --enable-alpha-plugins --enable-exec
