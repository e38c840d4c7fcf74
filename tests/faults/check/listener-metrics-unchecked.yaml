apiVersion: runnerfleet.dev/v1alpha1
kind: RunnerFleet
metadata: {name: ci}
spec:
  arcVersion: 0.14.2
  controller: {install: true, metrics: {enabled: true}}
  defaults: {githubConfigSecret: github-app}
  repositories:
    acme/web:
      runners:
        build:
          listenerMetrics:
            counters:
              gha_started_job_total: {labels: [repository]}
              gha_idle_runners: {labels: [name]}
              gha_completed_jobs_total: {labels: [repository, repository, runner_name, job_workflow_ref]}
            histograms:
              gha_job_startup_duration_seconds: {labels: [repository], buckets: [60, 10, 5]}
