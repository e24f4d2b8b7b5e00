//! Holds a sweep to one `expect` block.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use super::Summary;
use crate::scenario::{Amount, Bounds, Expectation};
use crate::{FinalView, Node, NodeState, Outcome};

/// Checks an [`Expectation`]: show it each outcome of a sweep, and then the summary.
#[derive(Clone, Debug)]
pub struct Audit<'a> {
    expectation: &'a Expectation,
    running: Option<Unmet>,
    gone: Option<Unmet>,
    /// The worst of each amount so far, and its seed.
    worst: BTreeMap<&'static str, (Amount, u64)>,
}

/// One way in which a sweep fell short of an expectation.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unmet {
    /// What was expected and what happened, in a sentence.
    pub message: String,
    /// The first run that shows it, unless it is about all the runs.
    pub seed: Option<u64>,
}

impl Display for Unmet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl<'a> Audit<'a> {
    /// An audit that has seen no run.
    pub fn new(expectation: &'a Expectation) -> Self {
        Self { expectation, running: None, gone: None, worst: BTreeMap::new() }
    }

    /// Checks `running` and `gone` in one run, and notes what the bounds are about.
    pub fn record(&mut self, outcome: &Outcome) {
        let unmet = |message| Unmet { message, seed: Some(outcome.seed) };
        if self.running.is_none() {
            self.running = agree(&self.expectation.running, outcome).err().map(unmet);
        }
        if self.gone.is_none() {
            self.gone = are_gone(&self.expectation.gone, outcome).err().map(unmet);
        }
        let availability = &outcome.availability;
        let amounts = Bounds {
            longest_unowned: Some(availability.longest_unowned),
            total_unowned: Some(availability.total_unowned),
            revocations: Some(availability.revocations),
            moves: Some(availability.moves),
        };
        for (name, amount) in amounts.iter() {
            let worst = self.worst.entry(name).or_insert((amount, outcome.seed));
            if amount > worst.0 {
                *worst = (amount, outcome.seed);
            }
        }
    }

    fn unmet_bounds(&self) -> Vec<Unmet> {
        let too_much = self.expectation.at_most.iter().filter_map(|(name, most)| {
            let &(worst, seed) = self.worst.get(name).filter(|(worst, _)| *worst > most)?;
            Some(Unmet { message: format!("{name} should be at most {most}, but reached {worst}"), seed: Some(seed) })
        });
        let too_little = self.expectation.exceeds.iter().filter_map(|(name, least)| {
            let &(worst, _) = self.worst.get(name).filter(|(worst, _)| *worst <= least)?;
            Some(Unmet { message: format!("{name} should exceed {least}, but was at most {worst}"), seed: None })
        });
        too_much.chain(too_little).collect()
    }

    /// Everything that was not as expected, among the invariants that [decide](Summary::decides).
    pub fn finish(self, summary: &Summary) -> Vec<Unmet> {
        let Expectation { violates, holds, holds_all, .. } = self.expectation;
        let runs = summary.runs();
        let overall = |message| Unmet { message, seed: None };
        let unknown = violates.iter().chain(holds).filter(|name| summary.invariant(name).is_none());
        let mut unmet: Vec<Unmet> =
            unknown.map(|name| overall(format!("there is no invariant named {name}"))).collect();
        for (name, tally) in summary.invariants().filter(|(name, _)| summary.decides(name)) {
            let among = |names: &[String]| names.iter().any(|other| other == name);
            let why = tally.not_judged_because.as_deref().unwrap_or("nothing ran");
            if among(violates) && tally.violated == 0 {
                unmet.push(overall(match tally.held {
                    0 => format!("{name} should break, but was never judged: {why}"),
                    held => format!("{name} should break, but held in all {held} runs that judged it"),
                }));
            } else if tally.violated > 0 && (among(holds) || (*holds_all && !among(violates))) {
                let (count, what) = (tally.violated, tally.first_violation.as_deref().unwrap_or_default());
                let message = format!("{name} should hold, but broke in {count} of {runs} runs: {what}");
                unmet.push(Unmet { message, seed: tally.first_seed });
            } else if among(holds) && tally.held == 0 {
                unmet.push(overall(format!("{name} should hold, but was never judged: {why}")));
            }
        }
        unmet.extend(summary.missing_evidence().into_iter().map(overall));
        unmet.extend(self.unmet_bounds());
        unmet.into_iter().chain(self.running).chain(self.gone).collect()
    }
}

fn lists(view: &FinalView, node: Node) -> bool {
    view.members.iter().any(|(member, _)| *member == node)
}

fn agree(running: &[Node], outcome: &Outcome) -> Result<(), String> {
    let mut first: Option<(Node, &FinalView)> = None;
    for &node in running {
        let view = match outcome.nodes.get(&node) {
            Some(NodeState::Running(view)) => view,
            Some(NodeState::Ended(ending)) => {
                return Err(format!("{node} should be running, but has ended ({})", ending.name()));
            }
            None => return Err(format!("{node} should be running, but never started")),
        };
        let (other, agreed) = *first.get_or_insert((node, view));
        if (&view.members, view.leader) != (&agreed.members, agreed.leader) {
            let (theirs, ours) = (describe(agreed), describe(view));
            return Err(format!("{other} and {node} should agree, but {other} has {theirs}, and {node} has {ours}"));
        }
        if !lists(view, node) {
            return Err(format!("{node} should be in the agreed view, which has {}", describe(view)));
        }
    }
    Ok(())
}

/// A node that is cut off for good never hears of its removal, so the views of the gone do not count.
fn are_gone(gone: &[Node], outcome: &Outcome) -> Result<(), String> {
    for (by, state) in outcome.nodes.iter().filter(|(node, _)| !gone.contains(node)) {
        if let NodeState::Running(view) = state
            && let Some((node, status)) = view.members.iter().find(|(member, _)| gone.contains(member))
        {
            return Err(format!("{node} should be gone, but {by} still lists it as {status}"));
        }
    }
    Ok(())
}

fn describe(view: &FinalView) -> String {
    let members: Vec<String> = view.members.iter().map(|(node, status)| format!("{node} {status}")).collect();
    let leader = view.leader.map_or_else(|| "no leader".to_owned(), |leader| format!("leader {leader}"));
    format!("[{}] with {leader}", members.join(", "))
}
