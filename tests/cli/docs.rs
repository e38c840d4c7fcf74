//! The examples, the schema and the manual stay true.

use std::path::PathBuf;

use runner_fleet_support::*;

fn pages() -> Vec<PathBuf> {
    files(&root().join("docs"))
        .into_iter()
        .chain([root().join("README.md"), root().join("CHANGELOG.md"), root().join("examples/README.md")])
        .collect()
}

fn example_fleets() -> Vec<PathBuf> {
    let fleets: Vec<_> =
        files(&root().join("examples")).into_iter().filter(|file| file.ends_with("fleet.yaml")).collect();
    assert!(fleets.len() > 10);
    fleets
}

#[test]
fn the_schema_is_current_and_alone_judges_a_fleet() {
    let printed = run(&["schema"], "").ok().stdout;
    assert_stored("function-config/runnerfleet.schema.json", &printed);
    let schema: Value = serde_json::from_str(&printed).unwrap();
    let validator = jsonschema::validator_for(&schema).unwrap();
    for file in example_fleets().into_iter().chain(
        ["tests/cases/everything/fleet.yaml", "examples/company/fleet/teams/web.yaml"].map(|file| root().join(file)),
    ) {
        assert_eq!(
            validator.validate(&yaml(&read(&file))).map_err(|error| error.to_string()),
            Ok(()),
            "{}",
            file.display()
        );
    }
    for settings in [
        "{maxRuners: 1}",
        "{maxRunners: -1}",
        "{maxRunners: '4'}",
        "{maxRunners: many}",
        "{containerMode: dnid}",
        "{enabled: 'yes'}",
        "{enabled: maybe}",
        "{pod: {containers: []}}",
        "{containers: {runner: {env: {A: 1.5}}}}",
        "{containers: {runner: {env: {A: 1}}}}",
        "{containers: [{image: i}]}",
        "{containers: [{name: runner}]}",
        "{containerDefaults: {resources: {limits: {memory: 4GB}}}}",
        "{containerDefaults: {resources: {limits: {cpu: 0.5}}}}",
        "{labels: null}",
        "{maxRunners: << vars.most >>, containerMode: <<vars.mode>>}",
        "{vars: {a: 1.5}}",
        "{vars: {a: [b]}}",
        "{runners: {small: null}}",
    ] {
        let spec = format!("{{overrides: {{enabled: false}}, defaults: {settings}}}");
        assert_eq!(
            validator.is_valid(&fleet(&spec)),
            render(&spec).code == 0,
            "the schema and the reader disagree on {settings}"
        );
    }
    for spec in ["{arcVersion: latest}", "{defaults: {containerDefaults: {resources: {limits: {memroy: 1Gi}}}}}"] {
        assert_eq!((validator.is_valid(&fleet(spec)), render(spec).code), (false, 1), "{spec}");
    }
}

#[test]
fn every_example_is_free_of_warnings() {
    for file in example_fleets() {
        let teams = Some(file.with_file_name("teams")).filter(|teams| teams.exists());
        let paths: Vec<_> = [&file].into_iter().chain(&teams).map(|path| path.to_str().unwrap()).collect();
        run(&[&["check", "--strict"], &paths[..]].concat(), "").ok();
    }
}

/// A `yaml` block is a whole fleet or part of a `spec`. Other YAML says what it is after the language.
#[test]
fn the_yaml_in_the_manual_renders() {
    for page in pages().iter().filter(|page| !page.ends_with("rules.md")) {
        for (language, block) in
            code_blocks(&read(page)).into_iter().filter(|(language, _)| language.starts_with("yaml"))
        {
            let parsed = yaml(&format!("{block}\n"));
            if language == "yaml" {
                let fleet = if parsed["kind"] == "RunnerFleet" { parsed } else { fleet(block) };
                let run = run(&["check", "-"], fleet.to_string());
                assert_eq!(run.code, 0, "{}:\n{block}\n{}", page.display(), run.stderr);
            }
        }
    }
}

/// Most need a cluster or files of the user's, so their words are checked against each command's help.
#[test]
fn the_commands_in_the_manual_exist() {
    let mut checked = 0;
    for page in pages() {
        let text = read(&page);
        let scripts = code_blocks(&text)
            .into_iter()
            .filter(|(language, _)| *language == "sh")
            .map(|(_, script)| script.replace("\\\n", " "));
        for script in scripts {
            for call in script.split(['\n', '|', ';', '&']).filter_map(|call| call.trim().strip_prefix("runner-fleet "))
            {
                let words: Vec<_> = call.split(['>', '#']).next().unwrap().split_whitespace().collect();
                let command = &words[..if words[0] == "argocd" { 2 } else { 1 }];
                let flags: Vec<_> = words.iter().copied().filter(|word| word.starts_with("--")).collect();
                run(&[command, &["--help"]].concat(), "").ok().prints(&flags);
                checked += 1;
            }
        }
    }
    assert!(checked > 20);
}

/// A `console` block is a command and all that it prints.
#[test]
fn the_transcripts_in_the_manual_are_true() {
    for page in pages() {
        for (_, block) in code_blocks(&read(&page)).into_iter().filter(|(language, _)| *language == "console") {
            let (call, expected) = block.split_once('\n').unwrap();
            let run = run(&call.strip_prefix("$ runner-fleet ").unwrap().split(' ').collect::<Vec<_>>(), "");
            assert_eq!(format!("{}{}", run.stdout, run.stderr).trim_end(), expected, "{}", page.display());
        }
    }
}

/// GitHub makes a heading's anchor from its words, in lower case and without punctuation.
fn has_heading(page: &str, anchor: &str) -> bool {
    page.lines().filter(|line| line.starts_with('#')).any(|heading| {
        let words = heading.replace(|c: char| !c.is_alphanumeric() && !" -_".contains(c), "");
        words.trim().to_lowercase().replace(' ', "-") == anchor
    })
}

#[test]
fn links_lead_somewhere_and_the_readme_lists_every_page() {
    for page in pages() {
        let text = read(&page);
        let links = text.split("](").skip(1).map(|rest| rest.split(')').next().unwrap());
        for link in links.filter(|link| !link.starts_with("http")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            assert!(target.exists(), "{}: {link}", page.display());
            assert!(anchor.is_empty() || has_heading(&read(&target), anchor), "{}: {link}", page.display());
        }
    }
    for page in files(&root().join("docs")) {
        assert!(
            read("README.md").contains(&format!("](docs/{})", page.file_name().unwrap().display())),
            "{}",
            page.display()
        );
    }
}

#[test]
fn the_reference_has_each_key_of_ours_on_a_set() {
    let reference = read("docs/reference.md");
    for set in of_kind(&run(&["render", "tests/cases/everything/fleet.yaml"], "").objects(), SET) {
        let maps = [&set["metadata"]["labels"], &set["metadata"]["annotations"]];
        for key in
            maps.iter().flat_map(|map| map.as_object().unwrap().keys()).filter(|key| key.starts_with("runnerfleet"))
        {
            assert!(reference.contains(&format!("`{key}`")), "{key}");
        }
    }
}

#[test]
fn the_team_in_the_manual_renders_under_its_terms() {
    let page = read("docs/teams.md");
    let blocks = code_blocks(&page);
    let folder = Folder::with(&[("fleet.yaml", &to_yaml(&fleet(blocks[0].1))), ("web.yaml", blocks[1].1)]);
    assert_eq!(place_and_limit(find(&folder.run(&["render", "."]).objects(), SET, "web-build")), "ci-web/web-build 20");
}

#[cfg(feature = "cluster")]
#[test]
fn the_runbook_names_every_problem() {
    let runbook = read("docs/troubleshooting.md");
    for problem in runner_fleet_cluster::doctor::Problem::ALL {
        assert!(runbook.contains(&format!("`{}`", problem.name())), "{}", problem.name());
    }
}
