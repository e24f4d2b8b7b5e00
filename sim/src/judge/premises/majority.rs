//! When the sound members of a cluster were a majority of its members. Each machine counts once.

use std::collections::BTreeMap;

use super::spans::Spans;
use crate::{Node, Time};

/// One member of a cluster, over the whole run.
pub(super) struct Voter<'a> {
    pub(super) node: Node,
    /// When a quorum may depend on it.
    pub(super) counts: (Time, Time),
    pub(super) sound: &'a Spans,
    /// From when a sound majority should be doing without it.
    pub(super) overdue: Option<Time>,
    /// Whether it is a seed, or the cluster needs none.
    pub(super) sustains: bool,
}

/// In the order in which those of one instant apply.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Event {
    Counts(bool),
    Sound(bool),
    /// It has been gone for the grace. A sound majority has had the time to do without it.
    Overdue,
}

#[derive(Default)]
struct Tally {
    /// For each machine, how many of its processes count.
    counted: BTreeMap<Node, usize>,
    counts: Vec<bool>,
    is_sound: Vec<bool>,
    sound: usize,
    sustaining: usize,
}

impl Tally {
    fn count(&mut self, index: usize, node: Node, counts: bool) {
        if std::mem::replace(&mut self.counts[index], counts) == counts {
            return;
        }
        let processes = self.counted.entry(node).or_default();
        *processes = if counts { *processes + 1 } else { *processes - 1 };
        if *processes == 0 {
            self.counted.remove(&node);
        }
    }

    /// A cluster that everyone has left in good order has lost nothing.
    fn is_majority(&self) -> bool {
        self.counted.is_empty() || (self.sound * 2 > self.counted.len() && self.sustaining > 0)
    }
}

pub(super) fn times(voters: &[Voter<'_>]) -> Spans {
    let mut events = Vec::new();
    for (index, voter) in voters.iter().enumerate().filter(|(_, voter)| voter.counts.0 < voter.counts.1) {
        events.extend([(voter.counts.0, Event::Counts(true), index), (voter.counts.1, Event::Counts(false), index)]);
        for (from, until) in voter.sound.within(voter.counts) {
            events.extend([(from, Event::Sound(true), index), (until, Event::Sound(false), index)]);
        }
        events.extend(voter.overdue.map(|overdue| (overdue, Event::Overdue, index)));
    }
    events.sort_unstable();

    let none = vec![false; voters.len()];
    let mut tally = Tally { counts: none.clone(), is_sound: none, ..Tally::default() };
    let (mut times, mut overdue) = (Vec::new(), Vec::new());
    let mut instants = events.chunk_by(|one, next| one.0 == next.0).peekable();
    while let Some(instant) = instants.next() {
        for &(_, event, index) in instant {
            let Voter { node, sustains, .. } = voters[index];
            match event {
                Event::Counts(counts) => tally.count(index, node, counts),
                Event::Sound(true) => {
                    tally.count(index, node, true);
                    tally.is_sound[index] = true;
                    (tally.sound, tally.sustaining) = (tally.sound + 1, tally.sustaining + usize::from(sustains));
                }
                Event::Sound(false) => {
                    tally.is_sound[index] = false;
                    (tally.sound, tally.sustaining) = (tally.sound - 1, tally.sustaining - usize::from(sustains));
                }
                Event::Overdue => overdue.push(index),
            }
        }
        if tally.is_majority() {
            for index in overdue.drain(..) {
                tally.count(index, voters[index].node, tally.is_sound[index]);
            }
            times.push((instant[0].0, instants.peek().map_or(Time::MAX, |next| next[0].0)));
        }
    }
    times.into_iter().collect()
}
