//! Decides whether the sets survive a change of ARC's minor version.
//!
//! A controller deletes every set of another version. So the sets survive only if no such controller has the right to
//! delete them.

use std::collections::BTreeSet;

use itertools::Itertools;
use k8s_openapi::api::authorization::v1::{ResourceAttributes, SubjectAccessReview, SubjectAccessReviewSpec};
use k8s_openapi::api::rbac::v1::Subject;
use runner_fleet_core::arc::{self, ControllerPod, Version, key, rights};
use runner_fleet_core::kubernetes::{Kind, ObjectId};
use runner_fleet_core::render::Stage;
use runner_fleet_core::yaml::Node;
use smol_str::SmolStr;

use super::versions::{MinorUpgrade, is_changing};
use crate::api::{Cluster, Error, Request, Verb};
use crate::desired::Desired;
use crate::live::Live;
use crate::snapshot::Snapshot;
use crate::survey::{EVERYWHERE, Survey, distinct};

/// Each text gives the reason: what allows a controller to delete sets, or why else they have to be deleted.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum SetSurvival {
    /// No controller will see a set of another version.
    #[default]
    NotAtStake,
    Kept,
    /// Only the fleet's own roles allow the deletion, and applying the fleet removes that right.
    AfterRoleUpdate,
    /// The plan has promised to keep the sets, but the server says that the controller may still delete them.
    InDoubt(String),
    Lost(String),
}

impl SetSurvival {
    pub fn keeps_sets(&self) -> bool {
        !matches!(self, Self::Lost(_))
    }

    /// `earlier` is the answer of the run's last look. A run that has promised to keep the sets never deletes them.
    pub fn read(
        survey: &mut Survey<'_>,
        cluster: &Cluster<'_>,
        desired: &Desired,
        earlier: &Self,
    ) -> Result<Self, Error> {
        let questions: Vec<_> = encounters(desired, &survey.snapshot).into_iter().collect();
        let mut answers = Vec::new();
        for answer in cluster.send_each(&questions.iter().map(Encounter::review).collect::<Vec<_>>()) {
            answers.push(match answer {
                Ok(reviews) => reviews.first().map(|review| review.tree()["status"]["allowed"].is_true()),
                Err(Error::Forbidden(_) | Error::NotServed { .. }) => None,
                Err(error) => return Err(error),
            });
        }
        let open: Vec<_> = questions.iter().zip(answers).filter(|(_, is_allowed)| *is_allowed != Some(false)).collect();
        if !open.is_empty() {
            survey.list(Kind::CLUSTER_BINDING, EVERYWHERE)?;
            survey.list(Kind::BINDING, &distinct(open.iter().map(|(encounter, _)| encounter.namespace.clone())))?;
            let roles = open.iter().flat_map(|(encounter, _)| encounter.roles(&survey.snapshot)).map(|(_, role)| role);
            let kind = |role: &ObjectId| if role.namespace.is_empty() { Kind::CLUSTER_ROLE } else { Kind::ROLE };
            let requests: Vec<_> = roles.sorted().dedup().map(|id| Request::get(kind(&id), &id)).collect();
            survey.get_if_allowed(&requests)?;
        }
        let now = if questions.is_empty() { Self::NotAtStake } else { judge(desired, &survey.snapshot, &open) };
        Ok(match (now, earlier) {
            (Self::Lost(why), Self::Kept | Self::AfterRoleUpdate | Self::InDoubt(_)) => Self::InDoubt(why),
            (now, _) => now,
        })
    }
}

/// `open` holds the encounters in which the controller may have the right to delete, each with the server's answer if
/// it gave one.
fn judge(desired: &Desired, snapshot: &Snapshot, open: &[(&Encounter, Option<bool>)]) -> SetSurvival {
    if let Some(MinorUpgrade { from, to, .. }) =
        MinorUpgrade::of(desired, snapshot).filter(|upgrade| upgrade.to.cannot_follow(upgrade.from))
    {
        return SetSurvival::Lost(format!("ARC {to} cannot take over what {from} has made"));
    }
    let mut own_roles = desired.objects.values().filter(|manifest| manifest.stage == Stage::Controller);
    if let Some(role) = own_roles.find(|role| rights::lets_delete_sets(&role.tree)) {
        return SetSurvival::Lost(format!("{} of these manifests lets the controller delete sets", role.id));
    }
    let mut survival = SetSurvival::Kept;
    for (encounter, is_allowed) in open {
        let lets_delete = |(_, role): &(&Live, ObjectId)| {
            snapshot.get(role).is_some_and(|role| rights::lets_delete_sets(role.tree()))
        };
        let grants: Vec<_> = encounter.roles(snapshot).filter(lets_delete).collect();
        let is_narrowed =
            |role: &ObjectId| desired.objects.get(role).is_some_and(|wanted| !rights::lets_delete_sets(&wanted.tree));
        let is_known = |(_, role): (&Live, ObjectId)| snapshot.get(&role).is_some() || snapshot.lacks(&role);
        let sees_all = snapshot.sees(Kind::CLUSTER_BINDING, "")
            && snapshot.sees(Kind::BINDING, &encounter.namespace)
            && encounter.roles(snapshot).all(is_known);
        if let Some((binding, _)) = grants.iter().find(|(_, role)| !is_narrowed(role)) {
            return SetSurvival::Lost(format!("{} lets the controller delete sets", binding.id));
        } else if is_allowed.is_none() && !sees_all {
            return SetSurvival::Lost("this account cannot ask whether the controller may delete sets".to_owned());
        } else if !grants.is_empty() {
            survival = SetSurvival::AfterRoleUpdate;
        } else if is_allowed.is_some() {
            return SetSurvival::Lost(format!("the cluster lets {} delete sets", encounter.account));
        }
    }
    survival
}

/// A controller's account, and a namespace in which that controller meets a set of another version.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Encounter {
    account: ObjectId,
    namespace: SmolStr,
}

/// The encounters that can happen at any moment of the run. One that already exists, with a controller that the run
/// leaves alone, is no new risk and is left out.
fn encounters(desired: &Desired, snapshot: &Snapshot) -> BTreeSet<Encounter> {
    let wanted: Vec<_> = desired.sets().map(|set| (&set.id, set.label(key::VERSION))).collect();
    let mut found = BTreeSet::new();
    let mut add = |home: &str, pod: ControllerPod<'_>, version: Option<Version>, sets: &[(&ObjectId, &str)]| {
        let is_other = |label: &str| version.is_some_and(|version| !version.spares(label));
        let met = sets.iter().filter(|(id, label)| pod.serves(&id.namespace) && is_other(label));
        found.extend(met.map(|(id, _)| Encounter {
            account: Kind::ACCOUNT.id(home, pod.account()),
            namespace: id.namespace.clone(),
        }));
    };
    for live in snapshot.controllers().filter(|controller| controller.is_active()) {
        add(&live.id.namespace, live.pod(), live.version(), &wanted);
    }
    for (manifest, pod) in desired.controllers().filter_map(|wanted| Some((wanted, wanted.as_controller()?))) {
        let meets_anew = is_changing(manifest, snapshot);
        let live = snapshot
            .sets()
            .filter(|set| !set.is_terminating() && (meets_anew || desired.objects.contains_key(&set.id)));
        let live: Vec<_> = live.map(|set| (&set.live.id, set.live.label(key::VERSION))).collect();
        add(&manifest.id.namespace, pod, manifest.arc_version(), &live);
    }
    found
}

impl Encounter {
    fn user(&self) -> String {
        format!("system:serviceaccount:{}:{}", self.account.namespace, self.account.name)
    }

    fn groups(&self) -> [String; 3] {
        let own = format!("system:serviceaccounts:{}", self.account.namespace);
        [own, "system:serviceaccounts".to_owned(), "system:authenticated".to_owned()]
    }

    /// Asks the server whether the account may delete sets. Its answer also covers authorizers other than RBAC.
    fn review(&self) -> Request {
        let resource_attributes = Some(ResourceAttributes {
            group: Some(arc::GROUP.to_owned()),
            resource: Some(rights::SETS.to_owned()),
            verb: Some("delete".to_owned()),
            namespace: Some(self.namespace.to_string()),
            ..ResourceAttributes::default()
        });
        let (user, groups) = (Some(self.user()), Some(self.groups().into()));
        let spec = SubjectAccessReviewSpec { user, groups, resource_attributes, ..SubjectAccessReviewSpec::default() };
        Request::write(Verb::Create, &Node::from_typed(&SubjectAccessReview { spec, ..Default::default() })).dry_run()
    }

    /// Each binding that holds for the account in the namespace, with its role.
    fn roles<'a>(&'a self, snapshot: &'a Snapshot) -> impl Iterator<Item = (&'a Live, ObjectId)> {
        let is_meant = move |binding: &Live, subject: &Subject| match subject.kind.as_str() {
            "Group" => self.groups().contains(&subject.name),
            "User" => subject.name == self.user(),
            _ => {
                self.account
                    == Kind::ACCOUNT.id(subject.namespace.as_deref().unwrap_or(&binding.id.namespace), &subject.name)
            }
        };
        let here = snapshot.of(Kind::BINDING).filter(|binding| binding.id.namespace == self.namespace);
        let bindings = snapshot.of(Kind::CLUSTER_BINDING).chain(here);
        let bindings =
            bindings.filter(move |binding| binding.subjects().iter().any(|subject| is_meant(binding, subject)));
        bindings.map(|binding| (binding, runner_fleet_core::references::role_of(&binding.id, binding.tree())))
    }
}
