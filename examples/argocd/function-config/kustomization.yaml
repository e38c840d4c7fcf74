# List this folder under `components` in the kustomization that lists the fleet, and `render` under `transformers` in
# the last one that changes it. Nothing here needs editing: `runner-fleet init` writes the newest copy.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
configurations:
  - field-specs.yaml
  - name-references.yaml
transformers:
  - prepare.yaml
