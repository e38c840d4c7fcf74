use crate::resolve::Fleet;
use crate::rules::{Report, rule};

rule! {
    /// Something needs a later Kubernetes than `kubernetesVersion`: 1.29 for a native sidecar, 1.30 for the guard.
    ///
    /// ```yaml
    /// kubernetesVersion: "1.28"
    /// lifecycle: {guard: true}
    /// ```
    "kubernetes-version", Error, Fleet
}

fn check(fleet: &Fleet, report: &mut Report<'_>) {
    if fleet.has_guard() && !fleet.kubernetes.has_admission_policies() {
        let help =
            "write `lifecycle: {guard: false, managerRole: perScaleSet}`, which protects the roles with finalizers";
        report.at(&fleet.written().lifecycle()["guard"].origin, "the guard needs Kubernetes 1.30", help);
    }
    if fleet.kubernetes.has_native_sidecars() {
        return;
    }
    for runner in &fleet.runners {
        for sidecar in runner.pods().flat_map(|pod| &pod.init_containers).filter(|init| init.is_sidecar()) {
            let origin = sidecar["restartPolicy"].origin.or(&runner.fields().dind().sidecar().origin);
            let help = "make it a plain container; for the daemon, write `dind: {sidecar: false}`";
            report.at(origin, "a native sidecar needs Kubernetes 1.29", help);
        }
    }
}
