//! `kpt fn` and `kpt pkg`, which need no cluster.

use runner_fleet_support::*;

use super::{kpt, local, render, write_package};
use crate::fleets::edited;
use crate::repository::Repository;

const SMALL: &str = "runners/generated/arc-runners/autoscalingrunnerset_web-small.yaml";
const EXTRA: &str = "runners/generated/arc-runners/autoscalingrunnerset_web-extra.yaml";

fn with_extra(settings: &str) -> Value {
    fleet(&format!("{{repositories: {{acme/web: {{runners: {{extra: {settings}}}}}}}}}"))
}

/// All but the Kptfile, in which kpt records each run.
pub(super) fn contents(folder: &Folder) -> Vec<(String, String)> {
    let files = folder.files().into_iter().filter(|file| file.starts_with("runners/") && !file.ends_with("Kptfile"));
    files.map(|file| (folder.read(&file), file)).collect()
}

fn has(folder: &Folder, file: &str) -> bool {
    folder.path().join(file).exists()
}

#[test]
fn render_and_eval_agree_and_a_second_run_changes_nothing() {
    let [rendered, evaluated] = [(); 2].map(|()| Folder::with(&[]));
    write_package(&rendered, &with_extra("{containerMode: dind}"));
    write_package(&evaluated, &with_extra("{containerMode: dind}"));
    render(&rendered).ok();
    let first = contents(&rendered);
    assert!(has(&rendered, SMALL) && has(&rendered, EXTRA));
    for _ in 0..2 {
        render(&rendered).ok();
        kpt(&evaluated, "fn eval runners --exec runner-fleet --fn-config runners/fleet.yaml").ok();
        assert_eq!([contents(&rendered), contents(&evaluated)], [first.clone(), first.clone()]);
    }

    write_package(&rendered, &fleet("{defaults: {minRunner: 1}}"));
    let before = contents(&rendered);
    render(&rendered).exits(1).says(&["unknown field `minRunner`"]);
    assert_eq!(contents(&rendered), before);
    write_package(&rendered, &fleet(""));
    render(&rendered).ok();
    assert!(has(&rendered, SMALL) && !has(&rendered, EXTRA));
}

#[test]
fn a_filter_that_hides_our_objects_is_refused_and_any_other_works() {
    for (filter, works) in [
        ("selectors: [{kind: RunnerFleet}]", false),
        ("exclude: [{kind: Role}]", false),
        ("exclude: [{labels: {runnerfleet.dev/fleet: ci}}]", false),
        ("exclude: [{kind: Secret}]", true),
    ] {
        let folder = Folder::with(&[]);
        write_package(&folder, &fleet(""));
        render(&folder).ok();
        let before = contents(&folder);
        folder.write("runners/Kptfile", format!("{}      {filter}\n", read("examples/kpt/exec/Kptfile")));
        if works {
            render(&folder).ok();
        } else {
            render(&folder).exits(1).says(&["`selectors`"]);
        }
        assert_eq!(contents(&folder), before, "{filter}");
        folder.write("runners/fleet.yaml", local(&with_extra("{}")));
        assert_eq!((render(&folder).code == 0, has(&folder, EXTRA)), (works, works), "{filter}");
    }
}

/// Gets a package with the runner `extra`, edits it, and updates it to one with `next` as its fleet.
fn updated(next: &Value) -> Folder {
    let (upstream, folder) = (Repository::start(), Folder::with(&[]));
    let publish = |fleet: &Value| {
        upstream.write("runners/Kptfile", read("examples/kpt/exec/Kptfile"));
        upstream.write("runners/fleet.yaml", local(fleet));
        upstream.commit();
    };
    publish(&with_extra("{containerMode: dind}"));
    kpt(&folder, &format!("pkg get {}/runners@main runners", upstream.url)).ok();
    folder
        .write("runners/fleet.yaml", folder.read("runners/fleet.yaml").replace("small: {}", "small: {maxRunners: 7}"));
    render(&folder).ok();
    folder.write(SMALL, format!("# Ours.\n{}", folder.read(SMALL)));

    publish(&edited(next, "{defaults: {minRunners: 2}}"));
    kpt(&folder, "pkg update runners@main").ok();
    folder
}

#[test]
fn an_update_keeps_local_edits_and_drops_a_disabled_runner() {
    let folder = updated(&with_extra("{enabled: false}"));
    render(&folder).ok();
    let spec = yaml(&folder.read(SMALL))["spec"].take();
    assert_eq!([&spec["minRunners"], &spec["maxRunners"]], [2, 7]);
    assert!(folder.read(SMALL).starts_with("# Ours.") && !has(&folder, EXTRA));
}

/// The function cannot tell that from a runner with the defaults, so the manual warns of it.
#[test]
fn an_update_only_empties_a_removed_runner() {
    let fleet = yaml(&updated(&fleet("")).read("runners/fleet.yaml"));
    assert_eq!(fleet["spec"]["repositories"]["acme/web"]["runners"]["extra"], json!({}));
}

#[test]
fn a_parent_leaves_a_subpackage_as_that_rendered_it() {
    const INPUT: &str = "tests/e2e/overlays/inputs/kpt-parent-resets-environment";
    let folder = Folder::with(&[]);
    folder.copy(INPUT);
    std::fs::rename(folder.path().join(INPUT), folder.path().join("runners")).unwrap();
    render(&folder).ok();
    let first = contents(&folder);
    let set = yaml(&folder.read("runners/production/generated/ci-web/autoscalingrunnerset_web-small.yaml"));
    assert_eq!(set["spec"]["runnerScaleSetName"], "production");
    assert!(has(&folder, "runners/generated/ci-top/autoscalingrunnerset_top-small.yaml"));
    for package in ["runners", "runners/production"] {
        kpt(&folder, &format!("fn render --allow-exec {package}")).ok();
        assert_eq!(contents(&folder), first);
    }
}
