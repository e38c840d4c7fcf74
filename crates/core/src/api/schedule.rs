//! `schedule`, and the agent that follows it.
#![allow(dead_code, reason = "a field that stays a tree is here for the schema")]

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::pod::{Pod, Tree};

/// A minimum that changes with the time. Outside all windows, the runner's own `minRunners` counts.
#[derive(Debug, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Schedule {
    /// The zone whose clocks the windows follow, such as `Europe/Berlin` or `UTC`.
    time_zone: String,
    /// Windows by any name. If several are open, one with `dates` wins, and then the highest minimum.
    windows: Option<BTreeMap<String, Window>>,
}

/// A time during which a runner has another minimum. With neither `days` nor `dates`, it opens every day.
#[derive(Debug, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Window {
    /// Idle runners to keep ready while it is open.
    #[schemars(range(max = i32::MAX))]
    min_runners: u32,
    /// The days of the week on which it opens: `mon` to `sun`, or a range such as `mon-fri`.
    days: Option<Vec<String>>,
    /// The dates on which it opens: `2027-05-01`, or a range such as `2026-12-24..2027-01-01` with both ends inside.
    dates: Option<Vec<Dates>>,
    /// When it opens, such as `"07:00"`. Default: at the start of the day.
    from: Option<String>,
    /// When it closes. If this is not after `from`, that is on the next day. Default: at the end of the day.
    to: Option<String>,
}

#[derive(Debug, JsonSchema)]
#[schemars(inline, extend("x-date" = true))]
struct Dates(String);

/// A CronJob that runs `runner-fleet agent` every five minutes.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("required" = ["image"]))]
pub struct Agent {
    /// Your build of runner-fleet's image.
    image: Tree<String>,
    /// Also make the repairs of `doctor` that can lose no job. Default: false.
    pub repair: bool,
    /// Where it runs. No kubernetes-mode runner may be there. Default: the controller's.
    pub namespace: Option<String>,
    /// Its pod, apart from the container.
    pod: Tree<Pod>,
}
