# List this folder under `components` to use name-references.yaml from outside it.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
configurations:
  - name-references.yaml
