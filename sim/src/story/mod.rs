//! A run in a few lines of words, however many nodes it has.

mod abridge;
mod condense;
mod ending;
mod happening;
mod logs;
mod narrator;
mod own;

use std::fmt::{self, Display};

use crate::{Outcome, RunError, Simulation, Time};

pub use narrator::Narrator;
pub use own::own_words;

/// What was done in a run, what the nodes made of it, and how it ended.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Story {
    /// In order of time. In a long run, those nearest to the violations.
    pub lines: Vec<Line>,
    /// How many more lines there were.
    pub left_out: usize,
    /// The views at the end, and who stopped, a sentence each.
    pub ending: Vec<String>,
}

/// One thing that happened, perhaps on many nodes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Line {
    /// When it first happened.
    pub at: Time,
    /// When it last happened. A line about several nodes or members is true of all of them only by then.
    pub until: Time,
    /// What sort of thing it is.
    pub kind: LineKind,
    /// A clause such as `n1, n2 report n3 down`.
    pub text: String,
}

impl Line {
    fn new(at: Time, kind: LineKind, text: String) -> Self {
        Self { at, until: at, kind, text }
    }

    /// Its time, or a range such as `3.125s..3.910s`.
    pub fn when(&self) -> String {
        let (at, until) = (self.at.to_string(), self.until.to_string());
        if at == until { at } else { format!("{at}..{until}") }
    }
}

/// What a [`Line`] tells of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LineKind {
    /// What the scenario did.
    Step,
    /// What nodes did or reported.
    Event,
    /// The first breach of an invariant.
    Violation,
    /// What the protocol logged shortly before a breach.
    Log,
}

impl LineKind {
    /// What marks such a line where there is no colour.
    pub fn sign(self) -> char {
        match self {
            Self::Step => '>',
            Self::Event => ' ',
            Self::Violation => '!',
            Self::Log => '|',
        }
    }
}

impl Story {
    /// Runs one seed, and tells it.
    pub fn of(simulation: &Simulation, seed: u64) -> Result<(Self, Outcome), RunError> {
        let mut narrator = Narrator::new(simulation.scenario());
        let outcome = simulation.observe(seed, &mut narrator)?;
        Ok((narrator.finish(&outcome), outcome))
    }

    /// The width of a column that holds every line's [`when`](Line::when).
    pub fn time_width(&self) -> usize {
        self.lines.iter().map(|line| line.when().len() + 2).fold(10, usize::max)
    }
}

impl Display for Story {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self.time_width();
        for line in &self.lines {
            writeln!(f, "{:>width$} {} {}", line.when(), line.kind.sign(), line.text)?;
        }
        if self.left_out > 0 {
            writeln!(f, "{:>width$}   ({} lines left out)", "", self.left_out)?;
        }
        f.write_str("At the end")?;
        self.ending.iter().try_for_each(|sentence| write!(f, "\n  {sentence}"))
    }
}

/// The form of a verb that goes with `count` subjects.
fn verb<'a>(count: usize, one: &'a str, many: &'a str) -> &'a str {
    if count == 1 { one } else { many }
}
