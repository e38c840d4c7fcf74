//! Credentials that stand in the values. They stay out of the fleet unless the user asks for them.

use super::values::Values;
use crate::import::{Options, generated};
use crate::yaml::Node;

/// The Secret's name, and its declaration if the fleet is to make it. `name` is the one that the chart would give it.
pub(super) fn github_secret(values: &mut Values<'_>, options: &Options, name: &str, namespace: &str) -> (Node, Node) {
    let written = values.take("githubConfigSecret");
    if written.as_str().is_some() {
        return (written, Node::default());
    }
    let data = Node::map(
        written
            .entries()
            .filter(|(_, value)| value.as_str() != Some(""))
            .map(|(key, value)| (key.clone(), value.clone())),
    );
    let Some(mut secret) = generated::secret(&mut values.intake(), name, namespace, &data.at(&written.origin), options)
    else {
        return (name.into(), Node::default());
    };
    for field in ["labels", "annotations"] {
        secret.set(&[field], values.take_metadata(&format!("resourceMeta.githubConfigSecret.{field}"), false));
    }
    (name.into(), secret)
}
