# yaml-language-server: $schema=../../function-config/runnerfleet.schema.json
apiVersion: runnerfleet.dev/v1alpha1
kind: RunnerFleet
metadata:
  name: ci
spec:
  arcVersion: 0.14.2
  defaults:
    githubConfigSecret: github-app
    githubServerUrl: https://github.example.com
    githubServerTLS:
      certificateFrom: {configMapKeyRef: {name: corp-ca, key: ca.crt}}
      runnerMountPath: /usr/local/share/ca-certificates
    proxy:
      http: {url: &proxy "http://proxy.example.com:3128"}
      https: {url: *proxy}
      # The listener reaches the API server by its address, which is in the range of Services.
      noProxy: [.example.com, .svc, 10.96.0.0/12]
    dind:
      mtu: 1400
      sharedPaths: [/tmp]
      daemon:
        registry-mirrors: ["https://mirror.example.com"]
  organizations:
    acme:
      runners:
        docker: {containerMode: dind}
        rootless: {containerMode: dind-rootless}
