//! Field paths, as messages print them and as `unset` and `explain` take them.

use std::fmt;
use std::str::FromStr;

use smol_str::SmolStr;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    Key(SmolStr),
    Index(usize),
}

impl Step {
    pub fn key(&self) -> Option<&str> {
        match self {
            Self::Key(key) => Some(key),
            Self::Index(_) => None,
        }
    }
}

/// `containers.runner.image`, `pod.nodeSelector["kubernetes.io/arch"]`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Path(pub Vec<Step>);

impl Path {
    pub fn of<K: Into<SmolStr>>(keys: impl IntoIterator<Item = K>) -> Self {
        Self(keys.into_iter().map(|key| Step::Key(key.into())).collect())
    }

    /// The leading keys, up to the first list index.
    pub fn keys(&self) -> Vec<&str> {
        self.0.iter().map_while(Step::key).collect()
    }
}

fn is_special(c: char) -> bool {
    matches!(c, '.' | '[' | ']' | '"' | '\'') || c.is_whitespace() || c.is_control()
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, step) in self.0.iter().enumerate() {
            match step {
                Step::Index(index) => write!(f, "[{index}]")?,
                Step::Key(key) if key.is_empty() || key.starts_with('/') || key.contains(is_special) => {
                    write!(f, "[{}]", serde_json::Value::from(key.as_str()))?;
                }
                Step::Key(key) if position == 0 => f.write_str(key)?,
                Step::Key(key) => write!(f, ".{key}")?,
            }
        }
        Ok(())
    }
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum PathError {
    #[error("has an empty key")]
    EmptyKey,
    #[error("has a bracket that does not hold one quoted key")]
    Bracket,
    #[error("has an unexpected {0:?}")]
    Unexpected(char),
}

impl FromStr for Path {
    type Err = PathError;

    /// Reads keys only: entries are named, never counted.
    fn from_str(text: &str) -> Result<Self, PathError> {
        let mut steps = Vec::new();
        let mut rest = text;
        loop {
            let (key, after) = match rest.strip_prefix('[') {
                Some(inner) => quoted_key(inner).ok_or(PathError::Bracket)?,
                None => bare_key(rest)?,
            };
            steps.push(Step::Key(key));
            rest = match after.chars().next() {
                None => return Ok(Self(steps)),
                Some('[') => after,
                Some('.') => &after[1..],
                Some(other) => return Err(PathError::Unexpected(other)),
            };
        }
    }
}

fn bare_key(text: &str) -> Result<(SmolStr, &str), PathError> {
    let (key, after) = text.split_at(text.find(is_special).unwrap_or(text.len()));
    if key.is_empty() { Err(PathError::EmptyKey) } else { Ok((key.into(), after)) }
}

fn quoted_key(text: &str) -> Option<(SmolStr, &str)> {
    if let Some(inner) = text.strip_prefix('\'') {
        return inner.split_once("']").map(|(key, after)| (key.into(), after));
    }
    let mut strings = serde_json::Deserializer::from_str(text).into_iter::<String>();
    let key = strings.next()?.ok()?;
    Some((key.into(), text.get(strings.byte_offset()..)?.strip_prefix(']')?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_what_it_prints() {
        for key in ["plain", "acme/web", "a.b/c", "", "a\"]b", "a'b", "two words", "\n", "é[0]"] {
            let path = Path::of([key, "pod", key]);
            assert_eq!(path.to_string().parse(), Ok(path));
        }
    }

    #[test]
    fn takes_either_quote() {
        assert_eq!("a['b.c'].d".parse(), Ok(Path::of(["a", "b.c", "d"])));
    }

    #[test]
    fn names_the_fault() {
        assert_eq!("a..b".parse::<Path>(), Err(PathError::EmptyKey));
        assert_eq!("a.".parse::<Path>(), Err(PathError::EmptyKey));
        assert_eq!("a[0]".parse::<Path>(), Err(PathError::Bracket));
        assert_eq!("a[\"b\"]c".parse::<Path>(), Err(PathError::Unexpected('c')));
    }
}
