//! What Flux and Argo CD are told to deploy. No type of ours has these fields, so the tests of `import` hold the keys.

use crate::yaml::Node;

views! {
    ApplicationSource {
        chart: "chart",
        helm: "helm" as HelmOptions,
        path: "path",
        plugin: "plugin",
        repo_url: "repoURL",
        target_revision: "targetRevision",
    }
    ApplicationSpec {
        source: "source",
        sources: "sources",
    }
    HelmOptions {
        file_parameters: "fileParameters",
        namespace: "namespace",
        parameters: "parameters",
        release_name: "releaseName",
        value_files: "valueFiles",
        values: "values",
        values_object: "valuesObject",
    }
    HelmParameter {
        force_string: "forceString",
        name: "name",
        value: "value",
    }
    FluxReference {
        kind: "kind",
        name: "name",
        namespace: "namespace",
        target_path: "targetPath",
        values_key: "valuesKey",
    }
    ReleaseSpec {
        chart: "chart" as ChartTemplate,
        chart_ref: "chartRef" as FluxReference,
        post_renderers: "postRenderers",
        release_name: "releaseName",
        storage_namespace: "storageNamespace",
        target_namespace: "targetNamespace",
        values: "values",
        values_from: "valuesFrom",
    }
    ChartTemplate {
        spec: "spec" as ChartSpec,
    }
    ChartSpec {
        source_ref: "sourceRef" as FluxReference,
        values_files: "valuesFiles",
    }
}
