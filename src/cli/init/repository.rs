//! What a fleet's repository needs at GitHub: a workflow, owners, and settings for pre-commit and Renovate.

use std::fs;
use std::path::{Component, Path, PathBuf};

use runner_fleet_core::diagnostic::{Diagnostic, Origin, kind};
use runner_fleet_local::files::{io_error, name, repository_root};

const WORKFLOW: &str = ".github/workflows/runner-fleet.yaml";

// Each tool reads only the first of its files that exists, so a new one could hide the repository's own.
// The first name in each list is the one that `init` writes.
const CODEOWNERS: &[&str] = &[".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"];
const PRE_COMMIT: &[&str] = &[".pre-commit-config.yaml", ".pre-commit-config.yml"];
const RENOVATE: &[&str] = &[
    "renovate.json",
    "renovate.jsonc",
    "renovate.json5",
    ".github/renovate.json",
    ".github/renovate.jsonc",
    ".github/renovate.json5",
    ".gitlab/renovate.json",
    ".gitlab/renovate.jsonc",
    ".gitlab/renovate.json5",
    ".renovaterc",
    ".renovaterc.json",
    ".renovaterc.jsonc",
    ".renovaterc.json5",
];

pub(super) fn is_plain(text: &str) -> bool {
    text.chars().all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c))
}

/// Where a new fleet is, and who owns it.
pub(super) struct Layout<'a> {
    /// The folder that `init` writes to.
    pub dir: &'a Path,
    /// With environments, the fleet is in `fleet/`, and each of them has a folder beside that.
    pub environments: &'a [String],
    /// The GitHub organization whose team `platform` owns the fleet.
    pub owner: &'a str,
    /// The repository with this tool's action and hook.
    pub source: &'a str,
}

#[derive(Default)]
pub(super) struct Additions {
    pub files: Vec<(PathBuf, String)>,
    /// For each tool that the repository has set up already, what to add to its settings by hand.
    pub advice: Vec<String>,
}

/// The files go to the root of the git repository around `layout.dir`, or else into that folder.
pub(super) fn additions(layout: &Layout<'_>) -> Result<Additions, Diagnostic> {
    let (root, dir) = locate(layout.dir)?;
    let fleet = if layout.environments.is_empty() { dir.clone() } else { format!("{dir}fleet/") };
    let fill = |template: &str| {
        template
            .replace("%SOURCE%", layout.source)
            .replace("%REVISION%", concat!("v", env!("CARGO_PKG_VERSION")))
            .replace("%FOLDER%", dir.strip_suffix('/').unwrap_or("."))
    };
    let first_of =
        |names: &[&str]| names.iter().map(|name| root.join(name)).find(|path| path.symlink_metadata().is_ok());
    let their_owners = first_of(CODEOWNERS);
    let their_renovate = first_of(RENOVATE).or(package_with_renovate(&root)?);
    let tools = [
        (CODEOWNERS[0], owners(layout, &dir, &fleet, their_owners.is_some()), their_owners, "these lines"),
        (PRE_COMMIT[0], fill(include_str!("pre-commit.yaml.in")), first_of(PRE_COMMIT), "this entry of `repos`"),
        (RENOVATE[0], fill(include_str!("renovate.json.in")), their_renovate, "these `customManagers`"),
    ];
    let mut additions = Additions::default();
    additions.files.push((root.join(WORKFLOW), fill(include_str!("workflow.yaml.in"))));
    for (file, text, existing, what) in tools {
        match existing {
            Some(theirs) => {
                additions.advice.push(format!("Left {} as it is. Add {what} to it:\n{text}", name(&theirs)));
            }
            None => additions.files.push((root.join(file), text)),
        }
    }
    Ok(additions)
}

/// The repository's root, and the path from there to `dir`, which is empty or ends with a slash.
fn locate(dir: &Path) -> Result<(PathBuf, String), Diagnostic> {
    // `dir` may not exist yet, so the file system cannot resolve its `..`.
    let mut whole = PathBuf::new();
    for part in std::path::absolute(dir).map_err(|error| io_error(dir, "find", &error))?.components() {
        if part == Component::ParentDir {
            whole.pop();
        } else {
            whole.push(part);
        }
    }
    let root = repository_root(&whole).unwrap_or(&whole);
    let within: String =
        whole.strip_prefix(root).into_iter().flatten().map(|part| part.to_string_lossy() + "/").collect();
    if !is_plain(&within) {
        let message = format!("the folder `{within}` cannot stand in a workflow and in CODEOWNERS as it is");
        return Err(kind::INVALID_ARGUMENT.at(&Origin::BUILT_IN, message, "use letters, digits, `-`, `_` and `.`"));
    }
    Ok((root.to_owned(), within))
}

/// Renovate's last resort is the key `renovate` in package.json.
fn package_with_renovate(root: &Path) -> Result<Option<PathBuf>, Diagnostic> {
    let path = root.join("package.json");
    if !path.exists() {
        return Ok(None);
    }
    let bytes = fs::read(&path).map_err(|error| io_error(&path, "read", &error))?;
    // One that does not parse may still be meant to hold the key.
    let package = serde_json::from_slice::<serde_json::Value>(&bytes);
    Ok(package.ok().is_none_or(|package| package.get("renovate").is_some()).then_some(path))
}

/// The lines of CODEOWNERS. Those for an existing file claim nothing but the fleet and its workflow.
fn owners(layout: &Layout<'_>, dir: &str, fleet: &str, is_for_existing: bool) -> String {
    let mut paths = if !dir.is_empty() {
        vec![dir.to_owned()]
    } else if layout.environments.is_empty() {
        ["fleet.yaml", "kustomization.yaml", "function-config/", "teams/", "crds/"].map(str::to_owned).into()
    } else {
        let folders = layout.environments.iter().map(String::as_str).chain(["fleet", "function-config", "crds"]);
        folders.map(|folder| format!("{folder}/")).collect()
    };
    let checks: &[&str] = if is_for_existing { &[WORKFLOW] } else { &[".github/", PRE_COMMIT[0], RENOVATE[0]] };
    paths.extend(checks.iter().map(|path| (*path).to_owned()));
    let lines: String = paths.iter().map(|path| format!("/{path} @{}/platform\n", layout.owner)).collect();
    include_str!("codeowners.in").replace("%LINES%", &lines).replace("%FLEET%", fleet).replace("%OWNER%", layout.owner)
}
