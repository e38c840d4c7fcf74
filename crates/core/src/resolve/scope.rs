//! A repository, organization or enterprise.

use url::{Position, Url};

use crate::api::has_placeholder;
use crate::diagnostic::{Diagnostic, Origin, kind};

pub const GITHUB: &str = "https://github.com";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ScopeKind {
    Repository,
    Organization,
    Enterprise,
}

impl ScopeKind {
    pub const ALL: [Self; 3] = [Self::Repository, Self::Organization, Self::Enterprise];

    /// Its field of `spec`.
    pub fn field(self) -> &'static str {
        match self {
            Self::Repository => "repositories",
            Self::Organization => "organizations",
            Self::Enterprise => "enterprises",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Scope {
    pub kind: ScopeKind,
    /// `owner/repo`, the organization or the slug, however it was written.
    pub key: String,
    /// The server, if the scope was written as a URL.
    pub server: Option<String>,
    pub origin: Origin,
}

impl Scope {
    /// Reads a URL, a git remote or a bare path, and works out which kind it names.
    pub fn parse(text: &str) -> Option<Self> {
        let (server, path) = split_server(text.trim())?;
        let path = path.trim_matches('/');
        let (kind, key) = match path.split('/').collect::<Vec<_>>().as_slice() {
            ["enterprises", slug] => (ScopeKind::Enterprise, *slug),
            ["orgs", name] | [name] => (ScopeKind::Organization, *name),
            [_, _] => (ScopeKind::Repository, path.strip_suffix(".git").unwrap_or(path)),
            _ => return None,
        };
        let is_name = |part: &str| {
            part.contains(|c| c != '.')
                && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
        };
        key.split('/').all(|part| is_name(part) || has_placeholder(part)).then(|| Self {
            kind,
            key: key.to_owned(),
            server,
            origin: Origin::BUILT_IN,
        })
    }

    /// Reads a key of `kind`'s field.
    pub(super) fn of_kind(kind: ScopeKind, key: &str, origin: &Origin) -> Result<Self, Diagnostic> {
        let help = match (Self::parse(key), kind) {
            (Some(scope), _) if scope.kind == kind => return Ok(Self { origin: origin.clone(), ..scope }),
            (Some(scope), ScopeKind::Enterprise) if scope.kind == ScopeKind::Organization && scope.server.is_none() => {
                return Ok(Self { kind, origin: origin.clone(), ..scope });
            }
            (Some(scope), ScopeKind::Repository) => {
                format!("write `owner/repo`, or move it to `spec.{}`", scope.kind.field())
            }
            (Some(scope), _) => format!("move it to `spec.{}`", scope.kind.field()),
            (None, ScopeKind::Repository) => "write `owner/repo`, or the repository's URL".to_owned(),
            (None, _) => "write its name as it stands in its URL, or the URL".to_owned(),
        };
        Err(kind::INVALID_SCOPE.at(origin, format!("`{key}` is not a key of `{}`", kind.field()), help))
    }

    /// The same for every spelling of one scope.
    pub fn identity(&self) -> String {
        let url = format!("{}/{}", self.server.as_deref().unwrap_or(GITHUB), self.key).to_lowercase();
        url.strip_prefix(GITHUB).and_then(|path| path.strip_prefix('/')).unwrap_or(&url).to_owned()
    }

    /// What `runner.scope` stands for.
    pub fn short_name(&self) -> &str {
        self.key.rsplit('/').next().unwrap_or_default()
    }

    pub fn url(&self, server: &str) -> String {
        let enterprises = if self.kind == ScopeKind::Enterprise { "enterprises/" } else { "" };
        format!("{}/{enterprises}{}", server.trim_end_matches('/'), self.key)
    }
}

/// `None` for a URL with credentials in it, or of another scheme.
fn split_server(text: &str) -> Option<(Option<String>, &str)> {
    let (scheme, (host, path)) = match (text.split_once("://"), text.strip_prefix("git@")) {
        (Some((scheme @ ("https" | "http"), rest)), _) => (scheme, rest.split_once('/')?),
        (Some(_), _) => return None,
        (None, Some(remote)) => ("https", remote.split_once(':')?),
        // No account's name has a dot, so this is a URL without its scheme.
        (None, None) => match text.split_once('/').filter(|(first, path)| first.contains('.') && !path.is_empty()) {
            Some(parts) => ("https", parts),
            None => return Some((None, text)),
        },
    };
    // As it was written: the parser's spelling of it would roll the runners.
    let server = format!("{scheme}://{host}");
    Url::parse(&server)
        .is_ok_and(|url| !host.contains(['@', ' ', '\\']) && &url[Position::BeforePath..] == "/")
        .then_some((Some(server), path))
}
