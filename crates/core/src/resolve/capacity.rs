//! How much of a resource runners take.

use super::container::Container;
use super::pod::Pod;
use super::runner::Runner;
use crate::api::Amount;
use crate::view::PodFields;
use crate::yaml::Node;

/// What to add up, and of which resource.
#[derive(Clone, Copy)]
pub enum Measure<'a> {
    Request(&'a str),
    Limit(&'a str),
}

impl<'a> Measure<'a> {
    pub fn resource(self) -> &'a str {
        let (Self::Request(resource) | Self::Limit(resource)) = self;
        resource
    }

    /// A missing request reserves nothing. A missing limit, or one of 0, is no limit; but a device that is not asked for
    /// is not given.
    fn of(self, container: &Container) -> Option<Amount> {
        match self {
            Self::Request(resource) => Some(container.request(resource).unwrap_or_default()),
            Self::Limit(resource) if super::is_overcommittable(resource) => {
                container.limit(resource).filter(|limit| limit.0 > 0)
            }
            Self::Limit(resource) => Some(container.limit(resource).unwrap_or_default()),
        }
    }

    /// In thousandths, of a manifest's pod `spec`; `None` means unlimited.
    pub fn of_spec(self, spec: &Node) -> Option<u128> {
        let containers = |field| spec[field].items().iter().cloned().map(Container).collect::<Vec<_>>();
        self.with_own(PodFields(spec), self.of_containers(&containers("initContainers"), &containers("containers")))
    }

    pub fn of_pod(self, pod: &Pod) -> Option<u128> {
        self.with_own(pod.spec(), self.of_containers(&pod.init_containers, &pod.containers))
    }

    /// A pod may ask for more than its `containers` do.
    fn with_own(self, pod: PodFields<'_>, containers: Option<u128>) -> Option<u128> {
        let amount = |amounts: &Node| Amount::of(&amounts[self.resource()]).unwrap_or_default().0;
        let limit = if let Self::Limit(_) = self { amount(pod.resources().limits()) } else { 0 };
        Some(containers?.max(limit).max(amount(pod.resources().requests())).saturating_add(amount(pod.overhead())))
    }

    /// As the scheduler counts: all that runs together, or the biggest init container with the sidecars before it.
    pub fn of_containers(self, inits: &[Container], containers: &[Container]) -> Option<u128> {
        let (mut running, mut peak) = (0, 0);
        for init in inits {
            let with_init = self.of(init)?.0.saturating_add(running);
            peak = peak.max(with_init);
            if init.is_sidecar() {
                running = with_init;
            }
        }
        let all = containers.iter().try_fold(running, |sum, container| Some(self.of(container)?.0.saturating_add(sum)));
        Some(all?.max(peak))
    }
}

/// In thousandths; `None` means unlimited.
impl Runner {
    /// One runner pod, with its job pod in the kubernetes modes.
    pub fn each(&self, measure: Measure<'_>) -> Option<u128> {
        let of_pod = |pod: &Pod| measure.of_pod(pod);
        Some(of_pod(&self.pod)?.saturating_add(self.job.as_ref().map_or(Some(0), of_pod)?))
    }

    /// An idle runner has no job pod.
    pub fn idle(&self, count: u32, measure: Measure<'_>) -> Option<u128> {
        times(measure.of_pod(&self.pod), Some(count))
    }

    pub fn at_full_scale(&self, measure: Measure<'_>) -> Option<u128> {
        times(self.each(measure), self.maximum())
    }
}

/// `count` of `each`; `None` means unlimited.
pub fn times(each: Option<u128>, count: Option<u32>) -> Option<u128> {
    match (each, count) {
        (Some(0), _) | (_, Some(0)) => Some(0),
        (each, count) => Some(each?.saturating_mul(count?.into())),
    }
}
