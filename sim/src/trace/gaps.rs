//! What logs lack. Over a gap nothing can be said to hold, and a violation counts only if no gap could explain it.

use std::collections::{BTreeMap, BTreeSet};

use quorate_core::Status;

use super::reader::Names;
use crate::{Fact, Node, Observation, Process, Time, Violation, WorkAction};

/// When each process wrote each of its numbered lines.
pub(super) type Numbered = BTreeMap<Process, BTreeMap<u64, Time>>;

pub(super) enum Gap {
    /// `by` lists `member`, which has no log.
    Log { member: Process, by: Node },
    /// The log has no `start` line.
    Beginning(Process),
    /// Lines are missing from some moment after `since`.
    Middle { of: Process, since: Time, what: String },
    /// No process was ever up, so the invariants had nothing to speak of.
    Cluster,
}

/// Without `incarnations`, any log from an address is that of its member.
pub(super) fn find<'a>(
    lines: impl Iterator<Item = &'a Observation>,
    numbered: &Numbered,
    incarnations: bool,
) -> Vec<Gap> {
    let (mut reporters, mut started, mut acquired) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
    let (mut listed, mut let_go, mut formed) = (BTreeMap::new(), BTreeSet::new(), false);
    for fact in lines.map(|line| &line.fact) {
        reporters.extend(fact.by());
        match *fact {
            Fact::Start { by, .. } => _ = started.insert(by),
            Fact::Member { by, member, status, .. } => {
                listed.entry(member).or_insert(by.address);
                formed |= status == Status::Up;
            }
            Fact::Work { by, item, action: WorkAction::Acquire, .. } => _ = acquired.insert((by, item)),
            Fact::Work { by, item, .. } => _ = let_go.insert((by, item)),
            _ => {}
        }
    }
    let addresses: BTreeSet<Node> = reporters.iter().map(|process| process.address).collect();
    let has_log = |member: &Process| reporters.contains(member) || !incarnations && addresses.contains(&member.address);
    let missing = listed.into_iter().filter(|(member, _)| !has_log(member));
    let mut gaps: Vec<Gap> = missing.map(|(member, by)| Gap::Log { member, by }).collect();
    gaps.extend(reporters.difference(&started).copied().map(Gap::Beginning));
    gaps.extend(numbered.iter().filter_map(|(&of, lines)| first_skip(of, lines)));

    // Where lines have no numbers, this is the one loss that shows.
    let unexplained: BTreeSet<Process> = let_go.difference(&acquired).map(|&(by, _)| by).collect();
    gaps.extend(unexplained.intersection(&started).filter(|of| !numbered.contains_key(of)).map(|&of| Gap::Middle {
        of,
        since: Time::MIN,
        what: "the `acquire` of an item that it lets go".to_owned(),
    }));
    if gaps.is_empty() && !formed {
        gaps.push(Gap::Cluster);
    }
    gaps
}

fn first_skip(of: Process, lines: &BTreeMap<u64, Time>) -> Option<Gap> {
    let ((before, &since), after) =
        lines.iter().zip(lines.keys().skip(1)).find(|((one, _), next)| **next - **one > 1)?;
    Some(Gap::Middle { of, since, what: format!("the lines between `node_line` {before} and {after}") })
}

impl Gap {
    /// Why an invariant is not judged.
    pub(super) fn reason(&self) -> &'static str {
        match self {
            Self::Log { .. } => "a member's log is missing",
            Self::Beginning(_) => "a log has lost its beginning",
            Self::Middle { .. } => "a log has lost lines",
            Self::Cluster => "the cluster never formed",
        }
    }

    /// The cause and the remedy.
    pub(super) fn sentence(&self, names: &Names) -> String {
        match *self {
            Self::Log { member, by } => {
                format!("{} lists {}, whose log is missing. Add it.", names.of_node(by), names.of_process(member))
            }
            Self::Beginning(of) => format!(
                "The log of {} has no `start` line, so it has lost its beginning. If it was rotated, add the older files.",
                names.of_process(of)
            ),
            Self::Middle { of, ref what, .. } => {
                format!("The log of {} lacks {what}. Add the part that is missing.", names.of_process(of))
            }
            Self::Cluster => "No node was ever up, so the cluster never formed. \
                See that all the seeds run and can reach each other, and collect the logs again."
                .to_owned(),
        }
    }

    /// Whether what is missing could show that `violation` never happened.
    pub(super) fn could_explain(&self, violation: &Violation) -> bool {
        let involves = |process: &Process| violation.nodes.contains(&process.address);
        match (self, violation.invariant) {
            // These follow from lines that are there.
            (Self::Cluster, _) | (_, "no-resurrection" | "legal-transitions" | "fences-grow" | "no-panic") => false,
            // These follow from a line that is not there, such as a release, in the log of a node that is involved.
            (Self::Middle { of, since, .. }, "single-owner" | "single-promoter" | "linear-history" | "one-history") => {
                involves(of) && *since <= violation.at
            }
            (Self::Beginning(of), "single-promoter" | "linear-history" | "one-history") => involves(of),
            (_, "single-owner" | "single-promoter" | "linear-history" | "one-history") => false,
            _ => true,
        }
    }
}
