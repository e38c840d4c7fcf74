//! What a runner behind a proxy needs, beyond what ARC gives it.

use itertools::Itertools;

use super::Implied;
use crate::api::Settings;
use crate::arc::ProxyServer;
use crate::resolve::Container;
use crate::resolve::preset::{DIND, RUNNER};
use crate::view::{ContainerFields, SetFields};
use crate::yaml::{Node, node};

const API_SERVER: &str = "$(KUBERNETES_SERVICE_HOST)";

impl Implied<'_> {
    /// ARC gives the proxy to the runner's container only, and it is the daemon that pulls images.
    pub(super) fn give_daemon_the_proxy(&mut self, tree: &mut Node, settings: &Settings) {
        let daemon = ContainerFields(&SetFields(tree).containers()[DIND]);
        let has_own = daemon.env().keys().any(|name| ["http_proxy", "https_proxy"].contains(&&*name.to_lowercase()))
            || daemon.env_from().is_present()
            || SetFields(tree).dind().daemon().has("proxies");
        let has_own_exceptions = daemon.env().keys().any(|name| name.eq_ignore_ascii_case("no_proxy"));
        let Some(proxy) = settings.proxy.as_ref().filter(|proxy| proxy.http.is_some() || proxy.https.is_some()) else {
            return;
        };
        if has_own {
            return;
        }
        for (variable, server) in [("HTTP_PROXY", &proxy.http), ("HTTPS_PROXY", &proxy.https)] {
            if let Some(server) = server {
                self.set_proxy_variable(tree, variable, server);
            }
        }
        if !proxy.no_proxy.is_empty() && !has_own_exceptions {
            self.set_variable(tree, DIND, "NO_PROXY", node!({"value": (proxy.no_proxy.join(","))}));
        }
    }

    fn set_proxy_variable(&mut self, tree: &mut Node, variable: &str, server: &ProxyServer) {
        let mut url = server.url.clone();
        if let Some(secret) = &server.credential_secret_ref {
            let [user, password] = ["username", "password"].map(|key| {
                let name = format!("{variable}_{}", key.to_uppercase());
                let source = node!({"valueFrom": {"secretKeyRef": {"name": secret, "key": key}}});
                self.set_variable(tree, DIND, &name, source);
                name
            });
            url = url.replacen("://", &format!("://$({user}):$({password})@"), 1);
        }
        self.set_variable(tree, DIND, variable, node!({"value": url}));
    }

    /// The hooks of `kubernetes` mode pass a proxy by only for the very address of the API server.
    pub(super) fn let_hooks_pass_the_proxy(&mut self, tree: &mut Node, settings: &Settings) {
        const NAMES: [&str; 2] = ["no_proxy", "NO_PROXY"];
        let Some(proxy) = settings.proxy.as_ref().filter(|proxy| proxy.http.is_some() || proxy.https.is_some()) else {
            return;
        };
        let runner = Container(SetFields(tree).containers()[RUNNER].clone());
        let (own, command) = (NAMES.map(|name| runner.variable(name)), runner.fields().command());
        if own.iter().any(|variable| variable.source().is_present()) {
            return;
        }
        let written =
            own.iter().map(|variable| variable.value().text()).chain(proxy.no_proxy.iter().map(String::as_str));
        let entries = written.flat_map(|list| list.split(',')).map(str::trim).filter(|entry| !entry.is_empty());
        let list = entries.chain([API_SERVER]).collect::<indexmap::IndexSet<_>>().into_iter().join(",");
        let [_, is_set] = NAMES.map(|name| self.set_variable(tree, RUNNER, name, node!({"value": (&list)})));
        // With `noProxy`, ARC adds a `no_proxy` of its own after ours, and the runner copies that one to `NO_PROXY`.
        if is_set && !proxy.no_proxy.is_empty() && !command.is_empty() {
            let words =
                ["env", "no_proxy=$(NO_PROXY)"].map(Node::from).into_iter().chain(command.items().iter().cloned());
            tree.set(&["containers", RUNNER, "command"], words.collect::<Node>().at(&command.origin));
        }
    }
}
