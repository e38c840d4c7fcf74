use crate::references::{Purpose, Reference};
use crate::resolve::{Fleet, Kustomized, Pod, PodRole, Target};
use crate::rules::{Report, rule};
use crate::yaml::Node;

rule! {
    /// The fleet names a Secret or ConfigMap that kustomize generates, and the name would lead nowhere. The object is in
    /// another namespace, or lacks the key that is asked for; or its name gets a hash, which kustomize cannot write into
    /// a job template, a listener or the controller's flags.
    ///
    /// ```yaml kustomization
    /// secretGenerator: [{name: github-app, namespace: elsewhere, envs: [github.env]}]
    /// ```
    "generated-object", Error, Fleet
}

fn check(fleet: &Fleet, report: &mut Report<'_>) {
    if fleet.kustomized.beside.is_empty() {
        return;
    }
    let mut judge = Judge { fleet, report };
    let beside_controller = &fleet.controller.namespace;
    for runner in &fleet.runners {
        judge.section(&runner.connection(), Purpose::Connection, &runner.namespace, None);
        for pod in runner.pods() {
            judge.pod(pod, if pod.role == PodRole::Listener { beside_controller } else { &runner.namespace });
        }
        for account in &runner.declared_accounts {
            judge.section(&account.tree, Purpose::Pod, &runner.namespace, None);
        }
    }
    if let Some(agent) = &fleet.agent {
        judge.pod(&agent.pod, &agent.namespace);
    }
    if let Some(pod) = &fleet.controller.pod {
        judge.pod(pod, beside_controller);
        // Of these fields only `imagePullSecrets` names such an object, and each of those is an argument too.
        judge.section(&pod.fields, Purpose::Pod, beside_controller, Some("the controller's flags"));
    }
}

struct Judge<'a, 'r> {
    fleet: &'a Fleet,
    report: &'a mut Report<'r>,
}

impl Judge<'_, '_> {
    fn pod(&mut self, pod: &Pod, namespace: &str) {
        let out_of_reach = match pod.role {
            PodRole::Job => Some("a job template"),
            PodRole::Listener => Some("a listener"),
            PodRole::Runner | PodRole::Controller | PodRole::Agent | PodRole::Own => None,
        };
        self.section(&pod.template()["spec"], Purpose::Pod, namespace, out_of_reach);
    }

    /// `out_of_reach` names the place, if kustomize cannot write there.
    fn section(&mut self, section: &Node, purpose: Purpose, namespace: &str, out_of_reach: Option<&str>) {
        for reference in purpose.rows() {
            reference.each_name(section, |name, holder| self.name(reference, name, holder, namespace, out_of_reach));
        }
    }

    /// `holder` is the map in which `name` stands.
    fn name(&mut self, reference: &Reference, name: &Node, holder: &Node, namespace: &str, out_of_reach: Option<&str>) {
        let Kustomized { beside, affixes, .. } = &self.fleet.kustomized;
        let Some(other) = beside.all(reference.kind, name.text()).find(|target| target.generated.is_some()) else {
            return;
        };
        let what = format!("the generated {} `{}`", reference.kind.name, name.text());
        let Some(target) = beside.find(reference.kind, namespace, name.text(), affixes) else {
            let help =
                format!("give the generator `namespace: {namespace}`; write one for each namespace that needs it");
            return self.report.at(
                &name.origin,
                format!("{what} is {}, and is needed in {namespace}", place(other)),
                help,
            );
        };
        if let Some(place) = out_of_reach
            && target.is_hashed
        {
            let message = format!("{what} gets a hash in its name, which cannot follow into {place}");
            self.report.at(&name.origin, message, "give the generator `options: {disableNameSuffixHash: true}`");
        }
        for key in missing_keys(reference, holder, target) {
            let help = format!("give the generator that key, as in `files: [{key}=FILE]`");
            self.report.at(&name.origin, format!("{what} has no key `{key}`"), help);
        }
    }
}

fn place(target: &Target) -> String {
    match target.id.namespace.as_str() {
        "" => "in no namespace".to_owned(),
        namespace => format!("in {namespace}"),
    }
}

fn missing_keys<'a>(reference: &Reference, holder: &'a Node, target: &Target) -> Vec<&'a str> {
    let (Some(object), false) = (&target.generated, holder["optional"].is_true()) else { return Vec::new() };
    let mut keys: Vec<_> =
        holder["items"].items().iter().chain([holder]).filter_map(|item| item["key"].as_str()).collect();
    if reference.path.ends_with(&["credentialSecretRef"]) {
        keys.extend(["username", "password"]);
    }
    keys.retain(|key| !["data", "binaryData", "stringData"].iter().any(|field| object[field].has(key)));
    keys
}
