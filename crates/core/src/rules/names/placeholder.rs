use crate::api::has_placeholder;
use crate::resolve::{Fleet, Runner, Set};
use crate::rules::{Platform, Report, rule, sites};
use crate::yaml::Node;

rule! {
    /// A URL, image or reference holds `${X}`, `<X>` or `{{ X }}`. It is passed on as it is, and cannot work unless
    /// something fills it in after rendering, as Flux can.
    ///
    /// ```yaml
    /// defaults: {githubConfigSecret: "${SECRET}"}
    /// ```
    "placeholder", Error, Runner + Set
}

fn check(_: &Fleet, runner: &Runner, report: &mut Report<'_>) {
    judge(&Node::from(runner.scope.key.as_str()).at(&runner.scope.origin), report);
}

fn check_set(_: &Platform<'_>, set: &Set, report: &mut Report<'_>) {
    let fields = set.fields();
    let own = [fields.server_url(), fields.group(), fields.runs_on(), &fields.vault()["azureKeyVault"]["url"]];
    let images = set.pod.containers_with_own_image().map(|container| container.fields().image());
    let urls = sites::proxy_servers(set).map(|server| &server["url"]);
    for value in own.into_iter().chain(images).chain(urls).chain(set.named().iter().map(|(_, name)| name)) {
        judge(value, report);
    }
}

fn judge(value: &Node, report: &mut Report<'_>) {
    if has_placeholder(value.text()) {
        let help = "fill it in; if a later step does, write `checks: {placeholder: ignore}`";
        report.at(&value.origin, "this holds a placeholder", help);
    }
}
