//! Taking an object's fields over from the tools that wrote it before us.
//!
//! A server-side apply removes a field only when its last manager lets go of it, and a tool that is no longer run never
//! does. So its fields are first recorded as ours.

use runner_fleet_core::api::key as ours;
use runner_fleet_core::arc::key;
use runner_fleet_core::diagnostic::Path;
use runner_fleet_core::kubernetes::{Deployer, ENFORCED_LEVEL, Kind, NAMESPACE_LABEL, ObjectId};
use runner_fleet_core::yaml::{Node, node};
use serde_json::{Value as Json, json};

use super::field_set;
use super::live::{Live, Manager, SCHEDULE_MANAGER};

/// What the server calls the writer of an object that has no record of managers.
const UNKNOWN: &str = "before-first-apply";
/// These write whole objects from a person's files. Any other `kubectl-*` makes an edit by hand.
const KUBECTL: [&str; 5] = ["kubectl", "kubectl-client-side-apply", "kubectl-create", "kubectl-replace", UNKNOWN];
const HELM: &str = "helm";
const RECONCILERS: [&str; 3] = ["argocd-controller", "kustomize-controller", "helm-controller"];
const KUBERNETES: [&str; 2] = ["kube-controller-manager", "kube-apiserver"];
const KEPT_ANNOTATIONS: [&str; 3] =
    ["deployment.kubernetes.io/revision", "kubectl.kubernetes.io/restartedAt", ours::ALLOW_DELETE];

/// Whether a field is never the fleet's, whichever manager is recorded for it. After a restore, one manager is recorded
/// for all fields.
pub fn is_reserved(path: &[&str]) -> bool {
    let is_tracking = |name: &str| {
        name.contains("toolkit.fluxcd.io/name") || Deployer::ArgoCd.tracking_keys().any(|tracking| tracking == name)
    };
    match path {
        ["f:status"] | ["f:metadata", "f:ownerReferences"] => true,
        ["f:metadata", "f:finalizers", finalizer] => !finalizer.contains(key::CLEANUP_PROTECTION),
        ["f:metadata", "f:labels" | "f:annotations", name] => {
            let name = name.trim_start_matches("f:");
            let mut written = key::WRITTEN_LABELS.iter().chain(&key::WRITTEN_ANNOTATIONS).chain(&KEPT_ANNOTATIONS);
            written.any(|key| *key == name) || ours::RECORDED_BY_AGENT.contains(&name) || is_tracking(name)
        }
        _ => false,
    }
}

/// Each other manager that has set something which a fleet could set, and those fields.
fn others(live: &Live) -> impl Iterator<Item = (&Manager, Node)> {
    let is_other = |manager: &&Manager| {
        ![ours::TOOL, SCHEDULE_MANAGER].contains(&manager.name())
            && !manager.is_for_subresource()
            && !KUBERNETES.contains(&manager.name())
    };
    let settable = |manager| (manager, field_set::split(Manager::fields(manager), &is_reserved).1);
    live.managers().iter().filter(is_other).map(settable).filter(|(_, fields)| fields.is_present())
}

/// Whether Kubernetes makes it in every namespace, for all workloads there.
pub fn is_built_in(id: &ObjectId) -> bool {
    id.is(Kind::ACCOUNT) && id.name == "default" || id.is(Kind::CONFIG_MAP) && id.name == "kube-root-ca.crt"
}

/// Whether other managers keep their fields of `live`. A namespace is shared with whoever made it, and a claim's fields
/// bind it to its data.
fn keeps_its_fields(live: &Live) -> bool {
    live.id.is(Kind::NAMESPACE) || live.id.is(Kind::VOLUME_CLAIM) || is_built_in(&live.id)
}

/// Whoever has set a label or an annotation of a namespace that `manifest` would change. Any label of another tool's
/// also stands for the namespace's level of Pod Security, since none is a level too.
pub fn overruled_manager<'a>(namespace: &'a Live, manifest: &Node) -> Option<&'a str> {
    let (live, wanted) = (namespace.tree().metadata(), manifest.metadata());
    let changes_level =
        wanted.labels().get(ENFORCED_LEVEL).is_some_and(|level| *level != live.labels()[ENFORCED_LEVEL]);
    let is_overruled = |manager: &Manager, fields: &Node| {
        let (labels, annotations) = (&fields["f:metadata"]["f:labels"], &fields["f:metadata"]["f:annotations"]);
        let changes = |owned: &Node, old: &Node, new: &Node| {
            new.entries().any(|(key, value)| old[key] != *value && owned.has(&format!("f:{key}")))
        };
        let has_labels = labels.keys().filter_map(|key| key.strip_prefix("f:")).any(|key| key != NAMESPACE_LABEL);
        // Whoever has set a fleet's label has applied that fleet.
        !labels.has(&format!("f:{}", ours::FLEET))
            && (changes(labels, live.labels(), wanted.labels())
                || changes(annotations, live.annotations(), wanted.annotations())
                || changes_level
                    && has_labels
                    && !manager.name().starts_with("kubectl")
                    && !live.labels().has(ENFORCED_LEVEL))
    };
    others(namespace).find(|(manager, fields)| is_overruled(manager, fields)).map(|(manager, _)| manager.name())
}

/// The namespace and the name of the Helm release that has made `live`. We never take a namespace or a CRD from one.
pub fn helm_release(live: &Live) -> Option<(&str, &str)> {
    let [namespace, name] =
        ["meta.helm.sh/release-namespace", "meta.helm.sh/release-name"].map(|key| live.annotation(key));
    (!namespace.is_empty() && !live.id.is(Kind::NAMESPACE) && !live.id.is(Kind::CRD)).then_some((namespace, name))
}

/// The tool other than kubectl that made an object which we have never applied.
pub fn foreign_maker(live: &Live) -> Option<&str> {
    if live.our_fields().is_some() || live.id.is(Kind::NAMESPACE) || is_built_in(&live.id) {
        return None;
    }
    let names: Vec<_> = others(live).map(|(manager, _)| manager.name()).collect();
    if live.deployer() == Deployer::Helm && live.fleet().is_none() {
        return Some("Helm");
    }
    let is_kubectls = names.iter().any(|name| KUBECTL.contains(name));
    let is_maker = |name: &&str| RECONCILERS.contains(name) || !is_kubectls && !name.starts_with("kubectl");
    names.into_iter().find(is_maker)
}

/// The fields that others have added to `live`, and that an apply leaves, with the name of their manager.
pub fn additions<'a>(live: &'a Live, takeover: Option<&Takeover>) -> Vec<(&'a str, Vec<Path>)> {
    if keeps_its_fields(live) {
        return Vec::new();
    }
    let Some(ours) = live.our_fields() else { return Vec::new() };
    let is_left = |name: &str| takeover.is_none_or(|takeover| !takeover.from.iter().any(|manager| manager == name));
    let added = others(live).map(|(manager, fields)| (manager.name(), field_set::beyond(&with_data(&fields), ours)));
    added.filter(|(name, paths)| is_left(name) && !paths.is_empty()).collect()
}

/// Adds to `fields` the `data` key of each `stringData` key. The server records `stringData` but stores `data`, and so
/// would never remove such a key.
fn with_data(fields: &Node) -> Node {
    let mut fields = fields.clone();
    let keys = fields.remove(&["f:stringData"]);
    field_set::union([&fields, &node!({"f:data": keys})])
}

pub struct Takeover {
    /// The managers that lose their fields. There are none if only our own record of a Secret's keys is put right.
    pub from: Vec<String>,
    /// The fields that we will manage: theirs and our own.
    fields: Node,
    /// The entries of `managedFields` that stay.
    staying: Vec<Node>,
}

impl Takeover {
    /// With `takes_edits`, what was added by hand or by another program is taken over too.
    pub fn of(live: &Live, takes_edits: bool) -> Option<Self> {
        let is_deployer = |name: &str| KUBECTL.contains(&name) || RECONCILERS.contains(&name) || name == HELM;
        // Helm's manager is named after the program that embeds it, and a restore tool has its own name.
        let has_unknown_maker = live.our_fields().is_none() && !others(live).any(|(own, _)| is_deployer(own.name()));
        let is_taken =
            |name: &str| is_deployer(name) || takes_edits || has_unknown_maker && !name.starts_with("kubectl");
        let taken: Vec<_> = others(live).filter(|(manager, _)| is_taken(manager.name())).collect();
        let has_string_data = live.our_fields().is_some_and(|fields| fields.has("f:stringData"));
        if taken.is_empty() && !has_string_data || keeps_its_fields(live) {
            return None;
        }
        let remainder = |manager: &Manager| {
            let mut entry = manager.0.clone();
            if taken.iter().any(|(other, _)| other.0 == manager.0) {
                let reserved = field_set::split(manager.fields(), &is_reserved).0;
                entry.remove(&["fieldsV1"]);
                entry.set(&["fieldsV1"], reserved);
            }
            (entry.has("fieldsV1") && !manager.is_our_apply()).then_some(entry)
        };
        let mut from: Vec<_> = taken.iter().map(|(manager, _)| manager.name().to_owned()).collect();
        from.dedup();
        Some(Self {
            from,
            fields: with_data(&field_set::union(taken.iter().map(|(_, fields)| fields).chain(live.our_fields()))),
            staying: live.managers().iter().filter_map(remainder).collect(),
        })
    }

    /// The merge patch that records the fields as ours.
    pub fn patch(&self, live: &Live) -> Json {
        let own = node!({
            "manager": (ours::TOOL),
            "operation": "Apply",
            "apiVersion": (live.kind().api_version),
            "fieldsType": "FieldsV1",
            "fieldsV1": (&self.fields),
        });
        json!({"metadata": {"managedFields": self.staying.iter().chain([&own]).collect::<Node>()}})
    }
}

/// The object as the takeover and the apply will leave it. `applied` is the result of a dry run, which was made before
/// the takeover.
pub fn outcome(applied: &Live, takeover: Option<&Takeover>) -> Node {
    // The server adds this manager only during an apply, so the dry run is the first to show it. A second apply in the
    // same run takes its fields.
    let unknown = others(applied).filter(|(manager, _)| manager.name() == UNKNOWN && !keeps_its_fields(applied));
    let unknown: Vec<_> = unknown.map(|(_, fields)| fields).collect();
    let dropped = field_set::union(takeover.map(|takeover| &takeover.fields).into_iter().chain(&unknown));
    let is_taken =
        |name: &str| name == UNKNOWN || takeover.is_some_and(|takeover| takeover.from.iter().any(|from| from == name));
    let kept = applied.managers().iter().map(|manager| match manager.fields() {
        fields if is_taken(manager.name()) => field_set::split(fields, &is_reserved).0,
        fields => with_data(fields),
    });
    field_set::without(&applied.content(), &dropped, &field_set::union(&kept.into_iter().collect::<Vec<_>>()))
}

/// Roughly what applying `manifest` makes of `live`, for one that the server cannot try yet.
pub fn estimate(live: &Live, manifest: &Node, takeover: Option<&Takeover>) -> Node {
    let dropped = takeover.map(|takeover| &takeover.fields).or(live.our_fields()).unwrap_or(Node::ABSENT);
    let staying = match takeover {
        Some(takeover) => field_set::union(takeover.staying.iter().map(|entry| &entry["fieldsV1"])),
        None => field_set::union(live.managers().iter().filter(|manager| !manager.is_our_apply()).map(Manager::fields)),
    };
    let mut estimate = field_set::without(&live.content(), dropped, &staying);
    runner_fleet_core::schema::merge(&runner_fleet_core::schema::Shape::Any, &mut estimate, manifest);
    estimate
}
