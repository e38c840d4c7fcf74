//! The ways of deploying ARC whose files cannot be read here. Each is named, so that no release is missed in silence.

use std::path::Path;

use crate::arc::legacy;
use crate::diagnostic::{Diagnostic, Origin, kind};
use crate::input::files::{self, mentions};

pub(super) const LIVE: &str = "import what it deployed: `runner-fleet import --live`";
pub(super) const HELMFILE_HELP: &str =
    "import what it renders: `helmfile template | runner-fleet import -`; or `runner-fleet import --live`";

/// By a file's extension.
const TOOLS: [(&str, &[&str]); 8] = [
    ("Terraform", &["tf", "tofu", "tftpl", "hcl"]),
    ("Ansible or Jinja", &["j2", "jinja", "jinja2"]),
    ("Pulumi or cdk8s", &["ts", "py", "go", "cs"]),
    ("Jsonnet", &["jsonnet", "libsonnet"]),
    ("CUE", &["cue"]),
    ("Nix", &["nix"]),
    ("Bicep", &["bicep"]),
    (SCRIPT, &["sh", "bash", "ps1"]),
];
const SCRIPT: &str = "a script";

pub(super) fn extensions() -> impl Iterator<Item = &'static str> {
    TOOLS.into_iter().flat_map(|(_, extensions)| extensions).copied()
}

pub(super) fn tool_of(path: &Path) -> Option<&'static str> {
    let extension = path.extension()?.to_str()?;
    TOOLS.iter().find(|(_, extensions)| extensions.contains(&extension)).map(|(tool, _)| *tool)
}

/// The finding for a file that mentions ARC. It is only a note for a program, which may just mention it, and for a
/// script, which may install the values beside it.
pub(super) fn finding(tool: &str, path: &Path, bytes: &[u8]) -> Option<Diagnostic> {
    let may_be_harmless = tool == SCRIPT || tool.starts_with("Pulumi");
    let level = if may_be_harmless { kind::IMPORT_NOTE } else { kind::NOT_IMPORTED };
    mentions(without_comments(bytes).as_bytes(), &["gha-runner-scale-set", "githubConfigUrl", legacy::GROUP]).then(
        || {
            level.at(
                &Origin::named(files::name(path)),
                format!("ARC is deployed here by {tool}, whose values cannot be read"),
                LIVE,
            )
        },
    )
}

/// Only what starts a line counts as a comment: elsewhere these marks may be part of a URL or a pattern.
fn without_comments(bytes: &[u8]) -> String {
    let (text, mut is_in_block) = (encoding_rs::UTF_8.decode(bytes).0, false);
    let code = |line: &&str| {
        let line = line.trim_start();
        let is_comment = is_in_block || ["#", "//", "/*"].iter().any(|start| line.starts_with(start));
        is_in_block = (is_in_block || line.starts_with("/*")) && !line.contains("*/");
        !is_comment
    };
    Vec::from_iter(text.lines().filter(code)).join("\n")
}

pub(super) fn template(name: &str, bytes: &[u8]) -> Option<Diagnostic> {
    let (tool, help) = if mentions(bytes, &["%{"]) {
        ("Terraform", LIVE)
    } else if mentions(bytes, &["{%", "{#"]) {
        ("Ansible or Jinja", LIVE)
    } else if mentions(bytes, &["{{"]) {
        (
            "Helm, helmfile or Ansible",
            "import what it renders, with `helm template` or `helmfile template` piped to `runner-fleet import -`; or \
                `runner-fleet import --live`",
        )
    } else {
        return None;
    };
    Some(kind::NOT_IMPORTED.at(
        &Origin::named(name),
        format!("this is a template, which only its own tool can fill in: {tool}"),
        help,
    ))
}
