//! Counts what the processes do, for the steps that wait for it and for a guide that watches the run.

use std::collections::BTreeMap;
use std::sync::Arc;

use quorate_core::{DiskOperation, Effect, Event, Protocol};

use super::World;
use crate::scenario::{Act, ActKind, Cue};
use crate::{Node, Process, Time};

/// One act of one process.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Moment {
    pub(crate) at: Time,
    pub(crate) actor: Node,
    /// Its place in [`Design::acts`](crate::Design::acts).
    pub(crate) act: usize,
    /// How often any process has done it since time zero, this time included.
    pub(crate) nth: u32,
    /// The receiver of a message, or the member in a report.
    pub(crate) other: Option<Node>,
}

#[derive(Clone)]
pub(crate) struct Cues {
    acts: Arc<[Act]>,
    /// Answers of `find`, in a place that the name picks. Each frame of a watched run asks for one.
    found: Box<[Option<Found>; 64]>,
    /// By act.
    by_anyone: Vec<Count>,
    /// Only where a step asks for the acts of one node.
    by_one: BTreeMap<(usize, Node), Count>,
    waiting: usize,
    /// Those that nobody has taken yet, in a watched run.
    moments: Option<Vec<Moment>>,
}

type Found = (ActKind, &'static str, Option<usize>);

#[derive(Clone, Default)]
struct Count {
    seen: u32,
    /// The steps that wait, by the count at which they fire.
    steps: BTreeMap<u32, Vec<usize>>,
}

impl Count {
    #[inline]
    fn add_one(&mut self) -> Option<Vec<usize>> {
        self.seen = self.seen.saturating_add(1);
        self.steps.remove(&self.seen)
    }
}

impl Cues {
    pub(super) fn new(acts: Arc<[Act]>) -> Self {
        let by_anyone = vec![Count::default(); acts.len()];
        Self { acts, found: Box::new([None; 64]), by_anyone, by_one: BTreeMap::new(), waiting: 0, moments: None }
    }

    /// Whether anything needs the counts. Most runs do without them.
    #[inline]
    pub(super) fn are_counted(&self) -> bool {
        self.waiting > 0 || self.moments.is_some()
    }

    /// Keeps every moment from now on. Call it at time zero, so that the counts are those that a scenario means.
    pub(crate) fn watch(&mut self) {
        self.moments.get_or_insert_default();
    }

    pub(crate) fn take_moments(&mut self) -> Vec<Moment> {
        self.moments.as_mut().map(std::mem::take).unwrap_or_default()
    }

    pub(super) fn wait_for(&mut self, cue: &Cue, step: usize) {
        let Some(act) = self.find(cue.act.kind, cue.act.name()) else { return };
        let count = match cue.by {
            Some(node) => self.by_one.entry((act, node)).or_default(),
            None => &mut self.by_anyone[act],
        };
        count.steps.entry(cue.nth).or_default().push(step);
        self.waiting += 1;
    }

    pub(super) fn waiting_steps(&self) -> impl Iterator<Item = usize> {
        self.by_anyone.iter().chain(self.by_one.values()).flat_map(|count| count.steps.values().flatten().copied())
    }

    #[inline]
    fn recall(&mut self, kind: ActKind, name: &'static str) -> Option<usize> {
        let place = (name.len() * 5 + usize::from(name.bytes().next().unwrap_or_default())) % self.found.len();
        match self.found[place] {
            Some((its_kind, its_name, act)) if its_kind == kind && std::ptr::eq(its_name, name) => act,
            _ => {
                let act = self.find(kind, name);
                self.found[place] = Some((kind, name, act));
                act
            }
        }
    }

    fn find(&self, kind: ActKind, name: &str) -> Option<usize> {
        self.acts.iter().position(|act| act.kind == kind && act.name() == name)
    }
}

impl<P: Protocol<Address = Node>> World<P> {
    /// Counts `effect`, and schedules the steps that waited for it.
    pub(super) fn count_effect(&mut self, by: Process, effect: &Effect<Node, P::Message>) {
        let (kind, name, other) = match *effect {
            Effect::Send { to, ref message } => (ActKind::Sent, P::message_type(message), Some(to)),
            Effect::Mark(name) => (ActKind::Mark, name, None),
            Effect::Event(Event::Member { member, status }) => (ActKind::Reports, status.name(), Some(member.address)),
            Effect::Event(Event::Reachability { member, reachable: false }) => {
                (ActKind::Reports, Act::UNREACHABLE, Some(member.address))
            }
            Effect::Event(Event::Leader(Some(leader))) if leader.address == by.address => {
                (ActKind::Leader, Act::CHANGES, None)
            }
            Effect::Acquire { .. } => (ActKind::Reports, Act::ACQUIRE, None),
            Effect::Release(_) => (ActKind::Reports, Act::RELEASE, None),
            Effect::Revoke(_) => (ActKind::Reports, Act::REVOKE, None),
            Effect::OwnEvent { name, .. } => (ActKind::Event, name, None),
            Effect::Answer { .. } => (ActKind::Reports, Act::ANSWER, None),
            Effect::Disk(ref request) => match request.operation {
                DiskOperation::Read => return,
                DiskOperation::Sync => (ActKind::Disk, Act::SYNC, None),
                _ => (ActKind::Disk, Act::WRITE, None),
            },
            _ => return,
        };
        let (cues, actor) = (&mut self.cues, by.address);
        let Some(act) = cues.recall(kind, name) else { return };
        let anyones = cues.by_anyone[act].add_one();
        let its_own = cues.by_one.get_mut(&(act, actor)).and_then(Count::add_one);
        if let Some(moments) = &mut cues.moments {
            moments.push(Moment { at: self.recorder.time(self.now), actor, act, nth: cues.by_anyone[act].seen, other });
        }
        if anyones.is_some() || its_own.is_some() {
            for step in anyones.into_iter().chain(its_own).flatten() {
                self.cues.waiting -= 1;
                self.cue_step(step, actor);
            }
        }
    }
}
