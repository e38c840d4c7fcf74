//! What a pod needs in order to do its work, as far as its manifest shows. `tests/node` runs these pods.

use runner_fleet_support::*;

fn with(defaults: &str) -> Value {
    pod(&format!("{{defaults: {defaults}}}"))
}

fn container<'a>(pod: &'a Value, name: &str) -> &'a Value {
    items(&pod["containers"]).iter().chain(items(&pod["initContainers"])).find(|own| own["name"] == name).unwrap()
}

fn volume_at<'a>(pod: &'a Value, name: &str, path: &str) -> Option<&'a str> {
    let mounts = items(&container(pod, name)["volumeMounts"]);
    mounts.iter().find(|mount| mount["mountPath"] == path).map(|mount| text(&mount["name"]))
}

fn job_pod(defaults: &str) -> Value {
    let objects = render(&format!("{{serviceAccounts: {{own: {{}}}}, defaults: {defaults}}}")).objects();
    yaml(text(&of_kind(&objects, "ConfigMap").next().unwrap()["data"]["template.yaml"]))["spec"].take()
}

#[test]
fn a_pod_waits_for_its_job_unless_it_says_otherwise_or_cannot() {
    let waiting = |defaults: &str| {
        let pod = with(defaults);
        let hook = &container(&pod, "runner")["lifecycle"]["preStop"];
        (hook.to_string().contains("Runner.Worker"), pod["terminationGracePeriodSeconds"].as_u64())
    };
    for mode in ["none", "dind", "dind-rootless", "kubernetes", "kubernetes-novolume"] {
        assert_eq!(waiting(&format!("{{containerMode: {mode}}}")), (true, Some(21600)));
    }
    assert_eq!(waiting("{pod: {terminationGracePeriodSeconds: 60}}"), (true, Some(60)));
    assert_eq!(waiting("{containers: {runner: {lifecycle: {preStop: {sleep: {seconds: 5}}}}}}"), (false, Some(21600)));
    assert_eq!(waiting("{containers: {runner: {lifecycle: {postStart: {sleep: {seconds: 5}}}}}}"), (true, Some(21600)));
    let beside = |command: &str| waiting(&format!("{{containers: {{other: {{image: busybox, command: {command}}}}}}}"));
    for idle in [
        "[sleep, infinity]",
        "[/usr/bin/tail, -f, /dev/null]",
        "[sh, -c, 'while :; do sleep 1; done']",
        "[bash, -ec, 'prepare && tail -F /log 2>&1']",
        "[sh, -c, 'trap exit TERM; exec sleep 99999']",
    ] {
        assert_eq!(beside(idle), (true, None), "{idle}");
    }
    for stops in [
        "[sh, -c, 'trap exit TERM; sleep 99999 & wait']",
        "[fluent-bit, -i, tail]",
        "[server, --sleep=5]",
        "[sh, -c, 'sleep 5; exec server']",
        "[sh, -c, 'until ready; do sleep 1; done; server']",
    ] {
        assert_eq!(beside(stops), (true, Some(21600)), "{stops}");
    }
    assert_eq!(waiting("{os: windows, containers: {runner: {image: mine}}}"), (false, None));
    assert_eq!(waiting("{pod: {hostPID: true}}"), (false, None));
    let grace = |defaults| job_pod(defaults)["terminationGracePeriodSeconds"].as_u64();
    assert_eq!(grace("{containerMode: kubernetes-novolume}"), Some(21600));
    assert_eq!(grace("{containerMode: kubernetes, pod: {terminationGracePeriodSeconds: 60}}"), Some(60));
}

#[test]
fn only_an_account_that_may_have_rights_gives_its_pod_a_token() {
    let has_token = |spec: &str| pod(spec)["automountServiceAccountToken"] != false;
    let binding = "{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: b},
        roleRef: {kind: ClusterRole, name: view}, subjects: [{kind: ServiceAccount, name: ci-runner, namespace: arc-runners}]}";
    assert!(!has_token("") && !has_token("{serviceAccounts: {ci-runner: {labels: {a: b}}}}"));
    for spec in [
        "{defaults: {containerMode: kubernetes}}",
        "{serviceAccounts: {own: {}}, defaults: {serviceAccountName: own}}",
        "{serviceAccounts: {ci-runner: {clusterRoles: [view]}}}",
        "{defaults: {pod: {automountServiceAccountToken: true}}}",
        &format!("{{repositories: {{acme/zoo: {{runners: {{b: {{objects: {{b: {binding}}}}}}}}}}}}}"),
    ] {
        let objects = render(spec).objects();
        assert_ne!(
            find(&objects, SET, "web-small")["spec"]["template"]["spec"]["automountServiceAccountToken"],
            false,
            "{spec}"
        );
    }
    assert_eq!(job_pod("{containerMode: kubernetes}")["automountServiceAccountToken"], false);
    assert!(
        job_pod("{containerMode: kubernetes, job: {serviceAccountName: own}}")["automountServiceAccountToken"]
            .is_null()
    );
}

#[test]
fn a_rootless_pod_has_one_privileged_container_and_follows_its_daemons_image() {
    let pod = with(
        "{containerMode: dind-rootless, containers: {dind: {image: 'mirror.example.com/docker:28-dind-rootless'}}}",
    );
    assert_eq!(pod.to_string().matches("privileged").count(), 1);
    assert_eq!(container(&pod, "dind")["securityContext"]["privileged"], true);
    assert_eq!(container(&pod, "init-dind-rootless")["image"], container(&pod, "dind")["image"]);
}

#[test]
fn the_daemon_gets_a_mirror_that_it_can_use_unless_it_has_its_own() {
    let files = |mirror: &str, more: &str| {
        let spec = format!("{{registries: {{docker.io: {mirror}}}, defaults: {{containerMode: dind, {more}}}}}");
        String::from_iter(of_kind(&render(&spec).objects(), "ConfigMap").map(|own| text(&own["data"]["daemon.json"])))
    };
    assert!(files("mirror.example.com", "").contains("https://mirror.example.com"));
    assert_eq!(files("mirror.example.com/hub", ""), "");
    assert_eq!(
        files("mirror.example.com", "containers: {dind: {args: [dockerd, '--registry-mirror=https://own']}}"),
        ""
    );
    assert!(!files("mirror.example.com", "dind: {daemon: {registry-mirrors: ['https://own']}}").contains("example"));
}

#[test]
fn a_claim_is_made_writable_or_gets_a_warning() {
    let mounts = "containers: {runner: {volumeMounts: {/home/runner/_work/_tool: cache}}";
    let volumes = "volumes: {cache: {persistentVolumeClaim: {claimName: cache}}";
    let pod = with(&format!("{{{mounts}}}, {volumes}}}}}"));
    assert_eq!(pod["securityContext"], json!({"fsGroup": 1001, "fsGroupChangePolicy": "OnRootMismatch"}));
    assert!(volume_at(&pod, "runner", "/home/runner/_work").is_some());
    let beside_layers = format!(
        "{{defaults: {{containerMode: dind, maxRunners: 1, {mounts}, dind: {{volumeMounts: {{/var/lib/docker: layers}}}}}},
          {volumes}, layers: {{persistentVolumeClaim: {{claimName: layers}}}}}}}}}}"
    );
    assert!(!render(&beside_layers).ok().says(&["unwritable-folder"]).stdout.contains("fsGroup"));
    render("{defaults: {containerMode: kubernetes, unset: [pod.securityContext.fsGroup]}}")
        .says(&["unwritable-folder"]);
}

#[test]
fn a_shared_path_is_one_volume_in_both_containers() {
    let pod = with(
        "{containerMode: dind, dind: {sharedPaths: [/tmp/a, /tmp/, /data, /own, /home/runner/_work/x]},
          volumes: {own: {emptyDir: {}}}, containers: {runner: {volumeMounts: {/own: own}}}}",
    );
    for path in ["/tmp", "/data", "/own"] {
        assert_eq!(Some(volume_at(&pod, "runner", path).unwrap()), volume_at(&pod, "dind", path), "{path}");
    }
    assert_eq!(items(&pod["volumes"]).len(), 6);
    for path in ["tmp", "/", "/usr", "/a/../etc", "/home"] {
        render(&format!("{{defaults: {{containerMode: dind, dind: {{sharedPaths: ['{path}']}}}}}}"))
            .refused(&["shared-path"]);
    }
    let mounting = |runner: &str, daemon: &str| {
        format!(
            "{{containerMode: dind, dind: {{sharedPaths: [/data/a]}}, volumes: {{one: {{emptyDir: {{}}}}, two: {{emptyDir: {{}}}}}},
              containers: {{runner: {{volumeMounts: {{{runner}}}}}, dind: {{volumeMounts: {{{daemon}}}}}}}}}"
        )
    };
    assert_eq!(volume_at(&with(&mounting("/data: one", "/data/a: two")), "runner", "/data/a"), Some("two"));
    assert_eq!(volume_at(&with(&mounting("/data/a: one", "/data: two")), "dind", "/data/a"), Some("one"));
    for (runner, daemon) in [
        ("/data/a: one", "/data/a: two"),
        ("/data: one", "/data: two"),
        ("/data/a: one", "/data/a: {name: one, subPath: b}"),
    ] {
        render(&format!("{{defaults: {}}}", mounting(runner, daemon))).refused(&["have different folders here"]);
    }
}

#[test]
fn the_hooks_pass_a_proxy_by_whatever_no_proxy_lists() {
    let runner = |list: &str| {
        let pod = with(&format!(
            "{{containerMode: kubernetes, proxy: {{https: {{url: 'http://proxy:3128'}}, noProxy: {list}}}}}"
        ));
        json!([named(&container(&pod, "runner")["env"], "NO_PROXY")["value"], container(&pod, "runner")["command"]])
    };
    assert_eq!(runner("[]"), json!(["$(KUBERNETES_SERVICE_HOST)", ["/home/runner/run.sh"]]));
    let command = ["env", "no_proxy=$(NO_PROXY)", "/home/runner/run.sh"];
    assert_eq!(runner("[.svc]"), json!([".svc,$(KUBERNETES_SERVICE_HOST)", command]));
}

#[test]
fn a_workflow_is_judged_by_the_daemon_that_its_step_reaches() {
    let check = |defaults: &str, script: &str| {
        let workflow =
            json!({"jobs": {"a": {"runs-on": "small", "container": "docker:cli", "steps": [{"run": script}]}}});
        let fleet = to_yaml(&fleet(&format!("{{defaults: {defaults}}}")));
        let folder = Folder::with(&[("fleet.yaml", &fleet), ("workflows/a.yaml", &workflow.to_string())]);
        folder.run(&["check", "fleet.yaml", "--workflows", "workflows"]).stderr.contains("[workflow]")
    };
    for script in [
        "cp -r a /tmp/a && docker run --rm -v /tmp/a:/a alpine",
        "docker container run \\\n  --volume='/tmp/a:/a:ro' alpine",
        "sudo docker create --mount type=bind,src=/tmp/a,dst=/a alpine",
    ] {
        assert!(check("{containerMode: dind}", script), "{script}");
        assert!(!check("{containerMode: dind, dind: {sharedPaths: [/tmp]}}", script), "{script}");
    }
    let harmless =
        "docker run -v $PWD:/a -v named:/b -v /c -v /var/run/docker.sock:/d -v /home/runner/_work/e:/e alpine";
    assert!(!check("{containerMode: dind}", harmless));
    assert!(check("{containerMode: kubernetes}", "docker build ."));
    assert!(!check(
        "{containerMode: kubernetes, job: {containers: {job: {env: {DOCKER_HOST: 'tcp://a:2375'}}}}}",
        "docker build ."
    ));
}
