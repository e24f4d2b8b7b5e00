use std::collections::BTreeMap;
use std::io::BufRead;
use std::time::Duration;

use quorate_core::{ConfigError, WorkPlan};

use super::reader::Names;
use super::timeline;
use crate::judge::{Findings, Judge, Source, Terms};
use crate::scenario::{Network, Settings};
use crate::{Availability, Design, Node, NodeState, Observation, Observer, Time, Verdict, Violation};

const LONGEST_LINE: u64 = 1 << 20;

/// The event logs of one deployment's nodes, and any logs of `step` lines that say what was done to them.
///
/// All their timestamps must come from one clock, or from clocks that agree more closely than a hand-over takes.
#[derive(Clone, Debug, Default)]
pub struct Logs {
    names: Names,
    lines: Vec<(usize, Observation)>,
    count: usize,
    settled: bool,
}

/// Why a log cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {message}")]
#[non_exhaustive]
pub struct LogError {
    /// Counted from 1.
    pub line: usize,
    /// What is wrong.
    pub message: String,
}

/// What the invariants say about some [`Logs`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Judgement {
    /// Each invariant's verdict.
    pub verdicts: Vec<(&'static str, Verdict)>,
    /// In order of time, on the logs' clock.
    pub violations: Vec<Violation>,
    /// As [`Outcome::notes`](crate::Outcome::notes).
    pub notes: Vec<String>,
    /// As [`Outcome::availability`](crate::Outcome::availability). Only settled logs show it.
    pub availability: Option<Availability>,
    /// How each node ended.
    pub nodes: BTreeMap<Node, NodeState>,
    /// What the logs call each node.
    pub names: BTreeMap<Node, String>,
}

impl Logs {
    /// Reads one log. A last line that was cut short, as by `kill -9`, is left out.
    pub fn add(&mut self, mut log: impl BufRead) -> Result<(), LogError> {
        self.count += 1;
        let mut bytes = Vec::new();
        for line in 1.. {
            let error = |message: String| LogError { line, message };
            bytes.clear();
            let mut limited = std::io::Read::take(&mut log, LONGEST_LINE);
            if limited.read_until(b'\n', &mut bytes).map_err(|cause| error(cause.to_string()))? == 0 {
                break;
            }
            if bytes.len() as u64 == LONGEST_LINE {
                return Err(error("it is longer than the limit of 1 MiB".to_owned()));
            }
            let text = String::from_utf8_lossy(&bytes);
            let text = text.trim_start_matches('\u{feff}').trim();
            let cut_short = || {
                line > 1
                    && !bytes.ends_with(b"\n")
                    && serde_json::from_str::<serde::de::IgnoredAny>(text).is_err_and(|e| e.is_eof())
            };
            if !text.is_empty() && !cut_short() {
                self.lines.extend(self.names.read(text).map_err(error)?.map(|observation| (self.count, observation)));
            }
        }
        Ok(())
    }

    /// Whether no log has had a line to judge.
    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    /// Vouches that the cluster had come to rest when the logs were collected, so that the end checks are judged.
    ///
    /// A process then still runs unless a `stop` line, a `crash` step or a successor at its address has ended it.
    /// Otherwise a log with no `stop` ends its process at its last line.
    pub fn settled(self) -> Self {
        Self { settled: true, ..self }
    }

    /// Judges nodes that ran `design` with `settings`.
    pub fn judge(self, design: &Design, settings: &Settings) -> Result<Judgement, ConfigError> {
        let names: BTreeMap<Node, String> = self.names.nodes.into_iter().map(|(name, node)| (node, name)).collect();
        let items: BTreeMap<_, String> = self.names.items.into_iter().map(|(name, item)| (item, name)).collect();
        let terms = Terms {
            capabilities: design.check(settings)?,
            initial_nodes: 0,
            network: Network::default(),
            work: WorkPlan::numbered(0, items.len() as u32, None).unwrap_or_default(),
            handoff: Duration::ZERO,
            source: Source::Logs { settled: self.settled, nodes: names.clone(), items: items.into_values().collect() },
        };
        let mut judge = Judge::new(terms, design.extra_invariants());
        let stream = timeline::merge(self.lines, self.settled);
        stream.iter().for_each(|observation| judge.observe(observation));
        let Findings { verdicts, violations, notes, nodes, availability, .. } =
            judge.finish(stream.last().map_or(Time::ZERO, |last| last.at));
        Ok(Judgement { verdicts, violations, notes, availability: self.settled.then_some(availability), nodes, names })
    }
}
