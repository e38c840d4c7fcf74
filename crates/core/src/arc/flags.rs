//! The controller's flags: one row each, from which come the fleet's field, the argument, its check and its import.

use super::{Feature, Versions};

pub enum Values {
    Text,
    OneOf(&'static [&'static str]),
    Number,
    /// The argument is repeated for each.
    Texts,
}

pub struct Flag {
    /// Its path under `controller`, and in the chart's values.
    pub field: &'static str,
    pub argument: &'static str,
    pub values: Values,
    /// A controller exits on a flag that it does not know.
    pub versions: Versions,
    /// What the chart passes unasked, and in which versions.
    pub default: Option<(&'static str, Versions)>,
    /// Its line in the reference, for a field directly under `flags`.
    pub meaning: &'static str,
}

impl Flag {
    const fn new(field: &'static str, argument: &'static str, values: Values, meaning: &'static str) -> Self {
        Self { field, argument, values, versions: Versions::ALL, default: None, meaning }
    }

    const fn with(self, feature: Feature) -> Self {
        Self { versions: feature.versions(), ..self }
    }

    const fn or(self, default: &'static str) -> Self {
        Self { default: Some((default, self.versions)), ..self }
    }

    pub fn path(&self) -> Vec<&'static str> {
        self.field.split('.').collect()
    }

    /// The versions of the chart that read its value. One that has a default for a flag brought the two together.
    pub fn in_chart(&self) -> Versions {
        self.default.map_or(self.versions, |(_, versions)| versions)
    }
}

/// In the order of the arguments. Another order would restart every controller.
pub const FLAGS: &[Flag] = &[
    Flag::new(
        "flags.logLevel",
        "log-level",
        Values::OneOf(&["debug", "info", "warn", "error"]),
        "For the controller and the listeners.",
    )
    .or("debug"),
    Flag::new(
        "flags.logFormat",
        "log-format",
        Values::OneOf(&["text", "json"]),
        "For the controller and the listeners.",
    )
    .or("text"),
    Flag::new(
        "flags.watchSingleNamespace",
        "watch-single-namespace",
        Values::Text,
        "The only namespace whose sets it serves. Default: all.",
    ),
    Flag {
        default: Some(("2", Feature::DefaultConcurrency.versions())),
        ..Flag::new(
            "flags.runnerMaxConcurrentReconciles",
            "runner-max-concurrent-reconciles",
            Values::Number,
            "Runners reconciled at once.",
        )
        .with(Feature::RunnerConcurrencyFlag)
    },
    Flag::new(
        "flags.autoscalingRunnerSetMaxConcurrentReconciles",
        "autoscaling-runner-set-max-concurrent-reconciles",
        Values::Number,
        "Sets reconciled at once.",
    )
    .with(Feature::ConcurrencyFlags)
    .or("2"),
    Flag::new(
        "flags.autoscalingListenerMaxConcurrentReconciles",
        "autoscaling-listener-max-concurrent-reconciles",
        Values::Number,
        "Listeners reconciled at once.",
    )
    .with(Feature::ConcurrencyFlags)
    .or("2"),
    Flag::new(
        "flags.ephemeralRunnerSetMaxConcurrentReconciles",
        "ephemeral-runner-set-max-concurrent-reconciles",
        Values::Number,
        "Ephemeral sets reconciled at once.",
    )
    .with(Feature::ConcurrencyFlags)
    .or("2"),
    Flag::new(
        "flags.ephemeralRunnerMaxConcurrentReconciles",
        "ephemeral-runner-max-concurrent-reconciles",
        Values::Number,
        "Runners reconciled at once.",
    )
    .with(Feature::ConcurrencyFlags)
    .or("4"),
    Flag::new(
        "flags.updateStrategy",
        "update-strategy",
        Values::OneOf(&["immediate", "eventual"]),
        "`eventual` lets running jobs finish before new runners start.",
    )
    .with(Feature::UpdateStrategyFlag)
    .or("immediate"),
    Flag::new("metrics.listenerAddr", "listener-metrics-addr", Values::Text, ""),
    Flag::new("metrics.listenerEndpoint", "listener-metrics-endpoint", Values::Text, ""),
    Flag::new("metrics.controllerManagerAddr", "metrics-addr", Values::Text, ""),
    Flag::new("pprof.addr", "pprof-addr", Values::Text, "").with(Feature::DiagnosticFlags),
    Flag::new(
        "flags.excludeLabelPropagationPrefixes",
        "exclude-label-propagation-prefix",
        Values::Texts,
        "Labels not to copy from a set to its children. Argo CD's tracking labels are always among them.",
    )
    .with(Feature::ExcludeLabelPrefixFlag),
    Flag::new(
        "flags.k8sClientRateLimiterQPS",
        "k8s-client-rate-limiter-qps",
        Values::Number,
        "Requests a second to the API server.",
    )
    .with(Feature::ClientRateFlags),
    Flag::new(
        "flags.k8sClientRateLimiterBurst",
        "k8s-client-rate-limiter-burst",
        Values::Number,
        "The burst allowed over that rate.",
    )
    .with(Feature::ClientRateFlags),
    Flag::new("flags.rateLimiter.name", "workqueue-rate-limiter", Values::Text, "").with(Feature::DiagnosticFlags),
    Flag::new(
        "flags.healthProbeBindAddress",
        "health-probe-bind-address",
        Values::Text,
        "Such as `:8081`; adds liveness and readiness probes.",
    )
    .with(Feature::DiagnosticFlags),
];
