//! What many nodes do or report at about the same time, as one line.

use std::collections::BTreeSet;
use std::time::Duration;

use quorate_core::Status;

use super::verb;
use crate::scenario::NodeList;
use crate::{Node, Time, WorkAction};

/// Reports further apart than this are separate happening. Gossip takes less to reach the next node.
pub(super) const SAME_HAPPENING: Duration = Duration::from_secs(4);
/// Moves of work that are further apart than this have causes of their own.
const SAME_MOVE: Duration = Duration::from_secs(1);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Topic {
    /// A step of the scenario, in words.
    Step(String),
    /// The `drop` that fired then has used up its `count`.
    Spent(Time),
    Status(Status),
    /// Of a process whose address has a newer one.
    OldStatus(Status),
    /// Of a process that the reporter had removed.
    Return(Status),
    Reachable(bool),
    Leader(Option<Node>),
    Promotion,
    /// The forms of the verb, and the singleton's name unless it is about shards.
    Work([&'static str; 2], Option<String>),
    /// The forms of the verb, and the rest of the clause.
    Deed([&'static str; 2], String),
    /// The same, for the protocol's own events, commands and answers.
    Own([&'static str; 2], String),
}

impl Topic {
    /// Nothing for a request to release, since the release itself follows.
    pub(super) fn work(action: WorkAction, singleton: Option<String>) -> Option<Self> {
        let forms = match action {
            WorkAction::Acquire => ["acquires", "acquire"],
            WorkAction::Released => ["releases", "release"],
            WorkAction::Revoke => ["must drop", "must drop"],
            WorkAction::Failed => ["fails to run", "fail to run"],
            WorkAction::Hung => ["hangs as it releases", "hang as they release"],
            WorkAction::Release => return None,
        };
        Some(Self::Work(forms, singleton))
    }
}

/// The reports of one thing, as they came.
pub(super) struct Reports {
    pub(super) topic: Topic,
    pub(super) about: Option<Node>,
    /// In order, each with its place among all of the run's. It is never empty.
    pub(super) list: Vec<Report>,
    pub(super) by: BTreeSet<Node>,
}

#[derive(Clone, Copy)]
pub(super) struct Report {
    pub(super) at: Time,
    pub(super) place: u64,
    pub(super) by: Option<Node>,
}

impl Reports {
    /// Whether one more report, at `time`, is still part of it.
    pub(super) fn goes_on_at(&self, time: Time) -> bool {
        match self.topic {
            // Each is one leader's act, and who came first matters.
            Topic::Promotion => false,
            Topic::Work(..) => time.since(self.list[0].at) < SAME_MOVE,
            _ => time.since(self.list[self.list.len() - 1].at) <= SAME_HAPPENING,
        }
    }

    /// One happening, or more where some of the reports came at one of the times in `breaches`.
    pub(super) fn happenings(&self, breaches: &BTreeSet<Time>) -> impl Iterator<Item = Happening> {
        let breach = |report: &Report| breaches.get(&report.at);
        self.list.chunk_by(move |one, next| breach(one) == breach(next)).map(move |reports| Happening {
            topic: self.topic.clone(),
            first: reports[0].at,
            last: reports[reports.len() - 1].at,
            place: reports[0].place,
            by: reports.iter().filter_map(|report| report.by).collect(),
            about: self.about.into_iter().collect(),
            count: reports.len(),
            is_at_a_breach: breach(&reports[0]).is_some(),
            sequel: "",
            repeats: None,
        })
    }
}

pub(super) struct Happening {
    pub(super) topic: Topic,
    pub(super) first: Time,
    pub(super) last: Time,
    /// That of its first report.
    pub(super) place: u64,
    /// Who acts or reports.
    pub(super) by: BTreeSet<Node>,
    /// Whom it is about.
    pub(super) about: BTreeSet<Node>,
    /// How many observations it stands for.
    pub(super) count: usize,
    /// It came at the instant of a breach, so it is joined with nothing from any other time.
    pub(super) is_at_a_breach: bool,
    /// What the same nodes went on to report in the same breath, as the end of the clause.
    pub(super) sequel: &'static str,
    /// How often it happened again, and when last.
    pub(super) repeats: Option<(usize, Time)>,
}

impl Happening {
    /// Whether it is of a sort that comes in crowds.
    pub(super) fn is_minor(&self) -> bool {
        matches!(self.topic, Topic::Work(_, None) | Topic::Own(..))
    }

    pub(super) fn involves(&self, nodes: &[Node]) -> bool {
        nodes.iter().any(|node| self.by.contains(node) || self.about.contains(node))
    }

    pub(super) fn text(&self) -> String {
        let (by, about) = (NodeList::of(&self.by), NodeList::of(&self.about));
        let form = |one, many| verb(self.by.len(), one, many);
        let reports = form("reports", "report");
        let clause = match &self.topic {
            Topic::Step(words) => return words.clone(),
            Topic::Spent(began) => return format!("the drop that began at {began} takes its last frame"),
            Topic::Status(status) if self.by.len() == 1 && self.by == self.about => format!("reports itself {status}"),
            Topic::Status(status) => format!("{reports} {about} {status}"),
            Topic::OldStatus(status) => format!("{reports} the old {about} {status}"),
            Topic::Return(status) => format!("{} the removed {about} again, as {status}", form("lists", "list")),
            Topic::Reachable(true) => format!("{reports} {about} reachable again"),
            Topic::Reachable(false) => format!("{reports} {about} unreachable"),
            Topic::Leader(Some(leader)) if self.by.iter().eq([leader]) => "takes itself as leader".to_owned(),
            Topic::Leader(Some(leader)) => format!("{} {leader} as leader", form("takes", "take")),
            Topic::Leader(None) => format!("{} no leader", form("has", "have")),
            Topic::Promotion => format!("{} {about}", form("promotes", "promote")),
            Topic::Work([one, many], Some(singleton)) => format!("{} {singleton}", form(one, many)),
            Topic::Work([one, many], None) => {
                format!("{} {} {}", form(one, many), self.count, verb(self.count, "shard", "shards"))
            }
            Topic::Deed([one, many], rest) | Topic::Own([one, many], rest) => format!("{}{rest}", form(one, many)),
        };
        let mut text = format!("{by} {clause}{}", self.sequel);
        if let Some((count, until)) = self.repeats {
            text += &format!(" (and {count} more {}, until {until})", verb(count, "time", "times"));
        }
        text
    }
}
