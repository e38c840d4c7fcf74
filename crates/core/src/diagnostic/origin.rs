//! Where a value was written: its source, path and span.

use std::cell::OnceCell;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::rc::Rc;

use super::{Path, Step};

/// A file, or a document that a host passed on.
#[derive(Debug)]
pub struct Source {
    pub name: String,
    /// Absent when the user never saw this text, so that its lines would mislead.
    text: Option<Rc<str>>,
    line_starts: OnceCell<Vec<usize>>,
    pub kind: SourceKind,
}

#[derive(Debug, PartialEq, Eq)]
pub enum SourceKind {
    File,
    /// An object that a host passed on, by its kind and name.
    Object(String, String),
    /// Values that were kept in a Kubernetes Secret.
    Secret,
}

impl Source {
    pub fn file(name: impl Into<String>, text: Rc<str>) -> Rc<Self> {
        Rc::new(Self { name: name.into(), text: Some(text), line_starts: OnceCell::new(), kind: SourceKind::File })
    }

    pub fn new(name: impl Into<String>, kind: SourceKind) -> Rc<Self> {
        Rc::new(Self { name: name.into(), text: None, line_starts: OnceCell::new(), kind })
    }

    pub fn named(name: impl Into<String>) -> Rc<Self> {
        Self::new(name, SourceKind::File)
    }

    pub fn secret(name: impl Into<String>) -> Rc<Self> {
        Self::new(name, SourceKind::Secret)
    }

    pub fn text(&self) -> Option<&str> {
        self.text.as_deref()
    }

    fn excerpt(&self, span: Span) -> Option<Excerpt<'_>> {
        let text = self.text()?;
        let starts = self
            .line_starts
            .get_or_init(|| [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect());
        let span = span.range();
        let number = starts.partition_point(|&start| start <= span.start);
        let start = *starts.get(number.checked_sub(1)?)?;
        let end = starts.get(number).copied().unwrap_or(text.len());
        let line = text.get(start..end)?.trim_end_matches(['\r', '\n']);
        let clip = |offset: usize| line.floor_char_boundary(offset.saturating_sub(start));
        Some(Excerpt { number, line, marked: clip(span.start)..clip(span.end.max(span.start)) })
    }
}

/// The line on which a span starts.
pub struct Excerpt<'a> {
    pub number: usize,
    pub line: &'a str,
    pub marked: Range<usize>,
}

/// Byte offsets. Input is capped far below 4 GiB, and every node holds one of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span(u32, u32);

impl Span {
    pub fn range(self) -> Range<usize> {
        self.0 as usize..self.1 as usize
    }
}

impl From<Range<usize>> for Span {
    fn from(range: Range<usize>) -> Self {
        let narrow = |offset| u32::try_from(offset).unwrap_or(u32::MAX);
        Self(narrow(range.start), narrow(range.end))
    }
}

#[derive(Debug)]
enum Place {
    Root {
        source: Rc<Source>,
        span: Option<Span>,
    },
    Child {
        parent: Origin,
        step: Step,
        span: Option<Span>,
        variables: Option<Rc<Vec<Origin>>>,
    },
    /// Part of its parent's document, and written in a file of its own.
    Patched {
        parent: Origin,
        step: Step,
        span: Option<Span>,
        source: Rc<Source>,
    },
}

/// Cheap to clone. The default is the origin of whatever this tool made itself.
#[derive(Clone, Debug, Default)]
pub struct Origin(Option<Rc<Place>>);

impl Origin {
    pub const BUILT_IN: Self = Self(None);

    pub fn root(source: &Rc<Source>, span: Option<Span>) -> Self {
        Self(Some(Rc::new(Place::Root { source: source.clone(), span })))
    }

    /// A file or object as a whole.
    pub fn named(name: impl Into<String>) -> Self {
        Self::root(&Source::named(name), None)
    }

    pub fn child(&self, step: Step, span: Option<Span>) -> Self {
        Self(self.0.as_ref().map(|_| Rc::new(Place::Child { parent: self.clone(), step, span, variables: None })))
    }

    /// For a document that has been put together from several files.
    pub fn child_in(&self, step: Step, source: &Rc<Source>, span: Option<Span>) -> Self {
        if span.is_some() && self.source().is_some_and(|current| Rc::ptr_eq(current, source)) {
            return self.child(step, span);
        }
        Self(Some(Rc::new(Place::Patched { parent: self.clone(), step, span, source: source.clone() })))
    }

    /// The same place, for a value that was filled in from the variables set at `variables`.
    pub fn filled_from(&self, variables: Vec<Self>) -> Self {
        match self.0.as_deref() {
            Some(Place::Child { parent, step, span, .. }) if !variables.is_empty() => {
                let (parent, step, variables) = (parent.clone(), step.clone(), Some(Rc::new(variables)));
                Self(Some(Rc::new(Place::Child { parent, step, span: *span, variables })))
            }
            // The new place has the patch's file by way of a parent that is in that file too.
            Some(Place::Patched { parent, step, span, source }) if !variables.is_empty() => {
                let parent = parent.in_file(source, *span);
                let (step, variables) = (step.clone(), Some(Rc::new(variables)));
                Self(Some(Rc::new(Place::Child { parent, step, span: *span, variables })))
            }
            _ => self.clone(),
        }
    }

    fn in_file(&self, source: &Rc<Source>, span: Option<Span>) -> Self {
        match self.0.as_deref() {
            Some(Place::Child { parent, step, .. } | Place::Patched { parent, step, .. }) => {
                let (parent, step, source) = (parent.clone(), step.clone(), source.clone());
                Self(Some(Rc::new(Place::Patched { parent, step, span, source })))
            }
            _ => self.clone(),
        }
    }

    /// Where the variables in this value were set.
    pub fn variables(&self) -> &[Self] {
        match self.0.as_deref() {
            Some(Place::Child { variables: Some(variables), .. }) => variables,
            _ => &[],
        }
    }

    /// The same place, with paths starting from it.
    pub fn as_root(&self) -> Self {
        self.source().map(|source| Self::root(source, self.span())).unwrap_or_default()
    }

    pub fn is_built_in(&self) -> bool {
        self.0.is_none()
    }

    pub fn is_secret(&self) -> bool {
        self.source().is_some_and(|source| source.kind == SourceKind::Secret)
    }

    /// This origin if the user wrote it, else `fallback`.
    pub fn or<'a>(&'a self, fallback: &'a Self) -> &'a Self {
        if self.is_built_in() { fallback } else { self }
    }

    /// The map that this value is an entry of; `None` for an item of a list.
    pub fn parent_map(&self) -> Option<&Self> {
        match self.0.as_deref()? {
            Place::Child { parent, step: Step::Key(_), .. } | Place::Patched { parent, step: Step::Key(_), .. } => {
                Some(parent)
            }
            _ => None,
        }
    }

    /// Whether both are one place that the user wrote.
    pub fn is(&self, other: &Self) -> bool {
        !self.is_built_in() && self == other
    }

    pub fn is_within(&self, outer: &Self) -> bool {
        self.outwards().any(|origin| origin == outer)
    }

    /// This origin, and then those of the values around it. A built-in one has none.
    pub fn outwards(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |origin| match origin.0.as_deref()? {
            Place::Root { .. } => None,
            Place::Child { parent, .. } | Place::Patched { parent, .. } => Some(parent),
        })
        .filter(|origin| !origin.is_built_in())
    }

    fn places(&self) -> impl Iterator<Item = &Place> {
        self.outwards().filter_map(|origin| origin.0.as_deref())
    }

    pub fn source(&self) -> Option<&Rc<Source>> {
        self.places().find_map(|place| match place {
            Place::Root { source, .. } | Place::Patched { source, .. } => Some(source),
            Place::Child { .. } => None,
        })
    }

    pub fn path(&self) -> Path {
        let mut steps: Vec<_> = self
            .places()
            .filter_map(|place| match place {
                Place::Root { .. } => None,
                Place::Child { step, .. } | Place::Patched { step, .. } => Some(step.clone()),
            })
            .collect();
        steps.reverse();
        Path(steps)
    }

    pub fn span(&self) -> Option<Span> {
        // The spans of a patch's parents are in another file.
        self.places().find_map(|place| match place {
            Place::Child { span, .. } => span.map(Some),
            Place::Root { span, .. } | Place::Patched { span, .. } => Some(*span),
        })?
    }

    pub fn excerpt(&self) -> Option<Excerpt<'_>> {
        self.source()?.excerpt(self.span()?)
    }

    /// Line and column, from 1.
    pub fn position(&self) -> Option<(usize, usize)> {
        let excerpt = self.excerpt()?;
        Some((excerpt.number, excerpt.line.get(..excerpt.marked.start)?.chars().count() + 1))
    }
}

/// An origin equals its clones. Two readings of one text give different ones.
impl PartialEq for Origin {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_ref().map(Rc::as_ptr) == other.0.as_ref().map(Rc::as_ptr)
    }
}

impl Eq for Origin {}

impl Hash for Origin {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.as_ref().map(Rc::as_ptr).hash(state);
    }
}

/// `fleet.yaml:12:7: spec.defaults.maxRunners`, less what is not known.
impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(source) = self.source() else { return f.write_str("the preset") };
        f.write_str(&source.name)?;
        if let Some((line, column)) = self.position() {
            write!(f, ":{line}:{column}")?;
        }
        match self.path() {
            path if path.0.is_empty() => Ok(()),
            path => write!(f, ": {path}"),
        }
    }
}
