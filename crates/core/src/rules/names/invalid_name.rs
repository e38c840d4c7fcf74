use crate::api::has_placeholder;
use crate::arc::MAX_SET_NAME;
use crate::resolve::{Fleet, Pod, Set};
use crate::rules::syntax::{LABEL_NAME, OBJECT_NAME, is_dns_label, is_dns_subdomain, is_label_value, is_path_segment};
use crate::rules::{Platform, Report, rule};
use crate::view::{AccountFields, Metadata, Variable, Volume};
use crate::yaml::Node;

rule! {
    /// Kubernetes, ARC or GitHub would refuse a name. A set's has at most 45 characters; a given `name` is never
    /// altered to fit.
    ///
    /// ```yaml
    /// defaults: {name: My_Runner}
    /// ```
    "invalid-name", Fixed, Fleet + Set
}

const EXPRESSIONS: &str = "write `<< runner.key >>` for `{runner}`, and `<< runner.scope >>` for `{scope}`";

fn check(fleet: &Fleet, report: &mut Report<'_>) {
    let (metadata, spec) = (&fleet.document["metadata"], fleet.written());
    let controller = spec.controller();
    let fits_label = |name: &str| is_dns_subdomain(name) && is_label_value(name);
    for name in [Metadata(metadata).name(), controller.name(), controller.service_account().name()] {
        require(name, fits_label, &format!("{OBJECT_NAME}, 63 at most"), report);
    }
    for namespace in
        [Metadata(metadata).namespace(), controller.namespace(), controller.flags().watch_single_namespace()]
    {
        require(namespace, is_dns_label, LABEL_NAME, report);
    }
    require(spec.agent().namespace(), is_dns_label, LABEL_NAME, report);
    if fleet.spec.controller.install && fleet.controller.account == "default" {
        let message = "the controller cannot run as `default`: every pod in its namespace would get its rights";
        report.at(&controller.service_account().name().origin, message, "choose another name");
    }
    for (name, declared) in spec.service_accounts().entries().chain(spec.secrets().entries()) {
        require(&Node::from(name.as_str()).at(&declared.origin), is_dns_subdomain, OBJECT_NAME, report);
    }
    let roles = spec.roles().entries().map(|(name, role)| Node::from(name.as_str()).at(&role.origin));
    let cluster_roles = fleet.accounts.iter().flat_map(|account| AccountFields(account).cluster_roles().items());
    for role in roles.chain(cluster_roles.cloned()) {
        require(&role, is_path_segment, "use at most 180 characters, and neither `/` nor `%`", report);
    }
    check_affixes(fleet, report);
    for pod in fleet.own_pods() {
        check_pod(pod, report);
    }
}

/// A prefix or suffix may leave no room for a name. `check_set` judges those of the sets.
fn check_affixes(fleet: &Fleet, report: &mut Report<'_>) {
    const LONGEST_LABEL: usize = 63;
    const LONGEST_CRON_JOB: usize = 52;
    if fleet.kustomized.affixes.is_empty() {
        return;
    }
    let agent = fleet.agent.as_ref().map(|agent| (fleet.final_name(&agent.name), LONGEST_CRON_JOB));
    let controller = fleet.controller.pod.as_ref().map(|_| (fleet.controller_account(), LONGEST_LABEL));
    for (name, most) in agent.into_iter().chain(controller) {
        if name.len() > most || !is_dns_subdomain(&name) {
            let help = format!("change `namePrefix` or `nameSuffix`: {OBJECT_NAME}, {most} at most");
            report.at(&fleet.document.metadata().name().origin, format!("`{name}` is not a valid name here"), help);
        }
    }
}

fn check_set(_: &Platform<'_>, set: &Set, report: &mut Report<'_>) {
    let origin = |field: &str| set.tree[field].origin.or(&set.origin);
    let name = &set.name;
    if name.contains('{') && !has_placeholder(name) {
        report.at(origin("name"), "`name` holds an unknown placeholder", EXPRESSIONS);
    } else if name.len() > MAX_SET_NAME {
        let message = format!("the name `{name}` has {} characters, and a set's may have {MAX_SET_NAME}", name.len());
        report.at(origin("name"), message, "shorten `name`; workflows use `runsOn`, which may be longer");
    } else if !is_dns_subdomain(name) {
        report.at(origin("name"), format!("`{name}` is not a valid name for a set"), OBJECT_NAME);
    }
    let runs_on = &set.runs_on;
    if runs_on.trim().is_empty() || runs_on.len() > 255 || runs_on.contains(char::is_control) {
        report.at(origin("runsOn"), "this is not a valid `runs-on` name", "write one line of 1 to 255 characters");
    } else if runs_on.contains(['{', '}']) && !has_placeholder(runs_on) {
        report.at(origin("runsOn"), "`runsOn` holds an unknown placeholder", EXPRESSIONS);
    }
    for label in set.fields().scale_set_labels().items() {
        require(label, |label| (1..256).contains(&label.len()), "write 1 to 255 characters", report);
    }
    require(set.fields().namespace(), is_dns_label, LABEL_NAME, report);
    // Not quoted: what stands in place of a Secret's name is often its content.
    for (_, name) in set.named() {
        if !is_dns_subdomain(name.text()) && !has_placeholder(name.text()) {
            report.at(&name.origin, "this is not the name of a Secret or ConfigMap", OBJECT_NAME);
        }
    }
    for pod in set.pods() {
        check_pod(pod, report);
    }
}

fn check_pod(pod: &Pod, report: &mut Report<'_>) {
    for volume in pod.volumes.values() {
        require(Volume(volume).name(), is_dns_label, LABEL_NAME, report);
    }
    for container in pod.all_containers() {
        let is_patch = pod.only_patches(container);
        require(
            container.fields().name(),
            |name| is_dns_label(if is_patch { name.strip_prefix('$').unwrap_or(name) } else { name }),
            LABEL_NAME,
            report,
        );
        let is_variable =
            |name: &str| !name.is_empty() && name.bytes().all(|byte| matches!(byte, b' '..=b'~') && byte != b'=');
        for variable in
            container.fields().env().values().filter(|variable| !is_variable(Variable(variable).name().text()))
        {
            report.at(
                &variable.origin,
                "this is not a valid name for a variable",
                "write `NAME: value`, with no `=` in the name",
            );
        }
    }
}

fn require(name: &Node, is_valid: impl Fn(&str) -> bool, help: &str, report: &mut Report<'_>) {
    if let Some(text) = name.as_str().filter(|text| !is_valid(text)) {
        let help = if has_placeholder(text) { "fill in the placeholder before rendering" } else { help };
        report.at(&name.origin, format!("`{text}` is not a valid name here"), help);
    }
}
