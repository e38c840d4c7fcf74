use url::Position;

use crate::api::has_placeholder;
use crate::resolve::{Fleet, Runner, Scope, Set};
use crate::rules::syntax::parse_url;
use crate::rules::{Manifests, Platform, Report, rule, sites};
use crate::view::SetSpec;
use crate::yaml::Node;

rule! {
    /// The URL of the GitHub server, a proxy or a vault is malformed, or contradicts the scope's. Or it is GitHub's API, whose
    /// address ARC works out by itself.
    ///
    /// ```yaml
    /// defaults: {githubServerUrl: github.example.com}
    /// ```
    "invalid-url", Error, Runner + Set and Manifests
}

fn check(_: &Fleet, runner: &Runner, report: &mut Report<'_>) {
    // A scope's URL wins over a server that it inherits, but not in silence over one written in the scope itself.
    let server = runner.fields().server_url();
    let differs =
        runner.scope.server.as_ref().zip(server.as_str()).is_some_and(|(own, set)| own != set.trim_end_matches('/'));
    if differs && server.origin.is_within(&runner.scope.origin) {
        report.at(
            &server.origin,
            "the scope's own URL names another server",
            "remove this, or write the scope without its server",
        );
    }
}

fn check_set(_: &Platform<'_>, set: &Set, report: &mut Report<'_>) {
    let mut require = |url: &Node, is_valid: &dyn Fn(&str) -> bool, help: &str| {
        if url.as_str().is_some_and(|url| !is_valid(url) && !has_placeholder(url)) {
            report.at(&url.origin, "this is not a valid URL here", help);
        }
    };
    let is_server = |url: &str| {
        parse_url(url, &["https", "http"])
            .is_some_and(|url| !url.authority().contains('@') && &url[Position::BeforePath..] == "/")
    };
    require(set.fields().server_url(), &is_server, "write just the server: `https://github.example.com`");
    for server in sites::proxy_servers(set) {
        let is_proxy = |url: &str| parse_url(url, &["http", "https", "socks5"]).is_some();
        require(&server["url"], &is_proxy, "write it with its scheme: `http://proxy.example.com:3128`");
    }
    let is_vault = |url: &str| parse_url(url, &["https"]).is_some();
    require(&set.fields().vault()["azureKeyVault"]["url"], &is_vault, "write `https://name.vault.azure.net`");
    let url = parse_url(&set.url, &["https", "http"]);
    let host = url.as_ref().and_then(|url| url.host_str()?.strip_prefix("api."));
    if let Some(host) = host.filter(|host| *host == "github.com" || host.ends_with(".ghe.com")) {
        let help = format!("write the address that a browser shows: `https://{host}`");
        report.at(&set.fields().server_url().origin, "this is the address of GitHub's API", help);
    }
}

fn check_manifests(manifests: &Manifests<'_>, report: &mut Report<'_>) {
    for (set, manifest) in &manifests.sets {
        let url = SetSpec::of(manifest).url();
        if (parse_url(&set.url, &["https", "http"]).is_none() || Scope::parse(&set.url).is_none())
            && !has_placeholder(&set.url)
        {
            let help = "write the URL of a repository, an organization or an enterprise";
            report.at(url.origin.or(&manifest.origin), "this is not a valid URL here", help);
        }
    }
}
