//! `init --github` adds to a repository, and never hides what that has already.

use runner_fleet_support::*;

const INIT: [&str; 3] = ["init", "acme/web", "--github"];

/// Whether a line of CODEOWNERS gives `file` an owner. The lines of `init` name only files and folders from the root.
fn is_owned(codeowners: &str, file: &str) -> bool {
    let mut patterns = codeowners.lines().filter_map(|line| line.strip_prefix('/')?.strip_suffix(" @acme/platform"));
    patterns.any(|pattern| pattern == file || pattern.ends_with('/') && file.starts_with(pattern))
}

#[test]
fn settings_that_exist_are_neither_changed_nor_hidden() {
    let renovate = ["renovate", ".github/renovate", ".gitlab/renovate", ".renovaterc"]
        .into_iter()
        .flat_map(|stem| ["json", "jsonc", "json5"].map(|extension| format!("{stem}.{extension}")))
        .chain([".renovaterc", "package.json"].map(str::to_owned));
    let owners = ["CODEOWNERS", "docs/CODEOWNERS", ".github/CODEOWNERS"];
    let cases = renovate
        .map(|file| (file, "renovate.json", "customManagers"))
        .chain(owners.map(|file| (file.to_owned(), ".github/CODEOWNERS", "/runners/ @acme/platform")))
        .chain([(".pre-commit-config.yaml".to_owned(), ".pre-commit-config.yaml", "id: runner-fleet")]);
    for (theirs, ours, advice) in cases {
        let folder = Folder::with(&[(".git/HEAD", ""), (&theirs, r#"{"renovate": {}}"#)]);
        let run = folder.run(&[&INIT[..], &["--dir", "runners"]].concat()).ok();
        assert!(run.stderr.contains(&format!("{theirs} as it is")) && run.stderr.contains(advice), "{run:?}");
        assert!(!run.stderr.contains("/.github/ @"), "the advice would take their whole .github: {run:?}");
        assert_eq!(folder.read(&theirs), r#"{"renovate": {}}"#);
        assert!(ours == theirs || !folder.files().contains(&ours.to_owned()), "{ours} hides {theirs}");
        assert!(folder.files().contains(&".github/workflows/runner-fleet.yaml".to_owned()));
    }
    let folder = Folder::with(&[("package.json", r#"{"devDependencies": {"renovate": "44"}}"#)]);
    folder.run(&INIT).ok();
    assert!(folder.read("renovate.json").contains("customManagers"));
}

#[test]
fn all_that_decides_what_is_deployed_has_an_owner() {
    for (flags, team) in [
        ("", "teams/web.yaml"),
        ("--env staging --env production", "fleet/teams/web.yaml"),
        ("--dir ci/runners", "ci/runners/teams/web.yaml"),
        ("--dir ci --env staging", "ci/fleet/teams/web.yaml"),
    ] {
        let folder = Folder::with(&[(".git/HEAD", "")]);
        folder.run(&[&INIT[..], &Vec::from_iter(flags.split_whitespace())].concat()).ok();
        let owners = folder.read(".github/CODEOWNERS");
        let matters = |file: &String| !file.starts_with(".git/") && !file.ends_with(".schema.json");
        for file in folder.files().into_iter().filter(matters).chain([team.to_owned()]) {
            assert!(is_owned(&owners, &file), "{file} in\n{owners}");
        }
        assert!(owners.contains(&format!("# /{team} @acme/web")) && !is_owned(&owners, "src/main.rs"), "{owners}");
    }
}

#[test]
fn annotations_name_files_from_the_root_of_their_repository() {
    let broken = to_yaml(&fleet("defaults: {maxRuners: 1}"));
    let folder = Folder::with(&[("new/.git/HEAD", ""), ("new/fleet/fleet.yaml", &broken), ("loose.yaml", &broken)]);
    let check = |within: &str, format: &str, path: &str| {
        let mut check = command(binary());
        check.args(["check", "--format", format, path]).current_dir(folder.path().join(within));
        Run::of(&mut check, "").exits(1).stdout
    };
    for (within, path) in [("", "new/fleet"), ("new", "."), ("new/fleet", "fleet.yaml")] {
        assert!(check(within, "github", path).starts_with("::error file=fleet/fleet.yaml,line="));
        assert!(check(within, "sarif", path).contains(r#""uri": "fleet/fleet.yaml""#));
    }
    assert!(check("", "github", "loose.yaml").contains("loose.yaml,line="));
}

#[test]
fn the_next_steps_suit_the_scope_and_the_controller() {
    let steps = |arguments: &[&str]| Folder::with(&[]).run(&[&["init"], arguments].concat()).ok().stderr;
    let enterprise = steps(&["https://github.com/enterprises/acme"]);
    assert!(enterprise.contains("github_token=TOKEN") && !enterprise.contains("github_app_id"), "{enterprise}");
    let (beside, alone) = (steps(&["acme"]), steps(&["acme", "--controller"]));
    assert!(beside.contains("init --controller") && !beside.contains("--crds"), "{beside}");
    assert!(!alone.contains("init --controller") && alone.contains("--crds"), "{alone}");
}

#[test]
fn the_next_steps_say_where_their_paths_lead_to_the_fleet() {
    for (flags, place, fleet) in [
        (vec![], "in this folder", "fleet.yaml"),
        (vec!["--env", "staging"], "in this folder", "fleet --env staging"),
        (vec!["--env", "staging", "--dir", "our ci"], "after `cd 'our ci'`", "fleet --env staging"),
    ] {
        let steps = Folder::with(&[]).run(&[&["init", "acme"], &flags[..]].concat()).ok();
        steps.says(&[&format!("Next, {place}:"), &format!("runner-fleet apply {fleet} --yes")]);
    }
}
