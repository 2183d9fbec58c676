//! Results go to standard output, notes to standard error.

use std::{
    fmt::Display,
    io::{self, Write},
};

use blkdat::Coverage;
use indicatif::HumanCount;

/// Labelled values, one to a line.
#[derive(Default)]
pub struct Report(Vec<(&'static str, String)>);

impl Report {
    pub fn line(&mut self, label: &'static str, value: impl Display) -> &mut Self {
        self.0.push((label, value.to_string()));
        self
    }

    pub fn count(&mut self, label: &'static str, count: u64) -> &mut Self {
        self.line(label, HumanCount(count))
    }

    /// A line only if there are any.
    pub fn unknown_spent_outputs(&mut self, inputs: u64) -> &mut Self {
        if inputs == 0 {
            return self;
        }
        let inputs = HumanCount(inputs);
        self.line("unknown", format_args!("{inputs} inputs spend an output outside the source"))
    }

    /// The network, the heights that were covered, and what was left out.
    pub fn coverage(&mut self, coverage: &Coverage) -> &mut Self {
        self.line("network", &coverage.network);
        let unknown = format!("{} of unknown height", HumanCount(coverage.unknown_height_blocks));
        match (coverage.ranges.is_empty(), coverage.unknown_height_blocks) {
            (_, 0) => self.line("covered", &coverage.ranges),
            (true, _) => self.line("covered", unknown),
            (false, _) => self.line("covered", format_args!("{}, and {unknown}", coverage.ranges)),
        };
        if let Some(tip) = coverage.tip {
            self.line("tip", tip);
        }
        let mut notes = coverage.notes().into_iter();
        self.line("left out", notes.next().as_deref().unwrap_or("nothing"));
        notes.fold(self, |report, note| report.line("", note))
    }

    pub fn print(&self) -> io::Result<()> {
        let width = self.0.iter().map(|(label, _)| label.len()).max().unwrap_or(0);
        self.0.iter().try_for_each(|(label, value)| text(format_args!("{label:width$}  {value}\n")))
    }
}

/// Prints a value as one line of JSON.
pub fn json(value: &impl serde::Serialize) -> io::Result<()> {
    text(serde_json::to_string(value)? + "\n")
}

/// Prints whole lines.
pub fn text(lines: impl Display) -> io::Result<()> {
    let named =
        |error: io::Error| io::Error::new(error.kind(), format!("standard output: {error}"));
    write!(io::stdout(), "{lines}").map_err(named)
}

pub fn note(text: impl Display) {
    // A closed standard error is no reason to fail.
    writeln!(io::stderr(), "{text}").ok();
}
