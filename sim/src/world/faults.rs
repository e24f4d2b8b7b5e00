use std::collections::BTreeSet;

use quorate_core::{FrameKind, Rng};

use super::{Micros, NEVER, micros};
use crate::Node;
use crate::reach::Reach;
use crate::scenario::Action;

/// The partitions, cuts, drops and delays in force.
#[derive(Clone)]
pub(super) struct Faults {
    /// Partitions and cuts come first, so that a `count` is not spent on frames that they block anyway.
    active: Vec<Fault>,
    rng: Rng,
    matched: BTreeSet<usize>,
    /// The `seq` of each drop that has used up its count, until the world reports it.
    spent: Vec<u64>,
}

#[derive(Clone)]
struct Fault {
    seq: u64,
    reach: Reach,
    harm: Harm,
    until: Micros,
    /// The steps that it stands for and that no frame has met yet, each with the end of its own window.
    unmatched: Vec<(usize, Micros)>,
}

#[derive(Clone, PartialEq)]
enum Harm {
    Block,
    Drop { left: Option<u32>, rate: Option<quorate_core::Ratio> },
    Delay(Micros),
}

impl Faults {
    pub(super) fn new(rng: Rng) -> Self {
        Self { active: Vec::new(), rng, matched: BTreeSet::new(), spent: Vec::new() }
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.active.is_empty()
    }

    /// Begins the network fault `action`, which is the scenario's step number `step`.
    pub(super) fn begin(&mut self, now: Micros, step: usize, seq: u64, action: &Action) {
        let Some(reach) = Reach::of(action) else { return };
        let harm = match *action {
            Action::Drop { count: None, rate: None, .. } => Harm::Block,
            Action::Drop { count, rate, .. } => Harm::Drop { left: count, rate },
            Action::Delay { by, .. } => Harm::Delay(micros(by)),
            _ => Harm::Block,
        };
        let until = action.lasting().map_or(NEVER, |lasting| now.saturating_add(micros(lasting)));
        self.active.retain(|fault| now < fault.until);
        let blocks = self.active.partition_point(|fault| fault.harm == Harm::Block);
        // Equal blocks become one, so that those which never end do not make every later frame dearer.
        if harm == Harm::Block
            && let Some(same) = self.active[..blocks].iter_mut().find(|fault| fault.reach == reach)
        {
            same.until = same.until.max(until);
            same.unmatched.push((step, until));
            return;
        }
        let place = if harm == Harm::Block { blocks } else { self.active.len() };
        self.active.insert(place, Fault { seq, reach, harm, until, unmatched: vec![(step, until)] });
    }

    pub(super) fn heal(&mut self) {
        self.active.clear();
    }

    /// The extra latency of a frame sent now, or `None` if it is dropped.
    pub(super) fn fate(&mut self, now: Micros, from: Node, to: Node, sort: (FrameKind, &str)) -> Option<Micros> {
        let (mut delay, mut over) = (Some(0), false);
        for fault in &mut self.active {
            over |= now >= fault.until;
            if now >= fault.until || !fault.reach.covers(from, to, sort) {
                continue;
            }
            while let Some((step, until)) = fault.unmatched.pop() {
                self.matched.extend((now < until).then_some(step));
            }
            match &mut fault.harm {
                Harm::Block => delay = None,
                Harm::Delay(by) => delay = delay.map(|delay: Micros| delay.saturating_add(*by)),
                Harm::Drop { left: Some(0), .. } => {}
                Harm::Drop { left, rate } if delay.is_some() && rate.is_none_or(|rate| self.rng.chance(rate)) => {
                    (delay, *left) = (None, left.map(|left| left - 1));
                    if *left == Some(0) {
                        fault.until = now;
                        self.spent.push(fault.seq);
                    }
                }
                Harm::Drop { .. } => {}
            }
        }
        if over {
            self.active.retain(|fault| now < fault.until);
        }
        delay
    }

    #[inline]
    pub(super) fn take_spent(&mut self) -> Option<u64> {
        self.spent.pop()
    }

    pub(super) fn has_matched(&self, step: usize) -> bool {
        self.matched.contains(&step)
    }
}
