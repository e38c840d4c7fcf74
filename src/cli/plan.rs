use std::path::PathBuf;

use clap::{Args, ValueEnum};
use runner_fleet_core::diagnostic::{Diagnostics, Reported};
use runner_fleet_core::inspect::plan::{self, Action};

use super::Output;
use super::load::{Reading, require_team};
use super::sides::{Pair, Sides};

/// Say what will happen when NEW is applied over OLD
///
/// Exits with 1, and gives the safe steps, if that would destroy or strand a scale set at GitHub. Unless an environment
/// is chosen, it covers each in turn. In two trees, it compares the kustomizations that have the same folder.
#[derive(Args)]
#[command(after_help = "Examples:
  git show HEAD:fleet.yaml | runner-fleet plan - fleet.yaml
  helm get manifest web -n arc-runners | runner-fleet plan - fleet.yaml
  runner-fleet plan base/fleet fleet --format markdown --fail-on delete,rights")]
pub(super) struct Plan {
    /// What is applied now: fleets or manifests, Helm's too, in a file, a folder or -
    old: PathBuf,
    /// What is about to be
    #[cfg_attr(feature = "cluster", arg(required_unless_present = "live"))]
    #[cfg_attr(not(feature = "cluster"), arg(required = true))]
    new: Option<PathBuf>,
    /// Team files, for a side that has none of its own
    teams: Vec<PathBuf>,
    #[command(flatten)]
    reading: Reading,
    /// Only what concerns this team's runners
    #[arg(long, value_name = "NAME")]
    #[cfg_attr(feature = "cluster", arg(conflicts_with = "live"))]
    team: Option<String>,
    /// Markdown is for a pull request
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Exit with 1 for these changes too
    #[arg(long, value_enum, value_delimiter = ',', value_name = "CHANGES")]
    fail_on: Vec<Danger>,
    /// Take the cluster as OLD, by a server-side dry run; the paths are all NEW
    #[cfg(feature = "cluster")]
    #[arg(long)]
    live: bool,
    #[cfg(feature = "cluster")]
    #[command(flatten)]
    target: super::cluster::target::Target,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    #[default]
    Text,
    Markdown,
    Json,
}

#[derive(Clone, Copy, ValueEnum)]
enum Danger {
    /// An object goes, other than a generated file or a part of the guard that is no longer needed
    Delete,
    /// A set is deleted and made again
    Recreate,
    /// Something may do more than before
    Rights,
}

impl Plan {
    pub(super) fn run(self, diagnostics: &mut Diagnostics) -> Result<Output, Reported> {
        let plans = self.plans(diagnostics)?;
        let has = |plan: &plan::Plan, danger: &Danger| match danger {
            Danger::Delete => plan.deletes(),
            Danger::Recreate => plan.has(Action::Recreate),
            Danger::Rights => plan.widens_rights(),
        };
        let fails = |plan: &plan::Plan| {
            plan.has(Action::Unsafe) || self.fail_on.iter().any(|danger| plan.is_unknown || has(plan, danger))
        };
        let text = match self.format {
            Format::Text => plan::text(&plans),
            Format::Markdown => plan::markdown(&plans),
            Format::Json => format!("{:#}\n", plan::json(&plans)),
        };
        Ok(Output { text, passed: !plans.iter().any(fails) })
    }

    fn plans(&self, diagnostics: &mut Diagnostics) -> Result<Vec<plan::Plan>, Reported> {
        #[cfg(feature = "cluster")]
        if self.live {
            let paths: Vec<_> = [&self.old].into_iter().chain(&self.new).chain(&self.teams).cloned().collect();
            let desired = self.target.desired(&paths, &self.reading, diagnostics)?;
            let plan = self
                .target
                .connection
                .with(None, diagnostics, |cluster| runner_fleet_cluster::apply::plan(cluster, &desired));
            return Ok(vec![plan?]);
        }
        let sides =
            Sides::read(std::slice::from_ref(&self.old), self.new.as_slice(), &self.teams, &self.reading, diagnostics);
        let Sides { old, new } = &sides;
        require_team(self.team.as_deref(), old.teams().chain(new.teams()), diagnostics)?;
        if !old.sources.has_environments() && !old.has_built_environments && !new.has_built_environments {
            new.sources.require_choice_applies(diagnostics)?;
        }
        diagnostics.extend(new.sources.passed_over_environments());
        let plan = |pair: Pair<'_>| {
            let before = old.side_despite_errors(pair.old, diagnostics);
            let after = new.side(pair.new, diagnostics)?;
            let mut plan = match (&before, &self.team) {
                (None, _) => plan::Plan::unknown(),
                (Some(before), None) => plan::Plan::new(before, &after),
                (Some(before), Some(team)) => plan::Plan::for_team(before, &after, team),
            };
            plan.environment = pair.name.map(str::to_owned);
            Ok(plan)
        };
        let plans = sides.pairs().into_iter().map(plan).collect::<Result<_, _>>()?;
        diagnostics.all_clear().map(|()| plans)
    }
}
