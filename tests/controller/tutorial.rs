//! The tutorial's commands, as they stand.

use runner_fleet_support::world::*;
use runner_fleet_support::*;

#[test]
fn it_leads_to_a_first_job() {
    let world = World::start("0.15.1");
    world.kubectl("delete crds --all").ok();
    world.shell("openssl genrsa -out KEY.pem 2048").ok();
    let page = read("docs/tutorial.md");
    assert!(page.split_whitespace().count() < 800);
    // These two would reach GitHub.
    let local_crds = format!("cat {}/*", crds("0.15.1").display());
    let scripts =
        code_blocks(&page).into_iter().filter(|(language, script)| *language == "sh" && !script.contains("cargo"));
    for (_, script) in scripts {
        world
            .shell(
                &script.replace("https://github.com", &world.github.url).replace("kubectl kustomize crds", &local_crds),
            )
            .ok();
        if script.contains("runner-fleet apply") {
            world.settle();
        }
    }
    let job = world.start_job("web-small");
    world.tool("status fleet.yaml").ok().prints(&["running"]);
    world.finish(job);
    world.assert_never_denied();
}
