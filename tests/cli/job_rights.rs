//! No job can read GitHub's credentials.

use runner_fleet_support::*;

/// The runner has the account `a`, which holds a role with this rule.
fn with_rule(rule: &str) -> String {
    format!(
        "{{roles: {{r: {{rules: [{rule}]}}}}, serviceAccounts: {{a: {{roles: [r]}}}}, defaults: {{serviceAccountName: a}}}}"
    )
}

/// The fleet's own `objects` bind `role` to `subject` in `namespace`.
fn with_binding(namespace: &str, role: &str, subject: &str) -> String {
    let head = format!("apiVersion: rbac.authorization.k8s.io/v1, metadata: {{name: own, namespace: {namespace}}}");
    format!(
        "{{repositories: {{acme/api: {{namespace: api, runners: {{b: {{}}}}}}}}, defaults: {{objects: {{
            role: {{{head}, kind: Role, rules: [{{apiGroups: [''], resources: [secrets], verbs: [list]}}]}},
            binding: {{{head}, kind: RoleBinding, roleRef: {role}, subjects: [{subject}]}}}}}}}}"
    )
}

const ACCOUNT: &str = "{kind: ServiceAccount, name: ci-runner, namespace: arc-runners}";
const OWN_ROLE: &str = "{kind: Role, name: own}";

#[test]
fn each_way_to_the_secret_is_refused_in_a_fleet_and_in_its_manifests() {
    let written = [
        "defaults: {containers: {runner: {env: {A: {valueFrom: {secretKeyRef: {name: github-app, key: a}}}}}}}",
        "defaults: {volumes: {a: {projected: {sources: [{secret: {name: github-app}}]}}}}",
        "defaults: {containerMode: kubernetes, job: {containers: {job: {envFrom: [{secretRef: {name: github-app}}]}}}}",
        "{defaults: {volumes: {a: {secret: {secretName: other}}}}, organizations: {acme: {githubConfigSecret: other, unset: [volumes], runners: {a: {}}}}}",
        "{serviceAccounts: {a: {clusterRoles: [edit]}}, defaults: {serviceAccountName: a}}",
        "{serviceAccounts: {a: {roles: [ci-manager]}}, defaults: {serviceAccountName: a}}",
        "defaults: {containerMode: kubernetes, containers: {runner: {env: {ACTIONS_RUNNER_REQUIRE_JOB_CONTAINER: 'false'}}}}",
        "defaults: {containerMode: kubernetes, unset: [containers.runner.env.ACTIONS_RUNNER_REQUIRE_JOB_CONTAINER]}",
        "defaults: {containerMode: kubernetes, unset: [containers.runner.env.ACTIONS_RUNNER_CONTAINER_HOOKS]}",
        "{serviceAccounts: {ci-kube-mode: {}}, defaults: {containerMode: kubernetes, job: {serviceAccountName: ci-kube-mode}}}",
    ];
    let rules = [
        "{apiGroups: [''], resources: [secrets], verbs: [watch]}",
        "{apiGroups: ['*'], resources: ['*'], verbs: ['*']}",
        "{apiGroups: [''], resources: [secrets], resourceNames: [a, github-app], verbs: [get]}",
        "{apiGroups: [''], resources: [pods], verbs: [create]}",
        "{apiGroups: [batch], resources: [jobs], verbs: [create]}",
    ];
    let bindings = [
        with_binding("arc-runners", OWN_ROLE, ACCOUNT),
        with_binding("api", OWN_ROLE, ACCOUNT),
        with_binding(
            "api",
            "{kind: ClusterRole, name: admin}",
            "{kind: User, name: 'system:serviceaccount:arc-runners:ci-runner'}",
        ),
        with_binding(
            "api",
            "{kind: Role, name: ci-manager}",
            "{kind: Group, name: 'system:serviceaccounts:arc-runners'}",
        ),
    ];
    for spec in written.map(str::to_owned).into_iter().chain(rules.map(with_rule)).chain(bindings) {
        render(&spec).refused(&["error[credentials-in-jobs]"]);
        let mut lowered = fleet(&spec);
        lowered["spec"]["checks"] = json!({"credentials-in-jobs": "ignore"});
        let manifests = run(&["render", "-"], lowered.to_string()).ok().stdout;
        run(&["check", "-"], manifests).exits(1).says(&["error[credentials-in-jobs]"]);
    }
}

#[test]
fn what_leads_to_no_credential_passes() {
    let reader = with_rule("{apiGroups: [''], resources: [secrets], verbs: [get]}");
    for spec in [
        "defaults: {containerMode: kubernetes}".to_owned(),
        "defaults: {pod: {imagePullSecrets: [{name: github-app}]}, volumes: {a: {secret: {secretName: other}}}}"
            .to_owned(),
        "{serviceAccounts: {a: {clusterRoles: [view]}}, defaults: {serviceAccountName: a}}".to_owned(),
        with_rule("{apiGroups: [''], resources: [secrets], resourceNames: [other], verbs: [get]}"),
        with_rule("{apiGroups: [apps], resources: [secrets, deployments], verbs: [get, patch]}"),
        with_binding("shop", OWN_ROLE, ACCOUNT),
        reader.replace("defaults: {", "defaults: {pod: {automountServiceAccountToken: false}, "),
        reader.replace("defaults: {", "defaults: {containerMode: kubernetes, "),
    ] {
        run(&["check", "-"], render(&spec).ok().stdout).ok();
    }
}

#[test]
fn a_team_cannot_take_the_apps_key() {
    let folder = Folder::with(&[]);
    folder.copy_example("examples/company/fleet");
    folder.write("examples/company/fleet/teams/web.yaml", read("tests/faults/defaults/team-takes-app-key.yaml"));
    folder.run(&["check", "."]).refused(&["error[credentials-in-jobs]", "teams/web.yaml:11"]);
}
