//! What `init --github` writes, and the action that it uses.

use runner_fleet_support::*;

#[test]
fn the_workflow_passes_actionlint_and_its_action_checks_and_plans() {
    let folder = Folder::with(&[("new/.git/HEAD", ""), ("summary", "")]);
    let init = ["init", "acme/web", "--github", "--dir", "new/runners", "--env", "staging"];
    folder.run(&init).ok().says(&["acme/runner-fleet"]);
    folder.run(&["init", "acme/api", "--github", "--dir", "new/other"]).refused(&["exists already"]);
    folder.exec("actionlint", &["new/.github/workflows/runner-fleet.yaml"]).ok();

    let inputs = &yaml(&folder.read("new/.github/workflows/runner-fleet.yaml"))["jobs"]["plan"]["steps"][2]["with"];
    let action = |fail_on: &str| {
        let mut bash = command("bash");
        bash.args(["-eo", "pipefail", "-c", text(&yaml(&read("action.yml"))["runs"]["steps"][1]["run"])])
            .current_dir(folder.path());
        let variables = [("FLEET", text(&inputs["path"])), ("BASE", text(&inputs["base"])), ("FAIL_ON", fail_on)];
        Run::of(bash.envs(variables).env("GITHUB_STEP_SUMMARY", "summary"), "")
    };
    action("delete").ok();
    assert!(folder.read("summary").contains("**create** (`arc-runners/web-small`)"));
    let fleet = folder.read("new/runners/fleet/fleet.yaml");
    folder.exec("cp", &["-r", "new", "old"]).ok();
    folder.write("old/runners/fleet/fleet.yaml", fleet.replace("small: {}", "large: {}"));
    action("delete").exits(1);
    folder.write("new/runners/fleet/fleet.yaml", fleet.replace("maxRunners", "maxRuners"));
    action("").exits(1).prints(&["::error file=runners/fleet/fleet.yaml"]);

    let hook = &yaml(&read(".pre-commit-hooks.yaml"))[0];
    let used = &yaml(&folder.read("new/.pre-commit-config.yaml"))["repos"][0]["hooks"][0];
    assert_eq!(json!([used["id"], used["args"]]), json!([hook["id"], ["--strict", "runners"]]));
}
