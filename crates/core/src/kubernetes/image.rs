//! The name of a container image.

/// `registry.example.com/team/runner:1@sha256:...`, in its parts.
#[derive(Clone, Copy)]
pub struct Image<'a> {
    /// With its registry.
    pub name: &'a str,
    pub tag: Option<&'a str>,
    digest: Option<&'a str>,
    text: &'a str,
}

impl<'a> Image<'a> {
    pub fn new(text: &'a str) -> Self {
        let (rest, digest) = text.split_once('@').map_or((text, None), |(rest, digest)| (rest, Some(digest)));
        match rest.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')) {
            Some((name, tag)) => Self { name, tag: Some(tag), digest, text },
            None => Self { name: rest, tag: None, digest, text },
        }
    }

    /// All that follows its name: `:1`, `@sha256:...`, both or neither.
    pub fn version(self) -> &'a str {
        self.text.get(self.name.len()..).unwrap_or_default()
    }

    /// Whether a runtime takes the first part of a name for a host.
    pub fn is_registry(first: &str) -> bool {
        first.contains(['.', ':']) || first == "localhost" || first != first.to_lowercase()
    }

    /// The registry is empty if the name has none.
    fn split_name(self) -> (&'a str, &'a str) {
        self.name.split_once('/').filter(|(first, _)| Self::is_registry(first)).unwrap_or(("", self.name))
    }

    /// As a runtime asks for it: `alpine` is `library/alpine` at `docker.io`.
    pub fn registry_and_path(self) -> (String, String) {
        let (registry, path) = self.split_name();
        match registry.to_lowercase().as_str() {
            "" | "docker.io" | "index.docker.io" | "registry-1.docker.io" => {
                let folder = if path.contains('/') { "" } else { "library/" };
                ("docker.io".to_owned(), format!("{folder}{path}"))
            }
            registry => (registry.to_owned(), path.to_owned()),
        }
    }

    pub fn is_valid_with_registry(self) -> bool {
        self.fault().is_none() && !self.split_name().0.is_empty()
    }

    /// `alpine`, for one of Docker Hub's official images.
    pub fn official_name(self) -> Option<&'a str> {
        let name = self.name.strip_prefix("docker.io/").unwrap_or(self.name);
        name.rsplit_once("library/").map_or(Some(name), |(_, name)| Some(name)).filter(|name| !name.contains('/'))
    }

    /// What to write instead, if a container runtime would not read it.
    pub fn fault(self) -> Option<&'static str> {
        let (registry, path) = self.split_name();
        let is_tag =
            |tag: &str| (1..=128).contains(&tag.len()) && !tag.starts_with(['.', '-']) && holds_only(tag, "._-");
        if self.name.contains("://") {
            Some("leave out the scheme, such as `https://`")
        } else if !holds_only(registry, ".-:[]") || !path.split('/').all(is_component) {
            Some("write `registry/path:tag`, with lower-case letters, digits, `.`, `_` and `-` in the path")
        } else if !self.tag.is_none_or(is_tag) {
            Some("write a tag of letters, digits, `.`, `_` and `-`")
        } else if !self.digest.is_none_or(is_digest) {
            Some("write the whole digest: `@sha256:` and 64 hexadecimal digits")
        } else {
            None
        }
    }
}

fn holds_only(text: &str, marks: &str) -> bool {
    text.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c))
}

fn is_component(text: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    let is_separator = |marks: &str| matches!(marks, "." | "_" | "__") || marks.bytes().all(|mark| mark == b'-');
    text.starts_with(is_plain) && text.ends_with(is_plain) && text.split(is_plain).all(is_separator)
}

fn is_digest(text: &str) -> bool {
    let (algorithm, hash) = text.split_once(':').unwrap_or_default();
    matches!((algorithm, hash.len()), ("sha256", 64) | ("sha384", 96) | ("sha512", 128))
        && hash.bytes().all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f'))
}

#[test]
fn references_are_read_as_a_runtime_reads_them() {
    let pinned = format!("localhost:5000/a__b/c--d.e:V1_0@sha256:{}", "0f".repeat(32));
    for text in ["alpine", "Registry.example.com/runner:1", "[::1]:5000/runner", &pinned] {
        assert_eq!(Image::new(text).fault(), None, "{text}");
    }
    for text in [
        "oci://a/b",
        "ghcr.io/Acme/runner",
        "runner:",
        "runner:1:2",
        "a//b",
        "a/b/",
        "a:1+2",
        "a b",
        "a@sha256:0f",
        "a@1",
    ] {
        assert!(Image::new(text).fault().is_some(), "{text}");
    }
}
