//! What has one right result is rendered, and needs no rule.

use runner_fleet_support::*;

fn variables(container: &Value) -> Vec<String> {
    items(&container["env"])
        .iter()
        .map(|variable| format!("{}={}", text(&variable["name"]), text(&variable["value"])))
        .collect()
}

#[test]
fn a_runner_that_is_root_is_allowed_to_be() {
    let runners = |defaults: &str| variables(&pod(&format!("defaults: {{{defaults}}}"))["containers"][0]);
    let root = "{securityContext: {runAsUser: 0}}";
    for defaults in
        [format!("pod: {root}"), format!("containerDefaults: {root}"), format!("containers: {{runner: {root}}}")]
    {
        assert_eq!(runners(&defaults), ["RUNNER_ALLOW_RUNASROOT=1"], "{defaults}");
    }
    for defaults in [
        format!("pod: {root}, containers: {{runner: {{securityContext: {{runAsUser: 1001}}}}}}"),
        format!("pod: {root}, unset: [containers.runner.env.RUNNER_ALLOW_RUNASROOT]"),
    ] {
        assert_eq!(runners(&defaults), [""; 0], "{defaults}");
    }
}

#[test]
fn the_runner_is_in_the_group_of_dockers_socket() {
    for (defaults, groups) in [
        ("", json!(null)),
        ("dind: {groupID: 999}", json!([999])),
        ("dind: {groupID: 999}, pod: {securityContext: {fsGroup: 999}}", json!(null)),
        (
            "containers: {runner: {securityContext: {runAsUser: 1000}}}, pod: {securityContext: {supplementalGroups: [7]}}",
            json!([7, 123]),
        ),
        ("pod: {securityContext: {supplementalGroupsPolicy: Strict}}", json!([123])),
    ] {
        let pod = pod(&format!("defaults: {{containerMode: dind, {defaults}}}"));
        assert_eq!(pod["securityContext"]["supplementalGroups"], groups, "{defaults}");
    }
}

#[test]
fn the_daemon_gets_the_runners_proxy_unless_it_has_its_own() {
    let daemons = |more: &str| {
        let proxy =
            "{http: {url: 'http://a:1'}, https: {url: 'http://b:2', credentialSecretRef: login}, noProxy: [x, .y]}";
        let pod = pod(&format!("defaults: {{containerMode: dind, proxy: {proxy}, {more}}}"));
        variables(named(&pod["initContainers"], "dind"))[1..].to_vec()
    };
    let expected = [
        "HTTP_PROXY=http://a:1",
        "HTTPS_PROXY_USERNAME=",
        "HTTPS_PROXY_PASSWORD=",
        "HTTPS_PROXY=http://$(HTTPS_PROXY_USERNAME):$(HTTPS_PROXY_PASSWORD)@b:2",
        "NO_PROXY=x,.y",
    ];
    assert_eq!(daemons(""), expected);
    assert_eq!(daemons("containers: {dind: {env: {https_proxy: own}}}"), ["https_proxy=own"]);
    assert_eq!(daemons("dind: {daemon: {proxies: {https-proxy: own}}}"), [""; 0]);
}

#[test]
fn a_job_pod_tolerates_what_would_keep_it_off_its_runners_node() {
    let tolerated = |more: &str| {
        let tolerations = "[{key: a, effect: NoExecute}, {key: b, effect: NoSchedule}]";
        let objects =
            render(&format!("defaults: {{containerMode: kubernetes, pod: {{tolerations: {tolerations}}}, {more}}}"))
                .objects();
        let template = yaml(text(&of_kind(&objects, "ConfigMap").next().unwrap()["data"]["template.yaml"]));
        items(&template["spec"]["tolerations"]).iter().map(|toleration| text(&toleration["key"])).collect::<String>()
    };
    assert_eq!(tolerated(""), "a");
    assert_eq!(tolerated("containers: {runner: {env: {ACTIONS_RUNNER_USE_KUBE_SCHEDULER: 'true'}}}"), "ab");
    assert_eq!(tolerated("job: {pod: {tolerations: [{key: c}, {key: a, operator: Exists}]}}"), "ca");
}

#[test]
fn the_daemons_image_in_defaults_reaches_only_runners_with_docker() {
    let spec = "defaults: {containers: {dind: {image: 'docker:28-dind'}}, runners: {build: {containerMode: dind}}}";
    assert_eq!(names(&pod(spec)["containers"]), ["runner"]);
    render(spec).ok().prints(&["docker:28-dind"]);
    let whole = "defaults: {containers: {dind: {image: 'docker:28-dind', securityContext: {privileged: true}}}}";
    assert_eq!(names(&pod(whole)["containers"]), ["runner", "dind"]);
}

#[test]
fn a_token_or_an_id_loses_its_line_break() {
    let objects = run(&["render", "tests/faults/defaults/credential-line-break.yaml"], "").objects();
    assert_eq!(find(&objects, "Secret", "token")["data"]["github_token"], "bm90LWEtcmVhbC10b2tlbg==");
    assert_eq!(find(&objects, "Secret", "app")["data"]["github_app_installation_id"], "MzQ=");
}

#[test]
fn preferences_add_up_through_every_kind_of_layer() {
    const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";
    let weights = |pod: Value, kind: &str| {
        json!(Vec::from_iter(items(&pod["affinity"][kind][PREFERRED]).iter().map(|term| &term["weight"])))
    };
    for (kind, term) in [
        ("nodeAffinity", "preference: {matchExpressions: [{key: a, operator: Exists}]}"),
        ("podAffinity", "podAffinityTerm: {topologyKey: a}"),
        ("podAntiAffinity", "podAffinityTerm: {topologyKey: a}"),
    ] {
        let [first, second, third, fourth] = [1, 2, 3, 4]
            .map(|weight| format!("pod: {{affinity: {{{kind}: {{{PREFERRED}: [{{weight: {weight}, {term}}}]}}}}}}"));
        let spec = |top: &str| {
            format!(
                "{{profiles: {{a: {{{first}}}}}, defaults: {{extends: [a], {second}}}, overrides: {{{fourth}, {top}}},
                    environment: one, environments: {{one: {{defaults: {{{third}}}}}}}}}"
            )
        };
        assert_eq!(weights(pod(&spec("")), kind), json!([1, 2, 3, 4]));
        assert_eq!(weights(pod(&spec("unset: [pod.affinity]")), kind), json!([4]));
    }
}
