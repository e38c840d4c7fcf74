//! Keeps the Secrets, ConfigMaps, accounts and roles that a set or a runner needs.

use itertools::Itertools;

use super::cel::{quoted, select, text_at};
use super::listed::Listed;
use super::policy::{Guard, Keeping};
use crate::api::key as ours;
use crate::arc::{self, Feature, key};
use crate::kubernetes::{FLUX_KUSTOMIZATION, Kind, RBAC_GROUP};
use crate::references::{Holder, Purpose, Reference};
use crate::render::object::Object;

/// The annotation on what `kpt live` has applied.
const KPT_INVENTORY: &str = "config.k8s.io/owning-inventory";

pub fn objects(guard: &Guard<'_>) -> Vec<Object> {
    // Old runners deregister with the Secret that they started with. From 0.15 their ephemeral set is changed in place,
    // and names only the newest.
    let runners = if guard.fleet.version.has(Feature::OneEphemeralSet) {
        let has_job = "params.?status.?jobId.orValue(\"\") != \"\"";
        let may_run_jobs = format!("({has_job} || {})", is_pruned_after_sets());
        ("credentials-running", of_runners(guard, &Holder::RUNNER, &may_run_jobs, &may_run_jobs))
    } else {
        let (drains, has_runners) =
            ("has(params.metadata.deletionTimestamp)", "params.?status.?currentReplicas.orValue(0) > 0");
        let runs_jobs = format!("({drains} || {has_runners} && ({}))", is_pruned_after_sets());
        // An ephemeral set does not say which of its runners are busy.
        (
            "credentials-draining",
            of_runners(guard, &Holder::EPHEMERAL_SET, &runs_jobs, &format!("({drains} || {has_runners})")),
        )
    };
    let (listed, mut objects) = (Listed::of(guard), Vec::new());
    for (name, keeping) in [("credentials", of_sets(guard)), runners] {
        objects.push(guard.keeping(name, &keeping));
        objects.extend(listed.bindings(guard, name));
    }
    objects
}

/// CEL: kpt, Flux and Argo CD's last wave prune right after they have changed the set, before the controller has begun to
/// drain the old runners. They try again, so for what they prune any runner counts.
fn is_pruned_after_sets() -> String {
    let annotation = |key: &str| select("oldObject", &["metadata", "annotations", key]);
    [
        format!("{}.hasValue()", annotation(KPT_INVENTORY)),
        format!("{}.hasValue()", select("oldObject", &["metadata", "labels", FLUX_KUSTOMIZATION])),
        format!(
            "{}.orValue(\"\").contains(\"PruneLast=true\") && \
                oldObject.metadata.?managedFields.orValue([]).exists(entry, entry.manager == \"argocd-controller\")",
            annotation(ours::SYNC_OPTIONS)
        ),
    ]
    .join(" || ")
}

/// CEL: the chart's own objects have a finalizer for this, and `helm uninstall` deletes them before the set. So has the
/// manager Role of a single set.
fn has_no_finalizer() -> String {
    format!("!({} in oldObject.metadata.?finalizers.orValue([]))", quoted(key::CLEANUP_PROTECTION))
}

/// What the controller needs in order to remove a set.
fn of_sets(guard: &Guard<'_>) -> Keeping {
    Keeping {
        witness: arc::SET,
        resources: &[("", &["configmaps", "secrets"]), (RBAC_GROUP, &["rolebindings", "roles"])],
        namespaces: guard.selector(),
        applies: has_no_finalizer(),
        needed: [Purpose::Connection, Purpose::Manager]
            .map(|purpose| names_deleted(&Holder::SET, purpose))
            .join(" || "),
    }
}

/// What `holder` reaches GitHub with; what its pods use, while the CEL `runs_jobs` holds; and the rights of their container
/// hooks, while `uses_hooks` does.
///
/// What idle pods use is left alone: nothing hangs without it, and a tool that prunes first must be able to replace it.
fn of_runners(guard: &Guard<'_>, holder: &Holder, runs_jobs: &str, uses_hooks: &str) -> Keeping {
    let pod = holder.section(Purpose::Pod).unwrap_or_default();
    let account = text_at("params", &[pod, &["serviceAccountName"]].concat());
    let accounts = text_at("oldObject", &["metadata", "annotations", ours::HOOK_ACCOUNTS]);
    // kustomize may have given the account a prefix or a suffix since.
    let is_holder = format!("{accounts}.split(\",\").exists(name, name != \"\" && {account}.contains(name))");
    let has_hooks = format!(
        "{}.orValue([]).exists(container, container.?env.orValue([]).exists(variable, variable.name == {}))",
        select("params", &[pod, &["containers"]].concat()),
        quoted(arc::HOOKS_VARIABLE)
    );
    let [connection, pod] = [Purpose::Connection, Purpose::Pod].map(|purpose| names_deleted(holder, purpose));
    Keeping {
        witness: holder.kind,
        resources: &[("", &["configmaps", "secrets", "serviceaccounts"]), (RBAC_GROUP, &["rolebindings", "roles"])],
        namespaces: guard.selector(),
        applies: has_no_finalizer(),
        needed: format!("{connection} || {runs_jobs} && ({pod}) || {uses_hooks} && {is_holder} && {has_hooks}"),
    }
}

/// CEL: whether `params`, a `holder`, names the deleted object for `purpose`.
fn names_deleted(holder: &Holder, purpose: Purpose) -> String {
    let section = holder.section(purpose).unwrap_or_default();
    let names = |reference: &Reference| {
        let unless = reference
            .unless
            .map(|field| format!("!{}.hasValue() && ", select("params", &[section, &[field]].concat())));
        unless.unwrap_or_default() + &is_deleted_name("params", &[section, reference.path].concat())
    };
    let of_kind = |kind: Kind<'_>| {
        let rows = purpose.rows().filter(|reference| reference.kind == kind);
        let any = rows.map(names).join(" || ");
        (!any.is_empty()).then(|| format!("request.kind.kind == {} && ({any})", quoted(kind.name)))
    };
    let kinds = [Kind::SECRET, Kind::CONFIG_MAP, Kind::ACCOUNT, Kind::ROLE, Kind::BINDING];
    kinds.into_iter().filter_map(of_kind).join(" || ")
}

fn is_deleted_name(root: &str, path: &[&str]) -> String {
    match path.iter().position(|key| *key == "*") {
        Some(list) => {
            let item = is_deleted_name("item", &path[list + 1..]);
            format!("{}.orValue([]).exists(item, {item})", select(root, &path[..list]))
        }
        None => format!("{} == oldObject.metadata.name", text_at(root, path)),
    }
}
