//! The modules depend on each other as `docs/architecture.md` says.

use std::path::PathBuf;

use crate::support::*;

#[test]
fn no_module_imports_from_one_below_it() {
    let library = read("src/lib.rs");
    let modules: Vec<_> = library.lines().filter_map(|line| line.strip_prefix("mod ")?.strip_suffix(';')).collect();
    for (position, module) in modules.iter().enumerate() {
        let folder = root().join("src").join(module);
        for file in if folder.is_dir() { files(&folder) } else { vec![folder.with_extension("rs")] } {
            for path in read(&file).split("crate::").skip(1) {
                let end =
                    if path.starts_with('{') { path.find('}') } else { path.find(|c: char| !c.is_ascii_lowercase()) };
                let backwards = path[..end.unwrap()]
                    .split(|c: char| !c.is_ascii_lowercase())
                    .find(|used| modules[position + 1..].contains(used));
                assert_eq!(backwards, None, "{}", file.display());
            }
        }
    }
}

#[test]
fn the_files_of_the_core_modules_import_each_other_in_no_circle() {
    for module in ["api", "schema", "krm"] {
        let stem = |file: &PathBuf| file.file_stem().unwrap().to_str().unwrap().to_owned();
        let mut left: Vec<_> =
            files(&root().join("src").join(module)).iter().map(|file| (stem(file), read(file))).collect();
        while !left.is_empty() {
            let is_left = |word: &str| left.iter().any(|(name, _)| name == word);
            let imports = |line: &str| line.split(|c: char| !c.is_alphanumeric() && c != '_').any(is_left);
            let is_leaf = |(_, text): &(String, String)| {
                !text.lines().filter_map(|line| line.strip_prefix("use super::")).any(imports)
            };
            let leaf = left.iter().position(is_leaf).unwrap_or_else(|| panic!("{module} has a circle"));
            left.remove(leaf);
        }
    }
}

#[test]
fn the_parts_of_cluster_import_only_from_those_above_them() {
    for (folder, path) in [("src/cluster", "cluster::"), ("src/cluster/apply", "apply::")] {
        let (folder, declared) = (root().join(folder), read(format!("{folder}/mod.rs")));
        let parts = Vec::from_iter(
            declared.lines().filter_map(|line| line.trim_start_matches("pub ").strip_prefix("mod ")?.strip_suffix(';')),
        );
        assert!(parts.len() > 10);
        for (position, part) in parts.iter().enumerate() {
            let own = folder.join(part);
            let (files, start) =
                if own.is_dir() { (files(&own), path) } else { (vec![own.with_extension("rs")], "super::") };
            for file in files {
                let is_used =
                    |later: &&&str| [":", ";"].iter().any(|end| read(&file).contains(&format!("{start}{later}{end}")));
                assert_eq!(parts[position + 1..].iter().find(is_used), None, "{}", file.display());
            }
        }
    }
}
