//! The standard streams. Data goes to stdout, and all else to stderr.

use std::io::{self, ErrorKind, IsTerminal, Write};

use runner_fleet_core::diagnostic::{Diagnostic, Diagnostics, Origin, Severity, kind, print, printable_lines};

/// A closed pipe means that the reader has seen enough, which is no error.
pub(super) fn print(text: &str) -> Result<(), Diagnostic> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(kind::IO.at(
            &Origin::named("standard output"),
            format!("cannot write: {error}"),
            "what was written is incomplete",
        )),
        _ => Ok(()),
    }
}

pub(super) fn say(lines: &str) {
    say_styled(&printable_lines(lines));
}

fn say_styled(line: &str) {
    // With stderr gone there is nowhere left to complain.
    let _ = writeln!(anstream::stderr(), "{line}");
}

pub(super) fn report(diagnostics: &Diagnostics) {
    let counts = [Severity::Error, Severity::Warning, Severity::Note]
        .map(|severity| (diagnostics.count(severity), severity.as_str()));
    let counts: Vec<_> =
        counts.iter().filter(|(count, _)| *count > 0).map(|(count, what)| plural(*count, what)).collect();
    if !counts.is_empty() {
        // A host shows its function's errors as they are, also under CLICOLOR_FORCE.
        say_styled(&format!("{}{}", print::text(diagnostics, io::stderr().is_terminal()), counts.join(", ")));
    }
}

pub(super) fn plural(count: usize, what: &str) -> String {
    format!("{count} {what}{}", if count == 1 { "" } else { "s" })
}
