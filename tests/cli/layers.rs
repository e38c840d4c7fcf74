//! How layers merge.

use runner_fleet_support::*;

fn runner(spec: &str) -> Value {
    named(&pod(spec)["containers"], "runner").clone()
}

/// `defaults` beneath the runner's own entry.
fn two_layers(lower: &str, higher: &str) -> String {
    format!("{{defaults: {lower}, repositories: {{acme/web: {{runners: {{small: {higher}}}}}}}}}")
}

#[test]
fn each_layer_wins_over_those_beneath_it() {
    let layers = [
        "profiles.under-defaults",
        "defaults",
        "profiles.under-scope",
        "repositories.acme/web",
        "defaults.runners.small",
        "profiles.under-runner",
        "repositories.acme/web.runners.small",
        "profiles.under-overrides",
        "overrides",
    ];
    let mut spec = yaml(
        "{profiles: {under-defaults: {}, under-scope: {}, under-runner: {}, under-overrides: {}}, defaults: \
            {extends: [under-defaults]},
          overrides: {extends: [under-overrides]}, repositories: {acme/web: {extends: [under-scope], runners: {small: {extends: [under-runner]}}}}}",
    );
    for (number, layer) in layers.iter().enumerate() {
        layer.split('.').fold(&mut spec, |spec, key| &mut spec[key])["maxRunners"] = json!(number);
        assert_eq!(set(&spec.to_string())["spec"]["maxRunners"], number, "{layer}");
    }
}

#[test]
fn repeats_are_dropped_within_one_expansion_only() {
    let profiles = "profiles: {base: {maxRunners: 1}, a: {extends: [base], maxRunners: 2}, b: {extends: [base]}}";
    assert_eq!(set(&format!("{{{profiles}, defaults: {{extends: [a, b]}}}}"))["spec"]["maxRunners"], 2);
    assert_eq!(
        set(&format!("{{{profiles}, defaults: {{extends: [a]}}, overrides: {{extends: [b]}}}}"))["spec"]["maxRunners"],
        1
    );
}

#[test]
fn some_lists_add_up_and_the_rest_replace() {
    let lower = "{scaleSetLabels: [a, b, a], pod: {tolerations: [{key: a}]}, containers: {runner: {args: [x], \
        envFrom: [{secretRef: {name: a}}]}}}";
    let higher = "{scaleSetLabels: [b, c], pod: {tolerations: [{key: b}, {key: a}]}, containers: \
        {runner: {args: [z], envFrom: [{secretRef: {name: b}}]}}}";
    let spec = set(&two_layers(lower, higher))["spec"].clone();
    assert_eq!(spec["runnerScaleSetLabels"], json!(["a", "b", "c"]));
    assert_eq!(spec["template"]["spec"]["tolerations"], json!([{"key": "a"}, {"key": "b"}]));
    assert_eq!(spec["template"]["spec"]["containers"][0]["args"], json!(["z"]));
    assert_eq!(items(&spec["template"]["spec"]["containers"][0]["envFrom"]).len(), 2);
}

#[test]
fn entries_profiles_and_probes_replace_whole() {
    let lower = "{volumes: {v: {emptyDir: {}}, w: {emptyDir: {medium: Memory}}}, containers: {runner: {env: {A: \
        one}, volumeMounts: {/v: {name: v, readOnly: true}},
        securityContext: {seccompProfile: {type: Localhost, localhostProfile: p}},
        livenessProbe: {exec: {command: [a]}, periodSeconds: 1}, readinessProbe: {exec: {command: [a]}, periodSeconds: 1}}}}";
    let higher = "{volumes: {v: {hostPath: {path: /v}}, w: {}}, containers: {runner: {env: [{name: A, valueFrom: \
        {fieldRef: {fieldPath: metadata.uid}}}], volumeMounts: {/v: v},
        securityContext: {seccompProfile: {type: RuntimeDefault}}, livenessProbe: {tcpSocket: {port: 1}}, readinessProbe: {periodSeconds: 2}}}}";
    let pod = pod(&two_layers(lower, higher));
    let runner = &pod["containers"][0];
    assert_eq!(pod["volumes"], yaml("[{name: v, hostPath: {path: /v}}, {name: w, emptyDir: {medium: Memory}}]"));
    assert_eq!(runner["env"], yaml("[{name: A, valueFrom: {fieldRef: {fieldPath: metadata.uid}}}]"));
    assert_eq!(runner["volumeMounts"], yaml("[{name: v, mountPath: /v}]"));
    assert_eq!(runner["securityContext"], yaml("{seccompProfile: {type: RuntimeDefault}}"));
    assert_eq!(runner["livenessProbe"], yaml("{tcpSocket: {port: 1}}"));
    assert_eq!(runner["readinessProbe"], yaml("{exec: {command: [a]}, periodSeconds: 2}"));
}

#[test]
fn lower_layers_come_first_and_references_after_their_targets() {
    let lower = "{containers: {runner: {env: [{name: Z, value: $(M)}, {name: Y, value: $$(A)}]}}}";
    let higher = "{containers: {runner: {env: {M: m, Y: $$(A), A: $(A):x}}}}";
    assert_eq!(names(&runner(&two_layers(lower, higher))["env"]), ["M", "Z", "Y", "A"]);
}

#[test]
fn unset_removes_before_its_layer_applies() {
    let lower = "{containerMode: kubernetes, pod: {nodeSelector: {kubernetes.io/arch: arm64, pool: a}}}";
    let higher = r#"{unset: ['pod.nodeSelector["kubernetes.io/arch"]', pod.nodeSelector.pool, pod.securityContext.fsGroup], pod: {nodeSelector: {pool: b}}}"#;
    let pod = pod(&two_layers(lower, higher));
    assert_eq!((&pod["nodeSelector"], &pod["securityContext"]), (&json!({"pool": "b"}), &Value::Null));
}

#[test]
fn a_shared_list_of_runners_can_be_thinned() {
    let spec = "{defaults: {runners: {a: {maxRunners: 1}, b: {}, c: {}}},
        repositories: {acme/web: {unset: [runners.b, runners.a.maxRunners], runners: {c: {enabled: no}}}, acme/api: {}}}";
    let objects = render(spec).objects();
    let sets: Vec<_> = of_kind(&objects, SET)
        .map(|set| (text(&set["metadata"]["name"]), set["spec"]["maxRunners"].as_i64()))
        .collect();
    assert_eq!(sets, [("api-a", Some(1)), ("api-b", None), ("api-c", None), ("web-a", None), ("web-small", None)]);
}

#[test]
fn null_never_removes() {
    render(&two_layers("{maxRunners: 1}", "{maxRunners: null}")).refused(&["null-value", "unset: ['maxRunners']"]);
    render("{defaults: {containers: {runner: {command: null}}}}").refused(&["unset: ['containers.runner.command']"]);
    let over_default = "{containerDefaults: {resources: {limits: {cpu: 1}}}, containers: \
        {runner: {resources: {limits: {cpu: null}}}}}";
    render(&format!("{{defaults: {over_default}}}")).refused(&["null-value"]);
    render("{repositories: {acme/web: {runners: {big: null}}, acme/api: null}}")
        .refused(&["`big: {}`", "`acme/api: {}`"]);
    assert_eq!(set("{labels: null, defaults: {maxRunners: null, pod: {nodeSelector: null}}}"), set(""));
}

#[test]
fn container_defaults_fill_gaps_and_never_make_a_container_invalid() {
    let pod = pod("{checks: {unverified-user: ignore}, defaults: {containerMode: dind-rootless, unset: \
        [initContainers.init-dind-externals.resources.limits.cpu],
        containerDefaults: {resources: {requests: {cpu: 2, memory: 1Gi}, limits: {cpu: 4, memory: 2Gi}}, securityContext: {runAsNonRoot: true, allowPrivilegeEscalation: false}},
        containers: {runner: {resources: {limits: {cpu: 500m}, requests: {memory: 8Gi}}}}}}");
    assert_eq!(
        pod["containers"][0]["resources"],
        yaml("{requests: {cpu: 500m, memory: 8Gi}, limits: {cpu: 500m, memory: 8Gi}}")
    );
    let init = |name| named(&pod["initContainers"], name);
    assert_eq!(init("init-dind-externals")["resources"]["limits"], json!({"memory": "2Gi"}));
    assert_eq!(init("init-dind-externals")["securityContext"]["runAsNonRoot"], true);
    assert_eq!(init("init-dind-rootless")["securityContext"], yaml("{runAsUser: 0, allowPrivilegeEscalation: false}"));
    assert_eq!(init("dind")["securityContext"], yaml("{privileged: true, runAsUser: 1001, runAsGroup: 1001}"));
}

#[test]
fn dind_is_the_daemon_wherever_it_ends_up() {
    let settings = "containers: {dind: {resources: {limits: {memory: 4Gi}}}, runner: {image: mine:1}}, \
        initContainers: {ca: {image: ca:1, before: [dind]}}";
    let sidecar = pod(&format!("{{defaults: {{containerMode: dind, {settings}}}}}"));
    assert_eq!(names(&sidecar["initContainers"]), ["init-dind-externals", "ca", "dind"]);
    assert_eq!(sidecar["initContainers"][0]["image"], "mine:1");
    let plain = pod(&format!("{{kubernetesVersion: '1.28', defaults: {{containerMode: dind, {settings}}}}}"));
    assert_eq!(
        named(&plain["containers"], "dind")["resources"],
        named(&sidecar["initContainers"], "dind")["resources"]
    );
    assert_eq!(names(&pod(&format!("{{defaults: {{{settings}}}}}"))["containers"]), ["runner"]);
}

#[test]
fn only_an_order_that_names_decide_gets_a_warning() {
    let warns =
        |init: &str| render(&format!("{{defaults: {{initContainers: {init}}}}}")).ok().stderr.contains("init-order");
    assert!(warns("{b: {image: i}, a: {image: i}}"));
    assert!(!warns("{b: {image: i, before: [a]}, a: {image: i}}"));
    assert!(!warns("[{name: b, image: i}, {name: a, image: i}]"));
    render("{defaults: {initContainers: {a: {image: i, before: [b]}, b: {image: i, before: [a]}}}}")
        .refused(&["invalid-order", "circle"]);
}

#[test]
fn a_repository_drops_the_group_of_defaults() {
    let objects = render("{defaults: {runnerGroup: shared}, organizations: {acme: {runners: {a: {}}}}}").objects();
    assert_eq!(find(&objects, SET, "acme-a")["spec"]["runnerGroup"], "shared");
    assert_eq!(find(&objects, SET, "web-small")["spec"]["runnerGroup"], Value::Null);
}

#[test]
fn default_names_are_valid_and_depend_on_nothing_else() {
    let objects = render(
        "{repositories: {Acme/My_Repo.js: {runners: {'Big One!': {}, a-very-long-runner--key-that-goes-on: {}}}}}",
    )
    .objects();
    assert_eq!(find(&objects, SET, "my-repo-js-big-one")["spec"]["runnerScaleSetName"], "Big One!");
    let hash = <sha2::Sha256 as sha2::Digest>::digest("Acme/My_Repo.js/a-very-long-runner--key-that-goes-on");
    find(&objects, SET, &format!("my-repo-js-a-very-long-runne-{:02x}{:02x}{:02x}", hash[0], hash[1], hash[2]));
    let objects = render(
        "{defaults: {name: 'x-<< runner.key >>-<< runner.scope >>', runsOn: '<< runner.scope >>_<< runner.key >>'}}",
    )
    .objects();
    assert_eq!(find(&objects, SET, "x-small-web")["spec"]["runnerScaleSetName"], "web_small");
}
