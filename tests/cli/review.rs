//! What a reviewer relies on in a plan: rights, secrecy, and that it does not stand in the way.

use runner_fleet_support::*;

fn folder(old: &str, new: &str) -> Folder {
    Folder::with(&[("old/fleet.yaml", &to_yaml(&fleet(old))), ("new/fleet.yaml", &to_yaml(&fleet(new)))])
}

fn plan(old: &str, new: &str, flags: &[&str]) -> Run {
    folder(old, new).run(&[&["plan", "old", "new"], flags].concat())
}

#[test]
fn an_account_widens_rights_wherever_and_however_it_is_bound() {
    let account = "{kind: ServiceAccount, name: deploy, namespace: arc-runners}";
    for (binding, subject, expected) in [
        ("kind: RoleBinding, metadata: {name: a, namespace: shop}", account, "in `shop`"),
        ("kind: ClusterRoleBinding, metadata: {name: a}", account, "in every namespace"),
        (
            "kind: ClusterRoleBinding, metadata: {name: a}",
            "{kind: User, name: 'system:serviceaccount:arc-runners:deploy'}",
            "in every",
        ),
    ] {
        let folder = folder("", "{serviceAccounts: {deploy: {}}, defaults: {serviceAccountName: deploy}}");
        let binding = format!(
            "{{apiVersion: rbac.authorization.k8s.io/v1, {binding}, roleRef: {{kind: ClusterRole, name: admin}}, subjects: [{subject}]}}"
        );
        for side in ["old", "new"] {
            folder.write(format!("{side}/binding.yaml"), &binding);
        }
        let says = ["WIDENS RIGHTS: runs as the account `deploy`, which has the ClusterRole `admin`", expected];
        folder.run(&["plan", "old", "new", "--fail-on", "rights"]).exits(1).prints(&says);
        let plans = yaml(&folder.run(&["plan", "old", "new", "--format", "json"]).stdout);
        let right = &plans[0]["changes"][0]["rights"][0];
        assert_eq!([&right["type"], &right["name"]], ["account", "deploy"]);
    }
    let level = |level| format!("{{createNamespaces: true, defaults: {{podSecurity: {level}}}}}");
    plan(&level("baseline"), &level("privileged"), &[])
        .prints(&["loses `pod-security.kubernetes.io/enforce: baseline`"]);
}

#[test]
fn a_first_install_sums_its_rights_up() {
    let plan =
        run(&["plan", "/dev/null", "examples/company/fleet", "--env", "staging", "--fail-on", "rights"], "").exits(1);
    let rights = Vec::from_iter(plan.stdout.lines().filter(|line| line.contains("WIDENS RIGHTS")));
    assert!(rights.len() <= 8, "{rights:#?}");
    plan.prints(&["`dind` has `privileged` (9 sets)", "role/ci-web", "roles that no workflow holds"]);
    let spec = "{serviceAccounts: {a: {roles: [spy], clusterRoles: [admin]}}, defaults: {serviceAccountName: a},
        checks: {credentials-in-jobs: ignore},
        roles: {spy: {rules: [{apiGroups: [''], resources: [secrets], verbs: [get]}]}}}";
    run(&["plan", "/dev/null", "-"], to_yaml(&fleet(spec)))
        .ok()
        .prints(&["workflows may get `secrets`", "gives the ClusterRole `admin`"]);
}

#[test]
fn a_plan_shows_the_change_itself() {
    let command = |end| {
        format!("{{defaults: {{containers: {{runner: {{command: [sh, -c, '{}{end}']}}}}}}}}", "true; ".repeat(60))
    };
    plan(&command("before"), &command("after"), &[]).ok().prints(&["true; before", "true; after"]);
    plan("", "{defaults: {namespace: moved, containers: {runner: {image: 'own:2'}}}}", &[])
        .exits(1)
        .prints(&["-> own:2"]);
    let renamed = "{repositories: {acme/web: {runners: {small: {enabled: false}, tiny: {}}}}}";
    plan("", renamed, &[]).ok().prints(&["`runs-on: small` will stay queued"]);
    let own = "{defaults: {objects: {a: {apiVersion: v1, kind: ConfigMap, metadata: {name: nightly-job-parameters}}}}}";
    plan(own, "", &["--fail-on", "delete"]).exits(1);
}

#[test]
fn environments_that_share_a_plan_get_it_once() {
    let spec = |most| {
        format!(
            "{{defaults: {{maxRunners: {most}}}, environments: {{a: {{}}, b: {{}}, c: {{overrides: {{maxRunners: 9}}}}}}}}"
        )
    };
    let text = plan(&spec(1), &spec(2), &[]).ok().prints(&["Environments a, b:\n", "Environment c:\n"]);
    assert_eq!(text.stdout.matches("1 -> 2\n").count(), 1);
    plan(&spec(1), &spec(2), &["--format", "markdown"]).prints(&["plan for `a`, `b`\n"]);
    assert_eq!(items(&yaml(&plan(&spec(1), &spec(2), &["--format", "json"]).stdout)).len(), 3);
}

#[test]
fn a_team_sees_its_own_runners() {
    let company = ["examples/company/fleet", "--env", "staging", "--team"];
    let listed = yaml(&run(&[&["list", "--format", "json"], &company[..], &["data"]].concat(), "").ok().stdout);
    assert_eq!(json!(Vec::from_iter(items(&listed).iter().map(|runner| &runner["team"]))), json!(["data", "data"]));
    let plan = run(&[&["plan", "/dev/null"], &company[..], &["data"]].concat(), "").ok();
    assert!(!plan.prints(&["Sets: 2 create.", "Namespace team-data", "role/ci-data"]).stdout.contains("web"));
    run(&[&["list"], &company[..], &["dta"]].concat(), "").refused(&["did you mean `data`?"]);
}

#[test]
fn a_fault_in_old_or_a_chart_beside_it_blocks_nothing() {
    plan(
        "{defaults: {minRunners: 3, maxRunners: 2}}",
        "{defaults: {minRunners: 3, maxRunners: 4}}",
        &["--fail-on", "delete"],
    )
    .ok()
    .prints(&["spec.maxRunners: 2 -> 4"])
    .says(&["this is an error in OLD"]);
    let folder = folder("", "");
    folder.write("new/chart/Chart.yaml", "apiVersion: v2\nname: chart\n");
    folder.write("new/chart/templates/a.yaml", "{{- if .Values.on }}\napiVersion: v1\n{{- end }}\n");
    folder.run(&["plan", "old", "new"]).ok().prints(&["1 unchanged"]).says(&["is a template of Helm's"]);
    folder.write("old/fleet.yaml", "kind: RunnerFleet\n\tspec: {");
    folder.run(&["plan", "old", "new"]).ok().prints(&["the changes are not known"]);
    folder.run(&["plan", "old", "new", "--fail-on", "delete"]).exits(1);
    folder.run(&["plan", "missing", "new"]).exits(1);
    folder.run(&["plan", "new", "old"]).exits(1);
}

#[cfg(unix)]
#[test]
fn every_command_reads_a_folder_that_is_a_link() {
    let folder = folder("", "{defaults: {maxRunners: banana}}");
    folder.write("top/README.md", "");
    for (target, link) in [("../new", "top/linked"), ("../nowhere", "top/dangling")] {
        std::os::unix::fs::symlink(target, folder.path().join(link)).unwrap();
    }
    for command in ["check", "list", "render"] {
        folder.run(&[command, "top"]).refused(&["maxRunners", "1 error"]);
    }
}

#[test]
fn no_command_prints_a_variable_that_is_a_credential_or_feeds_a_secret() {
    let spec = |n: u8| {
        format!(
            "{{defaults: {{containerMode: kubernetes,
              vars: {{dbPassword: hunter{n}x, seed: planted{n}x, plain: 'a-<< vars.seed >>', pin: 7{n}, open: visible{n}}},
              containers: {{runner: {{env: {{DB: 'host=a << vars.dbPassword >> b', N: 'n<< vars.pin >>', OPEN: << vars.open >>}}}}}},
              job: {{containers: {{job: {{env: {{DB: 'x<< vars.dbPassword >>', S: << vars.seed >>}}}}}}}},
              objects: {{
                a: {{apiVersion: v1, kind: Secret, metadata: {{name: a}}, stringData: {{a: << vars.plain >>, b: << vars.pin >>}}}},
                b: {{apiVersion: v1, kind: ConfigMap, metadata: {{name: b}}, data: {{a: 'x << vars.dbPassword >>'}}}}}}}}}}"
        )
    };
    let folder = folder(&spec(1), &spec(2));
    folder.write("rendered.yaml", folder.run(&["render", "old"]).ok().stdout);
    folder.write(
        "bad.yaml",
        folder
            .read("new/fleet.yaml")
            .replace("  defaults:\n", "  defaults:\n    serviceAccountName: << vars.dbPassword >>\n"),
    );
    for call in [
        "plan old new",
        "plan old new --format json",
        "plan old new --format markdown",
        "plan rendered.yaml new",
        "explain new small",
        "check bad.yaml",
    ] {
        let run = folder.run(&Vec::from_iter(call.split(' ')));
        let all = format!("{}{}", run.stdout, run.stderr);
        assert!(all.contains(if call.starts_with("check") { "unknown-account" } else { "visible2" }), "{call}: {all}");
        assert!(
            !["hunter", "planted", "n71", "n72", " 72 "].iter().any(|secret| all.contains(secret)),
            "{call}: {all}"
        );
    }
}

#[test]
fn a_move_to_another_runner_group_widens_rights_unless_it_leaves_the_default() {
    let in_group = |group| format!("{{organizations: {{acme: {{runners: {{a: {{runnerGroup: {group}}}}}}}}}}}");
    for (from, to, code) in
        [("deployers", "Default", 1), ("deployers", "all", 1), ("Default", "deployers", 0), ("a", "A", 0)]
    {
        let plan = plan(&in_group(from), &in_group(to), &["--fail-on", "rights"]).exits(code);
        assert_eq!(plan.stdout.contains("WIDENS RIGHTS: moves from the runner group"), code == 1);
    }
}

#[test]
fn removing_a_team_widens_nothing_and_removing_its_barriers_does() {
    let policy = "objects: {a: {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: a},
        spec: {podSelector: {matchLabels: {actions.github.com/scale-set-name: api-a}}}}}";
    for (install, namespace) in [(true, "api"), (false, "api"), (false, "arc-runners")] {
        let fleet = |more: &str| format!("{{createNamespaces: true, controller: {{install: {install}}}, {more}}}");
        let team = |more: &str| {
            format!("repositories: {{acme/api: {{namespace: {namespace}, runners: {{a: {{}}}}, {more}}}}}")
        };
        let (with, rights) = (fleet(&team(policy)), ["--fail-on", "rights"]);
        plan(&with, &fleet(""), &rights).ok();
        plan(&with, &fleet(&team("")), &rights).exits(1);
        plan(&with, &fleet(&format!("lifecycle: {{guard: false}}, {}", team(policy))), &rights).exits(1);
        // The guard of a tenant gets another name with another namespace.
        plan(&fleet(""), &with, &["--fail-on", "delete"]).ok();
    }
}

#[test]
fn no_host_prunes_a_namespace_and_the_plan_says_what_kubectl_would() {
    let own = "objects: {a: {apiVersion: v1, kind: Namespace, metadata: {name: own, annotations: {argocd.argoproj.io/sync-options: ServerSideApply=true}}}}";
    let spec = format!("{{createNamespaces: true, defaults: {{{own}}}}}");
    let objects = render(&spec).objects();
    assert_eq!(of_kind(&objects, "Namespace").count(), 2);
    for namespace in of_kind(&objects, "Namespace") {
        let marks = &namespace["metadata"]["annotations"];
        assert!(text(&marks["argocd.argoproj.io/sync-options"]).ends_with("Prune=false,Delete=false"));
        assert_eq!(
            [&marks["kustomize.toolkit.fluxcd.io/prune"], &marks["cli-utils.sigs.k8s.io/on-remove"]],
            ["disabled", "keep"]
        );
    }
    plan(&spec, "{createNamespaces: true}", &[])
        .ok()
        .prints(&["`kubectl apply --prune` would delete it", "Secrets and volume claims"]);
}
