use std::collections::{BTreeMap, BTreeSet};
use std::io::BufRead;
use std::time::Duration;

use quorate_core::{Capabilities, ConfigError, Item, Status, StopReason, WorkPlan};

use super::gaps::{self, Gap};
use super::reader::{Margins, Names, Workload};
use super::timeline;
use crate::judge::{Findings, Judge, Provenance, RunTerms};
use crate::scenario::{Network, Settings};
use crate::{
    Availability, Design, Ending, Fact, Node, NodeState, Observation, Observer, Process, Time, Verdict, Violation,
};

const LONGEST_LINE: u64 = 1 << 20;

/// The event logs of one deployment's nodes, and any logs of `step` lines that say what was done to them.
///
/// All their timestamps must come from one clock, or from clocks that agree more closely than a hand-over takes.
#[derive(Clone, Debug, Default)]
pub struct Logs {
    names: Names,
    margins: Margins,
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
    /// What the logs lack, each with its remedy. If there is any, no invariant has held.
    pub gaps: Vec<String>,
    /// As [`Outcome::availability`](crate::Outcome::availability), up to the last line. Logs that lack lines have none.
    ///
    /// A process with no `stop` counts as running, unless it was evicted and the logs are not settled. Nothing is
    /// missing at the end if the last process left on request.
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
                let observation = self.names.read(text, &mut self.margins).map_err(error)?;
                self.lines.extend(observation.map(|observation| (self.count, observation)));
            }
        }
        Ok(())
    }

    /// Whether no log has had a line of any node.
    pub fn is_empty(&self) -> bool {
        self.observations().all(|line| line.fact.by().is_none())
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
        let capabilities = design.check(settings)?;
        let gaps = gaps::find(self.observations(), &self.margins.numbered, capabilities.incarnations);
        let Findings { mut verdicts, mut violations, notes, nodes, availability, .. } =
            self.findings(design, &capabilities, &|_| self.settled);
        if let Some(gap) = gaps.first() {
            violations.retain(|violation| !gaps.iter().any(|gap| gap.could_explain(violation)));
            for (name, verdict) in verdicts.iter_mut().filter(|(_, verdict)| !matches!(verdict, Verdict::NotJudged(_)))
            {
                if !violations.iter().any(|violation| violation.invariant == *name) {
                    *verdict = Verdict::NotJudged(gap.reason().to_owned());
                }
            }
        }
        if self.names.items.is_empty() {
            let on_owners = verdicts.iter_mut().filter(|(name, _)| matches!(*name, "single-owner" | "fences-grow"));
            for (_, verdict) in on_owners.filter(|(_, verdict)| *verdict == Verdict::Held) {
                *verdict = Verdict::NotJudged("no node acquired any work".to_owned());
            }
        }
        let availability = gaps.iter().all(|gap| matches!(gap, Gap::Cluster)).then(|| {
            if self.settled {
                return self.ending(availability, &nodes);
            }
            let evicted = self.evicted();
            let Findings { availability, nodes, .. } =
                self.findings(design, &capabilities, &|it| !evicted.contains(&it));
            self.ending(availability, &nodes)
        });
        let gaps = gaps.iter().map(|gap| gap.sentence(&self.names)).collect();
        Ok(Judgement { verdicts, violations, notes, gaps, availability, nodes, names: self.node_names() })
    }

    fn observations(&self) -> impl Iterator<Item = &Observation> {
        self.lines.iter().map(|(_, line)| line)
    }

    fn evicted(&self) -> BTreeSet<Process> {
        let evicted = self.observations().filter_map(|line| match line.fact {
            Fact::Member { member, status, .. } if status >= Status::Down => Some(member),
            _ => None,
        });
        evicted.collect()
    }

    fn node_names(&self) -> BTreeMap<Node, String> {
        self.names.nodes.iter().map(|(name, &node)| (node, name.clone())).collect()
    }

    fn findings(&self, design: &Design, capabilities: &Capabilities, runs_on: &dyn Fn(Process) -> bool) -> Findings {
        let workload = self.workload();
        let acquired: BTreeMap<Item, String> =
            self.names.items.iter().map(|(name, &item)| (item, name.clone())).collect();
        let planned = workload.iter().flat_map(|it| it.plan.items().map(|item| it.plan.name(item)));
        let never_acquired = planned.filter(|name| !self.names.items.contains_key(name));
        let items: Vec<String> =
            acquired.into_values().chain(never_acquired).take(WorkPlan::MAX_ITEMS as usize).collect();
        let role = workload.and_then(|it| it.plan.role(it.plan.items().next()?));
        let terms = RunTerms {
            disk_latency: std::time::Duration::ZERO,
            capabilities: capabilities.clone(),
            initial_nodes: 0,
            seeds: Vec::new(),
            network: Network::default(),
            work: WorkPlan::numbered(0, items.len() as u32, role).unwrap_or_default(),
            handoff: workload.map_or(Duration::ZERO, |it| it.handoff),
            source: Provenance::Logs { settled: self.settled, nodes: self.node_names(), items },
        };
        let mut judge = Judge::new(terms, design.extra_invariants());
        let stream = timeline::merge(self.lines.clone(), runs_on);
        stream.iter().for_each(|observation| judge.observe(observation));
        judge.finish(stream.last().map_or(Time::ZERO, |last| last.at))
    }

    /// That of the last process to come up, since one that was refused may have had other work.
    fn workload(&self) -> Option<&Workload> {
        let arrivals = self.observations().filter_map(|line| match line.fact {
            Fact::Member { by, member, status: Status::Up, .. } if by == member => Some((line.at, by)),
            _ => None,
        });
        let workloads = &self.margins.workloads;
        arrivals.max().map_or_else(|| workloads.values().next(), |(_, by)| workloads.get(&by))
    }

    /// A cluster that was shut down on purpose owes nobody a leader or work.
    fn ending(&self, availability: Availability, nodes: &BTreeMap<Node, NodeState>) -> Availability {
        let last = self.observations().filter(|line| line.fact.by().is_some()).max_by_key(|line| line.at);
        let left = last.is_some_and(|line| {
            matches!(
                line.fact,
                Fact::Stop { ending: Ending::Stopped(StopReason::Left | StopReason::LeaveDeadline), .. }
            )
        });
        match left && nodes.values().all(|state| matches!(state, NodeState::Ended(_))) {
            true => Availability { leaderless_for: None, unowned: Vec::new(), ..availability },
            false => availability,
        }
    }
}
