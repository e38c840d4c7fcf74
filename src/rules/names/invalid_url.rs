use url::Position;

use crate::api::has_placeholder;
use crate::resolve::{Fleet, Runner};
use crate::rules::syntax::parse_url;
use crate::rules::{Report, rule, sites};
use crate::yaml::Node;

rule! {
    /// The URL of the GitHub server, a proxy or a vault is malformed, or contradicts the scope's.
    ///
    /// ```yaml
    /// defaults: {githubServerUrl: github.example.com}
    /// ```
    "invalid-url", Error, Runner
}

fn check(_: &Fleet, runner: &Runner, report: &mut Report<'_>) {
    // A scope's URL wins over a server that it inherits, but not in silence over one written in the scope itself.
    let server = &runner.tree["githubServerUrl"];
    let differs =
        runner.scope.server.as_ref().zip(server.as_str()).is_some_and(|(own, set)| own != set.trim_end_matches('/'));
    if differs && server.origin.is_within(&runner.scope.origin) {
        report.at(
            &server.origin,
            "the scope's own URL names another server",
            "remove this, or write the scope without its server",
        );
    }
    let mut require = |url: &Node, is_valid: &dyn Fn(&str) -> bool, help: &str| {
        if url.as_str().is_some_and(|url| !is_valid(url) && !has_placeholder(url)) {
            report.at(&url.origin, "this is not a valid URL here", help);
        }
    };
    let is_server = |url: &str| {
        parse_url(url, &["https", "http"])
            .is_some_and(|url| !url.authority().contains('@') && &url[Position::BeforePath..] == "/")
    };
    require(server, &is_server, "write just the server: `https://github.example.com`");
    for server in sites::proxy_servers(runner) {
        let is_proxy = |url: &str| parse_url(url, &["http", "https", "socks5"]).is_some();
        require(&server["url"], &is_proxy, "write it with its scheme: `http://proxy.example.com:3128`");
    }
    let is_vault = |url: &str| parse_url(url, &["https"]).is_some();
    require(&runner.tree["keyVault"]["azureKeyVault"]["url"], &is_vault, "write `https://name.vault.azure.net`");
}
