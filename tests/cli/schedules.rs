//! Schedules, pauses and the agent, as far as no cluster is needed.

use runner_fleet_support::*;

const AGENT: &str = "agent: {image: registry.example.com/runner-fleet:1}";
const OFFICE: &str = "office: {days: [mon-fri], from: '07:00', to: '19:00', minRunners: 10}";
const SCHEDULE: &str = "runnerfleet.dev/schedule";

/// `settings` go beside the schedule.
fn scheduled(windows: &str, settings: &str) -> String {
    format!("{{{AGENT}, defaults: {{schedule: {{timeZone: Europe/Berlin, windows: {{{windows}}}}}, {settings}}}}}")
}

fn list(spec: &str, flags: &[&str]) -> Value {
    yaml(&run(&[&["list", "-", "--format=json"], flags].concat(), to_yaml(&fleet(spec))).ok().stdout)[0].take()
}

fn plan(old: &str, new: &str) -> Run {
    let folder = Folder::with(&[("old.yaml", &to_yaml(&fleet(old))), ("new.yaml", &to_yaml(&fleet(new)))]);
    folder.run(&["plan", "old.yaml", "new.yaml"]).ok()
}

#[test]
fn the_minimum_at_a_time_is_that_of_the_design() {
    let windows = format!(
        "{OFFICE}, lunch: {{from: '12:00', to: '13:00', minRunners: 4}}, night: {{days: [fri], from: '22:00', to: '02:00', minRunners: 6}},
         holidays: {{dates: [2026-12-24..2027-01-01, '2027-05-03'], minRunners: 0}}"
    );
    let spec = scheduled(&windows, "minRunners: 1");
    for (time, minimum) in [
        ("2027-01-04T06:59:59+01:00", 1),
        ("2027-01-04T06:00:00Z", 10),
        ("2027-07-05T05:00:00Z", 10),
        ("2027-01-04T12:30:00+01:00", 10),
        ("2027-01-04T19:00:00+01:00", 1),
        ("2027-01-10T12:30:00+01:00", 4),
        ("2027-01-09T01:59:00+01:00", 6),
        ("2027-01-08T01:00:00+01:00", 1),
        ("2027-01-01T23:59:00+01:00", 0),
        ("2027-01-02T00:00:00+01:00", 6),
        ("2027-05-03T09:00:00+02:00", 0),
    ] {
        assert_eq!(list(&spec, &["--at", time])["minRunners"], minimum, "{time}");
    }
    assert_eq!(list(&spec, &[])["minRunners"], 10);
    run(&["list", "-", "--at", "2027-01-04 09:00"], "").exits(2).says(&["RFC 3339"]);
}

#[test]
fn a_set_carries_its_schedule_and_no_minimum() {
    let set = set(&scheduled(OFFICE, "minRunners: 1"));
    assert!(set["spec"].get("minRunners").is_none());
    // Clusters keep this text.
    let stored = r#"{"minRunners":1,"timeZone":"Europe/Berlin","windows":{"office":{"days":["mon-fri"],"from":"07:00","minRunners":10,"to":"19:00"}}}"#;
    assert_eq!(set["metadata"]["annotations"][SCHEDULE], stored);
}

#[test]
fn no_agent_schedule_or_pause_rolls_a_runner() {
    let plain = set("{defaults: {minRunners: 1}}");
    let specs = [
        format!("{{{AGENT}, defaults: {{minRunners: 1}}}}"),
        scheduled(OFFICE, ""),
        scheduled("all: {minRunners: 2}", ""),
        scheduled(OFFICE, "paused: true"),
    ];
    let [with_agent, office, always, paused] = specs.each_ref().map(|spec| set(spec));
    assert!(
        [&with_agent, &office, &always, &paused].iter().all(|set| set["spec"]["template"] == plain["spec"]["template"])
    );
    // Nor does the listener restart for these two.
    let hash = |set: &Value| set["metadata"]["annotations"]["actions.github.com/values-hash"].clone();
    assert_eq!([hash(&plain), hash(&office)], [hash(&with_agent), hash(&always)]);

    assert_eq!([&paused["spec"]["minRunners"], &paused["spec"]["maxRunners"]], [0, 0]);
    assert!(paused["metadata"]["annotations"].get(SCHEDULE).is_none());
    let listed = list(&specs[3], &[]);
    assert_eq!(
        json!([listed["paused"], listed["minRunners"], listed["maxRunners"], listed["idleHoursPerWeek"]]),
        json!([true, 0, 0, 0])
    );
}

#[test]
fn a_date_means_the_same_however_it_arrives() {
    let annotation = |date: &str| {
        let text =
            to_yaml(&fleet(&scheduled("off: {dates: [DATE], from: TIME, minRunners: 0}", "vars: {day: QUOTED}")));
        let objects = run(
            &["render", "-"],
            text.replace("DATE", date).replace("TIME", "19:00").replace("QUOTED", "'2027-05-01'"),
        )
        .objects();
        find(&objects, SET, "web-small")["metadata"]["annotations"][SCHEDULE].clone()
    };
    for date in ["2027-05-01", "2027-5-1", "'2027-05-01T00:00:00Z'", "<< vars.day >>"] {
        assert_eq!(annotation(date), annotation("'2027-05-01'"), "{date}");
    }
}

#[test]
fn a_bad_schedule_is_refused_at_its_place() {
    for (window, place, words) in [
        ("{days: [monday], minRunners: 1}", "w.days[0]", "`mon-fri`"),
        ("{days: [], minRunners: 1}", "w.days", "never opens"),
        ("{days: [mon], dates: ['2027-01-01'], minRunners: 1}", "w.dates", "both"),
        ("{dates: ['2027-02-30'], minRunners: 1}", "w.dates[0]", "not a date"),
        ("{dates: [12-24], minRunners: 1}", "w.dates[0]", "not a date"),
        ("{dates: ['2027-01-01T09:00:00Z'], minRunners: 1}", "w.dates[0]", "not a date"),
        ("{dates: [2026-12-24..2026-01-01], minRunners: 1}", "w.dates[0]", "ends before"),
        ("{from: '7', minRunners: 1}", "w.from", "24-hour"),
        ("{from: '24:00', minRunners: 1}", "w.from", "24-hour"),
        ("{to: '7:60', minRunners: 1}", "w.to", "24-hour"),
        ("{from: '07:00'}", "windows.w", "minRunners"),
        ("{minRunners: 6}", "w.minRunners", "minimum-above-maximum"),
    ] {
        render(&scheduled(&format!("w: {window}"), "maxRunners: 5")).refused(&[place, words, "1 error"]);
    }
    let spec = scheduled(OFFICE, "");
    render(&spec.replace("Berlin", "Berln")).refused(&["schedule.timeZone", "`Europe/Berlin`"]);
    render(&spec.replace("timeZone: Europe/Berlin,", "")).refused(&["timeZone", "1 error"]);
    render("{agent: {repair: true}}").refused(&["spec.agent", "`image`"]);
    render("{agent: {image: i:1, pod: {restartPolicy: Always}}}").refused(&["agent.pod.restartPolicy"]);
    // A zone that all runners inherit is no schedule.
    assert_eq!(set("{defaults: {minRunners: 2, schedule: {timeZone: UTC}}}")["spec"]["minRunners"], 2);
}

#[test]
fn list_and_plan_show_what_a_schedule_saves() {
    let spec = scheduled(OFFICE, "minRunners: 1");
    assert_eq!(list(&spec, &[])["idleHoursPerWeek"], 60 * 10 + 108);
    run(&["list", "-"], to_yaml(&fleet(&spec)))
        .ok()
        .prints(&["IDLE-HOURS", "week: 708. The schedules save 972 of 1680."]);
    let constant = format!("{{{AGENT}, defaults: {{minRunners: 10}}}}");
    plan(&constant, &spec).prints(&["restart listener", "At idle: runner-hours a week 1680 -> 708."]);
    plan(&spec, &spec.replace("minRunners: 10", "minRunners: 12"))
        .prints(&["windows.office.minRunners: 10 -> 12", "pods 10 -> 12"]);
}

#[test]
fn a_new_runner_widens_no_right_of_the_agents() {
    let with = |more: &str| format!("{{agent: {{image: i:1, {more}}}, defaults: {{runners: {{other: {{}}}}}}}}");
    assert!(!plan("{agent: {image: i:1}}", &with("")).stdout.contains("WIDENS"));
    plan(&with(""), &with("repair: true")).prints(&["WIDENS RIGHTS: may delete `ephemeralrunners"]);
}

#[test]
fn the_agents_name_fits_a_cron_job() {
    let name = |fleet_name: &str| {
        let mut fleet = fleet(&format!("{{{AGENT}}}"));
        fleet["metadata"]["name"] = json!(fleet_name);
        let objects = run(&["render", "-"], fleet.to_string()).objects();
        text(&of_kind(&objects, "CronJob").next().unwrap()["metadata"]["name"]).to_owned()
    };
    let names = [46, 47, 48].map(|length| name(&"a".repeat(length)));
    assert!(names.iter().all(|name| name.len() == 52) && names[1] != names[2], "{names:?}");
}

#[test]
fn only_its_flag_makes_the_agent_use_a_pods_account() {
    let agent =
        |flags: &[&str]| Run::of(command(binary()).arg("agent").args(flags).env_remove("KUBERNETES_SERVICE_HOST"), "");
    agent(&[]).refused(&["kubeconfig"]);
    agent(&["--in-cluster"]).refused(&["KUBERNETES_SERVICE_HOST is not set"]);
    agent(&["--in-cluster", "--kubeconfig=x"]).exits(2);
}
