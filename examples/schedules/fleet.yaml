# yaml-language-server: $schema=../../function-config/runnerfleet.schema.json
apiVersion: runnerfleet.dev/v1alpha1
kind: RunnerFleet
metadata:
  name: ci
spec:
  arcVersion: 0.14.2
  agent: {image: registry.example.com/runner-fleet:0.2.0, repair: true}
  defaults:
    githubConfigSecret: github-app
    maxRunners: 30
  profiles:
    warm:
      minRunners: 1
      vars: {warm: 10}
      schedule:
        timeZone: Europe/Berlin
        windows:
          office: {days: [mon-fri], from: "07:00", to: "19:00", minRunners: << vars.warm >>}
          holidays: {dates: [2026-12-24..2027-01-01, 2027-05-01], minRunners: 0}
  repositories:
    acme/web:
      runners:
        small: {extends: [warm]}
        build: {extends: [warm], vars: {warm: 3}}
        old: {paused: true}
