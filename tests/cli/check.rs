//! `check`: overlays, workflows, CRDs, dates, and values that are not what was written.

use runner_fleet_support::*;

fn check(spec: &str, flags: &[&str]) -> Run {
    run(&[&["check", "-"], flags].concat(), to_yaml(&fleet(spec)))
}

#[test]
fn a_pinned_runner_expires_by_the_date_and_never_fails_a_render() {
    let spec = "{checks: {expired-runner-image: error}, defaults: {containers: {runner: {image: 'mirror.example.com/actions/actions-runner:2.334.0'}}}}";
    check(spec, &["--date", "2026-07-12"]).ok();
    check(spec, &["--date", "2026-07-13"]).refused(&["expired by 2026-07-12"]);
    check(&spec.replace("334", "999"), &["--date", "2030-01-01"]).ok();
    let own_server = spec.replace("defaults: {", "defaults: {githubServerUrl: 'https://github.company.com', ");
    check(&own_server, &["--date", "2030-01-01"]).ok();
    assert_eq!(render(spec).ok().stderr, "");
}

#[test]
fn a_guess_is_a_note_until_it_is_turned_on_or_off() {
    check("{defaults: {pod: {hostPID: true}}}", &["--strict"]).ok().says(&["note[node-access]"]);
    assert_eq!(check("{checks: {node-access: ignore}, defaults: {pod: {hostPID: true}}}", &[]).ok().stderr, "");
}

#[test]
fn what_works_gets_no_finding() {
    for settings in [
        "{containerMode: dind, dind: {groupID: 999}, pod: {securityContext: {supplementalGroups: [999]}}}",
        "{containerMode: dind, containers: {runner: {env: {DOCKER_HOST: 'unix:///run/docker.sock'}}}}",
        "{containerMode: dind, containers: {runner: {env: {DOCKER_HOST: 'tcp://docker.example.com:2375'}}}}",
        "{containerMode: dind-rootless}",
        "{containers: {runner: {securityContext: {runAsUser: 0}, env: {RUNNER_ALLOW_RUNASROOT: '1'}}}}",
        "{containerMode: kubernetes, job: {containers: {$redis: {envFrom: [{secretRef: {name: a}}]}}}}",
    ] {
        assert_eq!(check(&format!("{{defaults: {settings}}}"), &["--strict"]).ok().stderr, "", "{settings}");
    }
}

#[test]
fn a_value_that_yaml_changes_or_drops_is_found() {
    let with = |settings: &str| {
        run(
            &["check", "-", "--strict"],
            to_yaml(&fleet("")).replace("  defaults:\n", &format!("  defaults:\n    {settings}\n")),
        )
    };
    for (settings, expected) in [
        ("containers: {runner: {env: {UMASK: 0022}}}", "respelt-number"),
        ("labels: {cost: 1_000}", "respelt-number"),
        ("labels: {cost: 22}", "error[respelt-number]"),
        ("containers: {runner: {args: [--port, 8080]}}", "error[respelt-number]"),
        ("containers: {runner: {env: {CI: True}}}", "error[respelt-number]"),
        ("vars: {id: 0x1F}", "error[respelt-number]"),
        ("vars: {account: 012345670123}", "error[respelt-number]"),
        ("dind: {daemon: {a: 1.10}}", "error[respelt-number]"),
        ("dind: {daemon: {a: 012345678901}}", "error[respelt-number]"),
        ("dind: {daemon: {a: 1234e56}}", "error[respelt-number]"),
        ("objects: {a: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: 18}}}", "put it in quotes"),
        ("pod: {securityContext: {fsGroup: 01001}}", "respelt-number"),
        ("containers: {runner: {env: {HTTP_PROXY: }}}", "empty-value"),
        ("pod: {nodeSelector: {pool: }}", "empty-value"),
        ("listener: {containers: {listener: {tolerations: []}}}", "it belongs at `listener.pod.tolerations`"),
        ("containers: {runner: {nodeSelector: {}}}", "it belongs at `pod.nodeSelector`"),
    ] {
        with(settings).refused(&[expected]);
    }
    with("volumes: {a: {secret: {secretName: a, defaultMode: 0644}}}").ok();
    with("labels: {a: '0022', b: '22', c: ''}").ok();
    with("vars: {a: &a 22, b: *a, c: true}\n    labels: {a: << vars.a >>, b: << vars.b >>, c: << vars.c >>}").ok();
}

#[test]
fn a_fleet_whose_sets_the_controller_beside_it_would_delete() {
    let mut platform = fleet_of(&yaml("{arcVersion: 0.15.1, controller: {install: true}}"));
    platform["metadata"]["name"] = json!("platform");
    let both = |version: &str| {
        run(
            &["check", "-", "--strict"],
            format!("{}---\n{}", to_yaml(&platform), to_yaml(&fleet(&format!("{{arcVersion: {version}}}")))),
        )
    };
    both("0.14.2").refused(&["version-clash", "write `arcVersion: 0.15.1`"]);
    both("0.15.0").ok();
}

#[test]
fn of_the_files_that_pre_commit_names_only_fleets_are_checked() {
    let folder = Folder::with(&[
        ("fleet.yaml", &to_yaml(&fleet(""))),
        ("kustomization.yaml", "generators: [fleet.yaml]"),
        ("README.md", "# A RunnerFleet\n\t: ["),
        ("chart.yaml", "{{ not yaml }"),
    ]);
    folder.run(&["check", "fleet.yaml", "kustomization.yaml", "README.md", "chart.yaml"]).ok();
    folder.run(&["check", "kustomization.yaml", "README.md"]).refused(&["no RunnerFleet"]);
    folder.run(&["check", "fleet.yaml", "missing.yaml"]).refused(&["cannot read"]);
    folder.write("broken.yaml", "kind: RunnerFleet\n\t:");
    folder.run(&["check", "fleet.yaml", "broken.yaml"]).refused(&["syntax"]);
}

#[test]
fn each_job_needs_a_runner_that_can_run_it() {
    let spec = "{organizations: {acme: {runnerGroup: eu, runners: {docker: {containerMode: dind, scaleSetLabels: [linux]}, pods: {containerMode: kubernetes}}}}}";
    let with = |job: &str| {
        let folder = Folder::with(&[
            ("fleet.yaml", &to_yaml(&fleet(spec))),
            (".github/workflows/ci.yml", &format!("on: push\njobs:\n  build: {job}\n")),
        ]);
        folder.run(&["check", "fleet.yaml", "--workflows", ".github/workflows"])
    };
    for job in [
        "{runs-on: Small}",
        "{runs-on: ubuntu-24.04, container: node}",
        "{runs-on: [docker, linux], services: {db: {image: postgres}}}",
        "{runs-on: {group: eu, labels: docker}}",
        "{runs-on: {group: eu}}",
        "{runs-on: '${{ matrix.os }}', strategy: {matrix: {os: [small, gone], exclude: [{os: gone}], include: [{os: docker}]}}}",
    ] {
        with(job).ok().says(&["judged 1 job; 0 could not"]);
    }
    with("{runs-on: '${{ inputs.runner }}'}").ok().says(&["1 could not be judged"]);
    with("{runs-on: '${{ matrix.os }}', strategy: {matrix: '${{ fromJSON(needs.a.outputs.b) }}'}}")
        .ok()
        .says(&["1 could not be judged"]);
    // Filled in, these would be a hundred million labels.
    let (uses, labels) = (["'${{ matrix.a }}'"; 10_000].join(","), ["small"; 10_000].join(","));
    with(&format!("{{runs-on: [{uses}], strategy: {{matrix: {{a: [[{labels}]]}}}}}}")).ok().says(&["1 could not"]);
    for (job, expected) in [
        ("{runs-on: smal}", "did you mean `small`"),
        ("{runs-on: [self-hosted, small]}", "remove `self-hosted`"),
        ("{runs-on: [small, linux]}", "must have all of these"),
        ("{runs-on: {group: us, labels: [docker]}}", "group: us"),
        ("{runs-on: 'x-${{ matrix.a.size }}', strategy: {matrix: {a: [{size: big}]}}}", "`x-big`"),
        ("{runs-on: '${{ matrix.os }}', strategy: {matrix: {include: [{os: small}, {os: [large]}]}}}", "`large`"),
        ("{runs-on: small, container: node}", "cannot start any"),
        ("{runs-on: small, steps: [{uses: 'docker://alpine'}]}", "cannot start any"),
        ("{runs-on: pods}", "has no container"),
    ] {
        with(job).refused(&[expected, "ci.yml:3"]);
    }
    check("", &["--workflows", "src/cli/cluster"]).refused(&["no workflow here"]);
}

#[test]
fn crds_judge_the_sets_and_objects_of_your_own() {
    let crd = |group: &str, version: &str, kind: &str, spec: &str| {
        let schema = json!({"openAPIV3Schema": {"type": "object", "properties": {"spec": yaml(spec)}}});
        json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
            "spec": {"group": group, "names": {"kind": kind}, "versions": [{"name": version, "served": true, "schema": schema}]}})
    };
    let open = "{type: object, x-kubernetes-preserve-unknown-fields: true}";
    let set = format!(
        "{{type: object, properties: {{githubConfigUrl: {{type: string}}, githubConfigSecret: {{type: string}}, runnerScaleSetName: {{type: string}}, template: {open}, autoscalingListener: {open}, listenerRoleMetadata: {open}, listenerRoleBindingMetadata: {open}}}}}"
    );
    let folder = Folder::with(&[(
        "widget.yaml",
        &to_yaml(&crd(
            "example.com",
            "v1",
            "Widget",
            "{type: object, required: [size], properties: {size: {type: integer}}}",
        )),
    )]);
    let flags = ["--crds", folder.path().to_str().unwrap()];
    check("", &flags).refused(&["the CRD of AutoscalingRunnerSet is not here"]);
    folder.write("set.yaml", to_yaml(&crd("actions.github.com", "v1alpha1", SET, &set)));
    let widget = |version: &str, spec: &str| {
        format!(
            "{{defaults: {{objects: {{w: {{apiVersion: example.com/{version}, kind: Widget, metadata: {{name: w}}, spec: {spec}}}}}}}}}"
        )
    };
    check(&widget("v1", "{size: 1}"), &flags).ok();
    check("{defaults: {scaleSetLabels: [a]}}", &flags)
        .refused(&["runnerScaleSetLabels", "at: spec.defaults.scaleSetLabels"]);
    check(&widget("v1", "{size: 1, sise: 2}"), &flags).refused(&["at: spec.defaults.objects.w.spec.sise"]);
    check(&widget("v1", "{}"), &flags).refused(&["required"]);
    check(&widget("v2", "{size: 1}"), &flags).refused(&["does not serve example.com/v2"]);
    assert!(!check(&widget("v1", "{size: hunter2}"), &flags).refused(&["integer"]).stderr.contains("hunter2"));
}

#[test]
fn each_result_in_sarif_has_a_place() {
    let said = run(&["check", "--format", "sarif", "--env", "none", "examples/minimal/fleet.yaml"], "").exits(1);
    let place = &yaml(&said.stdout)["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert!(text(&place["artifactLocation"]["uri"]).ends_with("examples/minimal/fleet.yaml"), "{}", said.stdout);
}

#[test]
fn a_shared_account_is_cured_by_moving_the_fewer_runners() {
    let spec = "{serviceAccounts: {own: {}}, defaults: {serviceAccountName: own,
        runners: {a: {}, b: {}, c: {}, jobs: {containerMode: kubernetes}}}}";
    render(spec).refused(&["shared-account", "give `acme/web/jobs` another account"]);
}
