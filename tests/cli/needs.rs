//! What a runner needs in order to take a job: each way to lack it is found, and each way to have it passes.

use runner_fleet_support::*;

/// The rules that warn of `defaults`, or refuse them.
fn rules(defaults: &str) -> Vec<String> {
    let spec = format!(
        "{{serviceAccounts: {{quiet: {{automountServiceAccountToken: false}}}}, checks: {{unused-account: ignore}}, defaults: {{{defaults}}}}}"
    );
    let found = yaml(&run(&["check", "--format", "json", "--date", "2026-12-29", "-"], to_yaml(&fleet(&spec))).stdout);
    let mut rules = Vec::from_iter(
        items(&found)
            .iter()
            .filter(|finding| finding["severity"] != "note")
            .map(|finding| text(&finding["rule"]).to_owned()),
    );
    rules.dedup();
    rules
}

/// Each of `cases` is what breaks the rule, and then what mends that.
#[track_caller]
fn assert_finds(rule: &str, cases: &[(&str, &str)]) {
    for (broken, cure) in cases {
        assert_eq!(rules(broken), [rule], "{broken}");
        let mut mended = yaml(&format!("{{{broken}}}"));
        merge(&mut mended, &yaml(&format!("{{{cure}}}")));
        let mended = mended.to_string();
        assert_eq!(rules(&mended[1..mended.len() - 1]), [""; 0], "{mended}");
    }
}

#[test]
fn amounts_and_images_can_be_read() {
    assert_finds(
        "amount-without-unit",
        &[
            (
                "containerDefaults: {resources: {requests: {cpu: 250}}}",
                "containerDefaults: {resources: {requests: {cpu: 192}}}",
            ),
            (
                "listener: {containerDefaults: {resources: {limits: {memory: 128}}}}",
                "listener: {containerDefaults: {resources: {limits: {memory: 134217728}}}}",
            ),
            (
                "containerMode: kubernetes, workVolumeClaim: {resources: {requests: {storage: 10}}}",
                "workVolumeClaim: {resources: {requests: {storage: 10G}}}",
            ),
            ("volumes: {a: {emptyDir: {sizeLimit: 500m}}}", "volumes: {a: {emptyDir: {sizeLimit: 64Ki}}}"),
        ],
    );
    assert_finds(
        "invalid-image",
        &[("initContainers: {a: {image: 'ghcr.io/Acme/a:1'}}", "initContainers: {a: {image: 'Example.com/a:1'}}")],
    );
    assert_finds(
        "legacy-image",
        &[(
            "containers: {runner: {image: 'ghcr.io/actions-runner-controller/actions-runner-controller/actions-runner:v2'}}",
            "containers: {runner: {command: [/runnertmp/run.sh]}}",
        )],
    );
    assert_finds(
        "expired-runner-image",
        &[(
            "containers: {runner: {image: 'ghcr.io/actions/actions-runner:2.336.0'}}",
            "containers: {runner: {image: 'ghcr.io/actions/actions-runner:2.338.0'}}",
        )],
    );
    let newest =
        to_yaml(&fleet("{defaults: {containers: {runner: {image: 'ghcr.io/actions/actions-runner:2.339.0'}}}}"));
    run(&["check", "--strict", "--date", "2028-01-01", "-"], newest).refused(&["has probably expired"]);
}

#[test]
fn each_container_runs_as_a_user_that_works() {
    assert_finds(
        "unverified-user",
        &[
            ("pod: {securityContext: {runAsNonRoot: true}}", "pod: {securityContext: {runAsUser: 1001}}"),
            (
                "containerMode: dind-rootless, pod: {securityContext: {runAsNonRoot: true, runAsUser: 1001}}",
                "initContainers: {init-dind-rootless: {securityContext: {runAsNonRoot: false}}}",
            ),
            (
                "containers: {a: {image: busybox, securityContext: {runAsNonRoot: true}}}",
                "containers: {a: {image: example.com/a}}",
            ),
        ],
    );
    assert_finds(
        "daemon-cannot-start",
        &[
            (
                "containerMode: dind, pod: {securityContext: {runAsUser: 1001}}",
                "containers: {dind: {securityContext: {runAsUser: 0}}}",
            ),
            (
                "containerMode: dind, containers: {dind: {securityContext: {privileged: false}}}",
                "pod: {runtimeClassName: sysbox-runc}",
            ),
        ],
    );
}

#[test]
fn the_runner_has_its_files_and_may_write_beside_them() {
    const COPIED: &str = "volumes: {home: {emptyDir: {}}}, containers: {runner: {volumeMounts: {/home/runner: home}}},
        initContainers: {copy: {image: 'ghcr.io/actions/actions-runner:latest', command: [cp, -r, /home/runner/., /copy], volumeMounts: {/copy: home}}}";
    assert_finds(
        "runner-home",
        &[
            ("containerDefaults: {securityContext: {readOnlyRootFilesystem: true}}", COPIED),
            ("volumes: {home: {emptyDir: {}}}, containers: {runner: {volumeMounts: {/home: home}}}", COPIED),
            (
                "containers: {runner: {command: [/runner/run.sh]}}",
                "containers: {runner: {image: 'example.com/runner:1'}}",
            ),
        ],
    );
    assert_finds(
        "unmounted-file",
        &[
            (
                "containers: {runner: {env: {NODE_EXTRA_CA_CERTS: /certs/ca.pem}}}",
                "volumes: {ca: {configMap: {name: ca}}}, containers: {runner: {volumeMounts: {/certs: ca}}}",
            ),
            (
                "keyVault: {type: azure_key_vault, azureKeyVault: {url: 'https://a.example.com', tenantId: t, clientId: c, certificatePath: /vault/a.pfx}}",
                "listener: {volumes: {a: {secret: {secretName: a}}}, containers: {listener: {volumeMounts: {/vault: a}}}}",
            ),
        ],
    );
    assert_finds("shared-folder", &[(
        "volumes: {a: {hostPath: {path: /work}}}, containers: {runner: {volumeMounts: {/home/runner/_work: a}}}",
        "maxRunners: 1",
    ), (
        "containerMode: dind, dind: {daemon: {data-root: /data/docker}}, volumes: {a: {nfs: {server: a, path: /a}}},
            containers: {dind: {volumeMounts: {/data: {name: a}}}}",
        "containers: {dind: {volumeMounts: {/data: {subPathExpr: $(POD)}}}}",
    )]);
}

#[test]
fn the_runner_trusts_a_private_server() {
    let tls = |key: &str, more: &str| {
        format!("githubServerTLS: {{certificateFrom: {{configMapKeyRef: {{name: ca, key: {key}}}}}{more}}}")
    };
    let usual = ", runnerMountPath: /usr/local/share/ca-certificates/";
    assert_finds(
        "untrusted-server",
        &[
            (&tls("ca.crt", ""), &tls("ca.crt", usual)),
            (&tls("ca.pem", usual), &tls("ca.crt", "")),
            (
                &format!("podSecurity: restricted, {}", tls("ca.crt", usual)),
                "githubServerTLS: {runnerMountPath: /etc/ssl/certs}",
            ),
        ],
    );
}

#[test]
fn the_hooks_can_start_a_job_pod_where_it_may_run() {
    assert_finds(
        "hooks-cannot-start-jobs",
        &[
            (
                "containerMode: kubernetes, volumes: {work: {persistentVolumeClaim: {claimName: work}}}, maxRunners: 1",
                "containers: {runner: {env: {ACTIONS_RUNNER_CLAIM_NAME: work}}}",
            ),
            ("containerMode: kubernetes, serviceAccountName: quiet", "pod: {automountServiceAccountToken: true}"),
            (
                "containers: {runner: {env: {ACTIONS_RUNNER_CONTAINER_HOOKS: /home/runner/k8s/index.js}}}",
                "containerMode: kubernetes",
            ),
        ],
    );
    assert_finds(
        "job-placement",
        &[(
            "containerMode: kubernetes, job: {pod: {nodeSelector: {pool: a, kubernetes.io/os: linux}}}",
            "pod: {nodeSelector: {pool: a}}",
        )],
    );
    assert_finds(
        "device-on-runner",
        &[(
            "containerMode: kubernetes, containers: {runner: {resources: {limits: {amd.com/gpu: 1}}}}",
            "job: {containers: {job: {resources: {limits: {amd.com/gpu: 1}}}}}",
        )],
    );
}

#[test]
fn what_only_looks_like_an_expression_is_told_from_other_text() {
    let found = |value: &str| rules(&format!("vars: {{cpu: 1}}, containers: {{runner: {{env: {{A: '{value}'}}}}}}"));
    for value in [
        "<< vars.cpu * 2 >>",
        "<< var.cpu >>",
        "<< vars.cpu >",
        "<< vars.cpu",
        "<<Runner.name>>",
        r"C:\cache\<< runner.name >>",
    ] {
        assert_eq!(found(value), ["misspelt-expression"], "{value}");
    }
    for value in [
        "cat << EOF > a.txt",
        "<< parameters.cpu >>",
        "1 << a.b",
        r"\<< vars.cpu >>",
        "<<< vars.cpu >>>",
        "cat <<runner.sh",
    ] {
        assert_eq!(found(value), [""; 0], "{value}");
    }
    let spelt = pod(
        r"{defaults: {vars: {folder: 'C:\cache\'}, containers: {runner: {env: {A: << vars.folder >><< runner.name >>}}}}}",
    );
    assert_eq!(spelt["containers"][0]["env"][0]["value"], r"C:\cache\web-small");
}

#[test]
fn one_key_for_two_objects_and_one_port_twice_are_found() {
    let spec = "{profiles: {a: {objects: {policy: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}}},
        b: {objects: {policy: {apiVersion: v1, kind: LimitRange, metadata: {name: b}}}}}, defaults: {extends: [a, b]}}";
    render(spec).refused(&["mixed-object"]);
    assert_finds(
        "invalid-pod",
        &[(
            "containers: {runner: {ports: [{containerPort: 80}, {containerPort: 80, protocol: TCP}]}}",
            "containers: {runner: {ports: [{containerPort: 80}, {containerPort: 80, protocol: UDP}]}}",
        )],
    );
}

#[test]
fn notes_are_in_every_format_and_fail_nothing() {
    let fleet = to_yaml(&fleet("{environment: a, environments: {a: {}, b: {}}, defaults: {pod: {hostPID: true}}}"));
    let folder = Folder::with(&[("my fleet.yaml", &fleet)]);
    let check = |more: &[&str]| folder.run(&[&["check", "--strict", "my fleet.yaml"], more].concat()).ok();
    check(&[]).says(&["note[node-access]", "only the environment `a`, and not `b`"]);
    check(&["--format", "github"]).prints(&["::notice file=my fleet.yaml,line="]);

    assert_eq!(yaml(&check(&["--format", "json"]).stdout)[0]["severity"], "note");
    let sarif = yaml(&check(&["--format", "sarif"]).stdout);
    let (result, rules) = (&sarif["runs"][0]["results"][0], &sarif["runs"][0]["tool"]["driver"]["rules"]);
    let place = &result["locations"][0]["physicalLocation"];
    let line = fleet.lines().position(|line| line.contains("hostPID")).unwrap() + 1;
    assert_eq!(
        json!([
            sarif["version"],
            result["ruleId"],
            rules[0]["id"],
            result["level"],
            place["artifactLocation"]["uri"],
            place["region"]["startLine"]
        ]),
        json!(["2.1.0", "node-access", "node-access", "note", "my%20fleet.yaml", line])
    );
}

/// Rules that read a pod through `resolve::view` have a stricter test there.
#[test]
fn no_rule_reads_a_key_that_the_schema_lacks() {
    let schema = run(&["schema"], "").ok().stdout;
    // The keys of maps that are free in the schema, those of a manifest, and a value in a list of one.
    let free = [
        "data",
        "stringData",
        "githubConfigUrl",
        "v1",
        "listener-config",
        "data-root",
        "hosts",
        "proxies",
        "storage",
        "work",
        "memory",
        "cpu",
    ];
    let is_on_fleets = |file: &&std::path::PathBuf| {
        !file.parent().unwrap().ends_with("manifests")
            && !file.ends_with("rendered.rs")
            && !["readers.rs", "own_quota.rs"].iter().any(|name| file.ends_with(name))
    };
    for file in files(&root().join("crates/core/src/rules")).iter().filter(is_on_fleets) {
        let source = read(file).replace(".has(\"", "[\"").replace(".get(\"", "[\"");
        let code = source.lines().filter(|line| !line.trim_start().starts_with("//"));
        let keys = code.flat_map(|line| line.split("[\"").skip(1)).filter_map(|rest| rest.split_once('"'));
        let keys = keys.filter(|(key, after)| after.starts_with([']', ')']) && key.starts_with(char::is_lowercase));
        for (key, _) in keys.filter(|(key, _)| !free.contains(key) && !key.contains(['.', '/'])) {
            assert!(schema.contains(&format!("\"{key}\":")), "{}: {key}", file.display());
        }
    }
}
