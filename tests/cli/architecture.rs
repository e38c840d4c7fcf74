//! The compiler keeps crates from importing each other in a circle. This does the same for modules.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use runner_fleet_support::*;
use syn::visit::{self, Visit};

/// A module or an item, from the crate's root.
type Path = Vec<String>;

/// Every path into this crate that the source uses.
#[derive(Default)]
struct References {
    current: Path,
    /// The module that uses a path, and that path as it is written.
    written: Vec<(Path, Path)>,
}

impl References {
    fn add_tree(&mut self, mut prefix: Path, tree: &syn::UseTree) {
        match tree {
            syn::UseTree::Path(path) => {
                prefix.push(path.ident.to_string());
                self.add_tree(prefix, &path.tree);
            }
            syn::UseTree::Group(group) => group.items.iter().for_each(|item| self.add_tree(prefix.clone(), item)),
            syn::UseTree::Name(syn::UseName { ident }) | syn::UseTree::Rename(syn::UseRename { ident, .. }) => {
                prefix.push(ident.to_string());
                self.written.push((self.current.clone(), prefix));
            }
            syn::UseTree::Glob(_) => self.written.push((self.current.clone(), prefix)),
        }
    }
}

impl Visit<'_> for References {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.add_tree(Path::new(), &item.tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.written.push((self.current.clone(), path.segments.iter().map(|part| part.ident.to_string()).collect()));
        visit::visit_path(self, path);
    }

    /// A file's own tests may use anything.
    fn visit_item_mod(&mut self, _: &syn::ItemMod) {}
}

/// For each module, which of its children use which others.
type Imports = BTreeMap<Path, BTreeMap<String, BTreeSet<String>>>;

/// `sources` are the text of each module.
fn imports(sources: &BTreeMap<Path, String>) -> Imports {
    let mut references = References::default();
    for (module, text) in sources {
        references.current = module.clone();
        references.visit_file(&syn::parse_file(text).unwrap());
    }
    let is_child =
        |module: &[String], name: &String| sources.contains_key(&[module, std::slice::from_ref(name)].concat());
    // What a module takes from a child, its other children may import from the module itself.
    let reexports: HashMap<_, _> = (references.written.iter())
        .filter(|(module, path)| path.len() > 1 && is_child(module, &path[0]))
        .map(|(module, path)| ((module.as_slice(), path.last().unwrap()), &path[0]))
        .collect();
    let mut imports = Imports::new();
    for (user, path) in &references.written {
        let levels_up = path.iter().take_while(|part| *part == "super").count();
        let target = match path[0].as_str() {
            "crate" => path[1..].to_vec(),
            "super" => [&user[..user.len() - levels_up], &path[levels_up..]].concat(),
            _ => continue,
        };
        let shared = user.iter().zip(&target).take_while(|(one, other)| one == other).count();
        let (parent, Some(from), Some(name)) = (&user[..shared], user.get(shared), target.get(shared)) else {
            continue;
        };
        let to = if is_child(parent, name) { Some(name) } else { reexports.get(&(parent, name)).copied() };
        if let Some(to) = to.filter(|to| *to != from) {
            imports.entry(parent.to_vec()).or_default().entry(from.clone()).or_default().insert(to.clone());
        }
    }
    imports
}

/// Each import that lies on a circle, as `parent: one -> other`.
fn circles(imports: &Imports) -> Vec<String> {
    let mut found = Vec::new();
    for (parent, uses) in imports {
        let reaches = |start: &String, goal: &String| {
            let (mut seen, mut open) = (BTreeSet::new(), vec![start]);
            while let Some(next) = open.pop() {
                open.extend(uses.get(next).into_iter().flatten().filter(|used| seen.insert(*used)));
            }
            seen.contains(goal)
        };
        for (from, used) in uses {
            let back = used.iter().filter(|to| reaches(to, from));
            found.extend(back.map(|to| format!("{}: {from} -> {to}", parent.join("::"))));
        }
    }
    found
}

fn modules_in(package: &std::path::Path) -> BTreeMap<Path, String> {
    let folder = package.join("src");
    let sources = files(&folder).into_iter().filter(|file| file.extension().unwrap() == "rs");
    let module = |file: &std::path::Path| {
        let parts = file.strip_prefix(&folder).unwrap().with_extension("");
        let parts = parts.iter().map(|part| part.to_str().unwrap().to_owned());
        parts.filter(|part| part != "mod" && part != "lib").collect()
    };
    sources.map(|file| (module(&file), read(file))).collect()
}

#[test]
fn no_module_has_children_that_import_each_other_in_a_circle() {
    let products = folders(&root().join("crates")).into_iter().filter(|folder| !folder.ends_with("support"));
    for package in products.chain([root().to_owned()]) {
        let imports = imports(&modules_in(&package));
        assert!(!imports.is_empty(), "{}", package.display());
        assert_eq!(circles(&imports), [""; 0]);
    }
}

#[test]
fn a_circle_is_found_however_it_is_written() {
    for back in ["use super::one_file::A;", "use super::{A, B};", "fn f() { crate::part::one_file::g(); }"] {
        let sources = [
            ("part", "pub use one_file::A; pub struct B;"),
            ("part one_file", "use super::{B, other::{self, C}};"),
            ("part other", back),
        ];
        let sources = sources.map(|(path, text)| (path.split(' ').map(str::to_owned).collect(), text.to_owned()));
        assert_eq!(
            circles(&imports(&sources.into())),
            ["part: one_file -> other", "part: other -> one_file"],
            "{back}"
        );
    }
}
