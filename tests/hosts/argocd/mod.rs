//! Argo CD, by each of the manual's two routes.

mod installation;

mod application;

mod agent;
mod bad_commits;
mod changes;
mod health;
mod overlays;
mod several_fleets;

/// Makes a test for each route of each scenario.
macro_rules! by_both_routes {
    ($($scenario:ident),*) => {
        mod plugin {
            $(#[test] fn $scenario() { super::$scenario(crate::argocd::installation::Route::Plugin) })*
        }
        mod sidecar {
            $(#[test] fn $scenario() { super::$scenario(crate::argocd::installation::Route::Sidecar) })*
        }
    };
}
use by_both_routes;
