//! The parts of an AutoscalingRunnerSet that a fleet writes as ARC's CRD has them.
#![allow(dead_code, reason = "a field that is only passed on is here for the schema")]

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::ConfigMapKeySelector;
use schemars::JsonSchema;
use serde::Deserialize;

/// A proxy. The controller gives it to the listener and the runner container, not to dind.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Proxy {
    /// For plain HTTP.
    pub http: Option<ProxyServer>,
    /// For HTTPS.
    pub https: Option<ProxyServer>,
    /// Hosts, domains and address ranges to reach directly.
    pub no_proxy: Vec<String>,
}

/// One proxy server.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ProxyServer {
    /// Such as `http://proxy.example.com:3128`.
    pub url: String,
    /// A Secret with the keys `username` and `password`.
    pub credential_secret_ref: Option<String>,
}

/// A private certificate authority for the GitHub server.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ServerTls {
    /// Where the certificate is.
    pub certificate_from: CertificateSource,
    /// A folder in which to mount the certificate in the runner. For GitHub's image to trust it, write
    /// `/usr/local/share/ca-certificates` and a key that ends in `.crt`, and leave the runner its `sudo`.
    pub runner_mount_path: Option<String>,
}

/// The place of a certificate.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CertificateSource {
    /// The `name` and `key` of a ConfigMap in the runner's namespace.
    pub config_map_key_ref: ConfigMapKeySelector,
}

/// A vault that holds the GitHub credentials. ARC 0.12 and later.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct KeyVault {
    /// The kind of vault.
    pub r#type: VaultType,
    /// How to reach and sign in to the vault.
    pub azure_key_vault: AzureKeyVault,
    /// A proxy on the way to the vault.
    pub proxy: Option<Proxy>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum VaultType {
    AzureKeyVault,
}

/// An Azure Key Vault.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AzureKeyVault {
    /// The vault's URL.
    pub url: String,
    /// The tenant of the application that signs in.
    pub tenant_id: String,
    /// The application that signs in.
    pub client_id: String,
    /// Its certificate's path in the controller and listener containers, where you mount it.
    pub certificate_path: String,
}

/// Settings of the listener's program.
#[derive(Debug, JsonSchema)]
pub struct ListenerConfig {
    /// How fast it may call the API server.
    scaler: Option<Scaler>,
}

/// A listener's limits on its requests to the API server.
#[derive(Debug, JsonSchema)]
struct Scaler {
    /// Requests a second. Default: 50.
    #[schemars(range(min = 1))]
    qps: Option<i32>,
    /// The burst allowed over that. Default: 100.
    #[schemars(range(min = 1))]
    burst: Option<i32>,
}

/// The metrics that a listener publishes, each by name. ARC 0.11 and later.
#[derive(Debug, JsonSchema)]
pub struct ListenerMetrics {
    /// Such as `gha_started_jobs_total`.
    counters: Option<BTreeMap<String, Metric>>,
    /// Such as `gha_idle_runners`.
    gauges: Option<BTreeMap<String, Metric>>,
    /// Such as `gha_job_startup_duration_seconds`.
    histograms: Option<BTreeMap<String, Histogram>>,
}

/// A counter or gauge.
#[derive(Debug, JsonSchema)]
struct Metric {
    /// The Prometheus labels to keep.
    labels: Vec<String>,
}

/// A histogram.
#[derive(Debug, JsonSchema)]
struct Histogram {
    /// The Prometheus labels to keep.
    labels: Vec<String>,
    /// Upper bounds, in seconds.
    buckets: Option<Vec<f64>>,
}

/// Labels and annotations for one kind of object.
#[derive(Debug, JsonSchema)]
pub struct Metadata {
    /// Labels.
    labels: Option<BTreeMap<String, String>>,
    /// Annotations.
    annotations: Option<BTreeMap<String, String>>,
}
