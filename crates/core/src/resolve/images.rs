//! What becomes of an image: kustomize's `images` change it first, and then `spec.registries`.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use smol_str::SmolStr;

use super::preset::{DIND_IMAGE, ROOTLESS_IMAGE};
use crate::api::has_placeholder;
use crate::arc;
use crate::diagnostic::{Diagnostics, Path, kind};
use crate::kubernetes::Image;
use crate::yaml::Node;

/// Those that a fleet may use without naming them.
pub const PRESET_IMAGES: [&str; 4] = [arc::RUNNER_IMAGE, arc::CONTROLLER_IMAGE, DIND_IMAGE, ROOTLESS_IMAGE];
/// The variables of ARC and the hooks whose value is an image.
pub const IMAGE_VARIABLES: [&str; 2] = [arc::LISTENER_IMAGE_VARIABLE, arc::RUNNER_IMAGE_VARIABLE];

/// What kustomize made of the images that the first pass listed for it.
#[derive(Default)]
pub struct ImageChanges {
    /// By the image as it was listed. Each name is there with [`Self::ANY_TAG`] too.
    pub became: HashMap<SmolStr, SmolStr>,
    /// The images and variables that a patch has set since then.
    pub patched: HashSet<Path>,
}

impl ImageChanges {
    /// No real image has this tag, so what becomes of it shows what `images` does to any tag.
    pub const ANY_TAG: &str = "runner-fleet-any";

    pub fn with_any_tag(image: &str) -> String {
        format!("{}:{}", Image::new(image).name, Self::ANY_TAG)
    }

    /// Whether `images` can have changed an image of this name, or has given one this name.
    pub fn reaches(&self, name: &str) -> bool {
        self.became.iter().flat_map(|(listed, became)| [listed, became]).any(|image| Image::new(image).name == name)
    }

    fn apply(&self, image: &Node, diagnostics: &mut Diagnostics) -> Option<String> {
        let (text, written) = (image.text(), Image::new(image.text()));
        let probe = self.became.get(Self::with_any_tag(text).as_str())?;
        let (name, version) = (Image::new(probe).name, Image::new(probe).version());
        let suffix = version.strip_prefix(':').and_then(|tag| tag.strip_prefix(Self::ANY_TAG));
        let by_name = match suffix {
            Some("") => format!("{name}{}", written.version()),
            Some(suffix) => format!("{name}:{}{suffix}", written.tag.unwrap_or("latest")),
            None => probe.to_string(),
        };
        let is_patched = || {
            let mut origins = image.origin.variables().iter().chain([&image.origin]);
            origins.any(|origin| self.patched.contains(&origin.path()))
        };
        if !written.version().is_empty() && Image::new(&by_name).version() != written.version() && is_patched() {
            let message = format!("a patch and `images` both set the tag of `{}`", written.name);
            let help = "which came last cannot be seen: keep one of the two, and give `images` only a `newName`";
            diagnostics.push(kind::OVERLAY.at(&image.origin, message, help));
        }
        // An entry of `images` may name an image with its tag.
        let exact = self.became.get(text).filter(|became| *became != text && !written.version().is_empty());
        Some(exact.map_or(by_name, SmolStr::to_string))
    }
}

#[derive(Default)]
pub struct Images {
    pub changes: Rc<ImageChanges>,
    /// Each mirror, by its registry.
    mirrors: HashMap<String, String>,
}

impl Images {
    pub(super) fn new(changes: Rc<ImageChanges>, registries: &Node, diagnostics: &mut Diagnostics) -> Self {
        let mut mirrors = HashMap::new();
        for (key, value) in registries.entries().filter(|(_, mirror)| mirror.is_present()) {
            let (in_registry, mirror) = (format!("{key}/image"), value.text().trim_end_matches('/'));
            let in_mirror = format!("{mirror}/image");
            let (registry, path) = Image::new(&in_registry).registry_and_path();
            if path != "image" && path != "library/image" || !Image::is_registry(key) {
                let help = "write only the registry's host, such as `docker.io` or `ghcr.io`";
                diagnostics.push(kind::INVALID_VALUE.at(&value.origin, format!("`{key}` is not a registry"), help));
            } else if !has_placeholder(mirror) && !Image::new(&in_mirror).is_valid_with_registry() {
                let help = "write its host and any path, with no scheme: `mirror.example.com/hub`";
                diagnostics.push(kind::INVALID_VALUE.at(&value.origin, "this is not a mirror's address", help));
            } else if mirrors.insert(registry, mirror.to_owned()).is_some() {
                let message = format!("`{key}` is another spelling of a registry here");
                diagnostics.push(kind::DUPLICATE_KEY.at(&value.origin, message, "keep one"));
            }
        }
        Self { changes, mirrors }
    }

    fn changes_nothing(&self) -> bool {
        self.mirrors.is_empty() && self.changes.became.is_empty()
    }

    /// `None` if its registry has no mirror.
    pub fn mirrored(&self, text: &str) -> Option<String> {
        let image = Some(Image::new(text)).filter(|image| !self.mirrors.is_empty() && !has_placeholder(image.name))?;
        let (registry, path) = image.registry_and_path();
        Some(format!("{}/{path}{}", self.mirrors.get(&registry).filter(|_| !path.ends_with('/'))?, image.version()))
    }

    /// A Docker daemon has mirrors only of Docker Hub, and only of a whole host.
    pub(super) fn host_that_mirrors_docker_hub(&self) -> Option<&str> {
        self.mirrors.get("docker.io").map(String::as_str).filter(|mirror| !mirror.contains('/'))
    }

    /// `None` if it stays as it is.
    pub(super) fn changed(&self, image: &Node, diagnostics: &mut Diagnostics) -> Option<Node> {
        let text = image.as_str()?;
        let changed = self.changes.apply(image, diagnostics);
        let changed = self.mirrored(changed.as_deref().unwrap_or(text)).or(changed)?;
        (changed != text).then(|| Node::from(changed).at(&image.origin))
    }

    /// `pod` has the keys `containers`, `initContainers` and `volumes`, as maps.
    pub(super) fn apply_to_pod(&self, pod: &mut Node, diagnostics: &mut Diagnostics) {
        if self.changes_nothing() {
            return;
        }
        let before = pod.clone();
        let mut change = |path: &[&str]| pod.set(path, self.changed(before.dig(path), diagnostics));
        for collection in ["containers", "initContainers"] {
            for name in before[collection].keys() {
                change(&[collection, name, "image"]);
                for variable in IMAGE_VARIABLES {
                    change(&[collection, name, "env", variable, "value"]);
                }
            }
        }
        for name in before["volumes"].keys() {
            change(&["volumes", name, "image", "reference"]);
        }
    }

    /// The containers of a user's `objects` are lists, in which kustomize has found each image that is written out.
    pub(super) fn apply_to_objects(&self, objects: &mut Node, diagnostics: &mut Diagnostics) {
        if !self.changes_nothing() {
            each_listed_image(objects, &mut |image| {
                let changed = if image.origin.variables().is_empty() {
                    self.mirrored(image.text()).map(|mirrored| Node::from(mirrored).at(&image.origin))
                } else {
                    self.changed(image, diagnostics)
                };
                image.set(&[], changed);
            });
        }
    }
}

/// Visits `image` in each list of containers, at any depth.
pub fn each_listed_image(node: &mut Node, visit: &mut impl FnMut(&mut Node)) {
    for collection in ["containers", "initContainers"] {
        let containers = node.get_mut(collection).map(Node::items_mut).unwrap_or_default();
        for image in containers.iter_mut().filter_map(|container| container.get_mut("image")) {
            visit(image);
        }
    }
    for child in node.children_mut() {
        each_listed_image(child, visit);
    }
}
