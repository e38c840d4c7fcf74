//! Copies deployed values into a fleet's fields, and reports each value that cannot be copied.

use runner_fleet_core::api::credential::{follows_secret_flag, holds_credential, is_credential};
use runner_fleet_core::diagnostic::{Diagnostic, Diagnostics, Origin, Reported, kind, redact, sounds_secret};
use runner_fleet_core::rules;
use runner_fleet_core::schema::{self, Shape};
use runner_fleet_core::view::Metadata;
use runner_fleet_core::yaml::{Node, Value, node};

use super::Options;

pub(super) struct Intake<'a> {
    /// Where the release or the object is. A finding that has no place of its own is reported there.
    pub origin: &'a Origin,
    pub options: &'a Options,
    pub diagnostics: &'a mut Diagnostics,
}

impl Intake<'_> {
    pub fn left_out(&mut self, origin: &Origin, message: impl AsRef<str>, help: impl AsRef<str>) {
        self.diagnostics.push(kind::VALUE_LEFT_OUT.at(origin.or(self.origin), message, help));
    }

    pub fn note(&mut self, origin: &Origin, message: impl AsRef<str>, help: impl AsRef<str>) {
        self.diagnostics.push(kind::IMPORT_NOTE.at(origin.or(self.origin), message, help));
    }

    pub fn refuse(&mut self, origin: &Origin, message: impl AsRef<str>, help: impl AsRef<str>) -> Reported {
        self.diagnostics.fail(kind::NOT_IMPORTED.at(origin.or(self.origin), message, help))
    }

    /// Converts `tree` to the form of a fleet's layer. An unknown field is left out with a warning, since the API
    /// server dropped it too.
    pub fn read(&mut self, shape: &Shape, tree: &Node) -> Node {
        let mut found = Diagnostics::default();
        let read = schema::read(shape, tree, &mut found).unwrap_or_default().without_nulls();
        for finding in found {
            let origin = finding.origin.or(self.origin);
            if finding.rule == kind::UNKNOWN_FIELD.name {
                self.left_out(
                    origin,
                    format!("{}: Kubernetes drops it, and so does the fleet", finding.message.text()),
                    finding.message.help(),
                );
            } else {
                self.diagnostics.push(Diagnostic { origin: origin.clone(), ..finding });
            }
        }
        read
    }

    /// `labels` and `annotations`, without those that a fleet cannot set.
    pub fn metadata(&mut self, metadata: Metadata<'_>, is_pod: bool) -> Node {
        let labels = self.without_reserved(metadata.labels(), true, is_pod);
        node!({"labels": labels, "annotations": (self.without_reserved(metadata.annotations(), false, is_pod))})
            .or_absent()
    }

    /// Labels or annotations, without those that a fleet cannot set.
    pub fn without_reserved(&mut self, metadata: &Node, is_labels: bool, is_pod: bool) -> Node {
        let mut kept = metadata.clone();
        for (name, value) in metadata.entries() {
            let reserved = if is_labels {
                rules::reserved_label(name, is_pod)
            } else {
                rules::reserved_annotation(name, value.text(), is_pod)
            };
            if let Some(help) = reserved {
                kept.remove(&[name]);
                self.left_out(&value.origin, format!("`{name}` is reserved in a fleet, and is left out"), help);
            } else if let Value::Float(number) = value.value {
                kept.set(&[name], Node::from(number.to_string()).at(&value.origin));
            }
        }
        kept.or_absent()
    }

    /// Takes the credentials out of `tree`, unless the user has asked for them: variables, annotations and the passwords
    /// of URLs.
    ///
    /// One in a command, a probe or elsewhere cannot be left out without breaking what holds it, so that is an error.
    pub fn scrub(&mut self, tree: &Node) -> Node {
        if self.options.with_secrets { tree.clone() } else { self.scrub_field("", tree) }
    }

    fn scrub_field(&mut self, field: &str, tree: &Node) -> Node {
        let mut scrubbed = tree.clone();
        for (key, child) in tree.entries() {
            let free_text = match field {
                "env" => &child["value"],
                // Their keys name tools, such as Vault's `agent-inject-token`, far more often than credentials.
                "annotations" | "labels"
                    if holds_credential(child.text())
                        || key.rsplit(['/', '.']).next().is_some_and(is_plainly_secret) =>
                {
                    child
                }
                _ => Node::ABSENT,
            };
            if is_credential(key, free_text) {
                let help = "move it to a Secret and use `valueFrom`, or pass `--with-secrets`";
                let reason = if free_text.origin.is_secret() { "comes from a Secret" } else { "holds a credential" };
                self.left_out(&free_text.origin, format!("`{key}` {reason}, and is left out"), help);
                scrubbed.remove(&[key]);
            } else if key == "url" && holds_credential(child.text()) {
                let help = "move them to a Secret named by `credentialSecretRef`, or pass `--with-secrets`";
                self.left_out(&child.origin, "the credentials in this URL are left out", help);
                scrubbed.set(&[key], Node::from(redact(child.text()).replace("***@", "")).at(&child.origin));
            } else if child.is_map() {
                match self.scrub_field(key, child) {
                    emptied if emptied.is_empty() && !child.is_empty() => drop(scrubbed.remove(&[key])),
                    rest => scrubbed.set(&[key], rest),
                }
            } else if let Some(found) = embedded_credential(key, child) {
                let help = "move it to a Secret, and refer to that with `$(VARIABLE)`; or pass `--with-secrets`";
                self.refuse(&found.origin, format!("`{key}` may hold a credential, and cannot do without it"), help);
            }
        }
        scrubbed
    }
}

fn is_plainly_secret(name: &str) -> bool {
    sounds_secret(name) && !name.contains("inject") && !name.contains("hash") && !name.contains("checksum")
}

fn embedded_credential<'a>(field: &str, node: &'a Node) -> Option<&'a Node> {
    let is_from_secret = ["args", "command"].contains(&field) && node.origin.is_secret();
    let is_header = node.has("name") && is_credential(node["name"].text(), &node["value"]);
    if is_header || holds_credential(node.text()) || is_from_secret && node.items().len() > 1 {
        return Some(node);
    }
    let after_flag = node.items().windows(2).find(|pair| follows_secret_flag(&pair[0], &pair[1])).map(|pair| &pair[1]);
    after_flag.or_else(|| node.children().find_map(|child| embedded_credential("", child)))
}
