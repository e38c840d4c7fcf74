use crate::api::has_placeholder;
use crate::resolve::{Fleet, Runner};
use crate::rules::{Report, rule, sites};

rule! {
    /// A URL, image or reference holds `${X}`, `<X>` or `{{ X }}`. It is passed on as it is, and works only if
    /// something fills it in after rendering, as Flux can.
    ///
    /// ```yaml
    /// defaults: {githubConfigSecret: "${SECRET}"}
    /// ```
    "placeholder", Warn, Runner
}

fn check(_: &Fleet, runner: &Runner, report: &mut Report<'_>) {
    let tree = &runner.tree;
    let fields =
        [&tree["githubServerUrl"], &tree["runnerGroup"], &tree["runsOn"], &tree["keyVault"]["azureKeyVault"]["url"]];
    let images =
        runner.pod.all_containers().map(|container| &container["image"]).filter(|image| !image.origin.is_built_in());
    let urls = sites::proxy_servers(runner).map(|server| &server["url"]);
    let references = sites::references(runner);
    let values = fields.into_iter().chain(images).chain(urls).chain(&references);
    let scope = (runner.scope.key.as_str(), &runner.scope.origin);
    for (_, origin) in
        values.map(|node| (node.text(), &node.origin)).chain([scope]).filter(|(text, _)| has_placeholder(text))
    {
        report.at(
            origin,
            "this holds a placeholder",
            "fill it in; if a later step does, write `checks: {placeholder: ignore}`",
        );
    }
}
