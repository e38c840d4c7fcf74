//! What a fleet's repository needs at GitHub.

use std::path::{Component, Path, PathBuf};

use crate::diagnostic::{Diagnostic, Origin, kind};
use crate::input::files::io_error;

const FILES: [(&str, &str); 4] = [
    (".github/workflows/runner-fleet.yaml", include_str!("workflow.yaml.in")),
    (".github/CODEOWNERS", include_str!("codeowners.in")),
    (".pre-commit-config.yaml", include_str!("pre-commit.yaml.in")),
    ("renovate.json", include_str!("renovate.json.in")),
];

pub(super) fn is_plain(text: &str) -> bool {
    text.chars().all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c))
}

/// Each file with its path, at the root of the git repository around `dir`, or else in `dir`.
///
/// `inner` is the fleet's folder within `dir`; `source` the repository with this tool's action and hook.
pub(super) fn files(dir: &Path, inner: &str, owner: &str, source: &str) -> Result<Vec<(PathBuf, String)>, Diagnostic> {
    let mut whole = PathBuf::new();
    for part in std::path::absolute(dir).map_err(|error| io_error(dir, "find", &error))?.components() {
        if part == Component::ParentDir {
            whole.pop();
        } else {
            whole.push(part);
        }
    }
    let root = whole.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(&whole);
    let parts = whole.strip_prefix(root).into_iter().flatten().map(|part| part.to_string_lossy()).chain([inner.into()]);
    let folder = Vec::from_iter(parts.filter(|part| !part.is_empty())).join("/");
    if !is_plain(&folder) {
        let message = format!("the folder `{folder}` cannot stand in a workflow and in CODEOWNERS as it is");
        return Err(kind::INVALID_ARGUMENT.at(&Origin::BUILT_IN, message, "use letters, digits, `-`, `_` and `.`"));
    }
    let fill = |template: &str| {
        template
            .replace("%SOURCE%", source)
            .replace("%REVISION%", concat!("v", env!("CARGO_PKG_VERSION")))
            .replace("%OWNER%", owner)
            .replace("%PATTERN%", &format!("/{folder}/").replace("//", "/"))
            .replace("%FOLDER%", if folder.is_empty() { "." } else { &folder })
    };
    Ok(FILES.map(|(name, template)| (root.join(name), fill(template))).into())
}
