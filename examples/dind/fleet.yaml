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
      noProxy: [.example.com, .svc]
    dind:
      mtu: 1400
      daemon:
        registry-mirrors: ["https://mirror.example.com"]
    containers:
      # ARC does not give the certificate to the daemon.
      dind:
        volumeMounts:
          /etc/ssl/certs/corp-ca.crt: {name: github-server-tls-cert, subPath: ca.crt}
  organizations:
    acme:
      runners:
        docker: {containerMode: dind}
        rootless: {containerMode: dind-rootless}
