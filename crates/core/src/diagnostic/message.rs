//! Something to tell the user.

use std::fmt;

use itertools::Itertools;

use super::redact;

/// What is so, and what to do about it. Each text is redacted as it goes in, so a message holds no credential.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Message {
    text: String,
    /// What the text introduces, such as the objects that it is about. The box keeps an error small enough to return.
    items: Box<[String]>,
    /// Empty if there is nothing to do.
    help: String,
}

impl Message {
    pub fn new(text: impl AsRef<str>, help: impl AsRef<str>) -> Self {
        Self { text: redact(text.as_ref()), items: Box::default(), help: redact(help.as_ref()) }
    }

    pub fn note(text: impl AsRef<str>) -> Self {
        Self::new(text, "")
    }

    pub fn list(title: impl AsRef<str>, items: impl IntoIterator<Item = impl fmt::Display>) -> Self {
        Self { items: items.into_iter().map(|item| redact(&item.to_string())).collect(), ..Self::note(title) }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn items(&self) -> &[String] {
        &self.items
    }

    pub fn help(&self) -> &str {
        &self.help
    }

    pub fn set_help(&mut self, help: impl AsRef<str>) {
        self.help = redact(help.as_ref());
    }

    pub fn add_help(&mut self, more: impl AsRef<str>) {
        self.help += &redact(more.as_ref());
    }

    /// The same message, with `context` before its text.
    pub fn after(self, context: impl AsRef<str>) -> Self {
        Self { text: redact(context.as_ref()) + &self.text, ..self }
    }

    pub fn on_one_line(&self) -> String {
        self.parts().join(" ")
    }

    pub(super) fn mask(&mut self, mask: &impl Fn(&str) -> String) {
        for part in [&mut self.text, &mut self.help].into_iter().chain(&mut self.items) {
            *part = mask(part);
        }
    }

    fn parts(&self) -> impl Iterator<Item = &String> {
        [&self.text].into_iter().chain(&self.items).chain([&self.help]).filter(|part| !part.is_empty())
    }
}

/// The text, and then an indented line for each item and for the help.
impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.parts().format("\n  ").fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::Message;

    #[test]
    fn no_way_in_keeps_a_credential() {
        let mut message = Message::list("a ghp_one", ["b ghp_two"]).after("c ghp_three, ");
        message.set_help("d ghp_four");
        message.add_help(", e ghp_five");
        assert_eq!(message.to_string(), "c ghp_***, a ghp_***\n  b ghp_***\n  d ghp_***, e ghp_***");
    }
}
