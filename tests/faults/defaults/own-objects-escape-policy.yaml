apiVersion: runnerfleet.dev/v1alpha1
kind: RunnerFleet
metadata:
  name: ci
spec:
  arcVersion: 0.14.2
  checks:
    missing-resources: error
    unpinned-image: warn
  createNamespaces: true
  defaults:
    containerDefaults:
      resources:
        limits:
          cpu: 1
          memory: 1Gi
        requests:
          cpu: 1
          memory: 1Gi
    containerMode: dind
    dind:
      daemon:
        insecure-registries:
        - docker-cache:5000
        registry-mirrors:
        - http://docker-cache:5000
    githubConfigSecret: github-app
    listener:
      containerDefaults:
        resources:
          limits:
            cpu: 1
            memory: 1Gi
          requests:
            cpu: 1
            memory: 1Gi
    objects:
      cache:
        apiVersion: apps/v1
        kind: Deployment
        metadata:
          name: docker-cache
        spec:
          selector:
            matchLabels:
              app: docker-cache
          template:
            metadata:
              labels:
                app: docker-cache
            spec:
              containers:
              - env:
                - name: REGISTRY_PROXY_REMOTEURL
                  value: https://registry-1.docker.io
                image: registry:3
                name: registry
                volumeMounts:
                - mountPath: /var/lib/registry
                  name: data
              volumes:
              - emptyDir:
                  sizeLimit: 50Gi
                name: data
      cache-service:
        apiVersion: v1
        kind: Service
        metadata:
          name: docker-cache
        spec:
          ports:
          - port: 5000
          selector:
            app: docker-cache
  labels:
    team: platform
  repositories:
    acme/data:
      containerMode: none
      namespace: data
      podSecurity: restricted
      runners:
        b: {}
    acme/web:
      namespace: web
      runners:
        b: {}
