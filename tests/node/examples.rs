//! The examples that say that they have run on a node.

use runner_fleet_support::*;

use crate::scenario::*;

fn example(name: &str) -> Scenario {
    let mut spec = yaml(&read(format!("examples/{name}/fleet.yaml")))["spec"].take();
    spec["defaults"]["namespace"] = json!(name);
    Scenario::start(name, &spec)
}

/// The `run` of each step of the example's workflow.
fn steps(name: &str) -> String {
    let workflow = yaml(&read(format!("examples/{name}/workflow.yaml")));
    items(&workflow["jobs"]["build"]["steps"])
        .iter()
        .filter_map(|step| step["run"].as_str())
        .collect::<Vec<_>>()
        .join("\n")
}

const DOCKERFILE: &str = r#"mkdir root; curl --silent "${JOB%/runners/*}/busybox.tar" | tar -x -C root
    printf "FROM scratch\nCOPY root /\nRUN echo built >/file\n" >Dockerfile"#;

#[test]
fn layers_and_tools_outlive_a_job() {
    let scenario = example("caches");
    let build = format!("{DOCKERFILE}\nexport BUILDKIT_PROGRESS=plain\n{}", steps("caches"));
    let first = scenario.run(&format!("{build}\nmkdir -p $RUNNER_TOOL_CACHE; echo tool >$RUNNER_TOOL_CACHE/go"));
    let second = scenario.run(&format!("{build}\ngrep tool $RUNNER_TOOL_CACHE/go"));
    assert!(!first.contains("CACHED") && second.contains("CACHED"), "{first}\n{second}");
}

#[test]
fn an_image_is_built_with_no_privileged_container() {
    let scenario = example("image-build");
    assert!(!scenario.cluster.folder.run(&["render", "image-build.yaml"]).ok().stdout.contains("privileged"));
    let image = yaml(&read("examples/image-build/workflow.yaml"))["jobs"]["build"]["container"].take();
    let (start, steps) = (format!("start_container {}", text(&image)), steps("image-build"));
    let log = scenario.run(&format!("{DOCKERFILE}\n{start}\nin_container '{steps}'"));
    assert!(log.contains("Successfully tagged localhost/web"), "{log}");
}
