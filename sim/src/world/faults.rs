use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

use quorate_core::{FrameKind, Ratio, Rng};

use super::{Micros, NEVER, micros};
use crate::Node;
use crate::reach::Reach;
use crate::scenario::Action;

/// The partitions, cuts, drops and delays in force.
#[derive(Clone)]
pub(super) struct Faults {
    groups: Vec<Group>,
    rng: Rng,
    matched: BTreeSet<usize>,
    /// The `seq` of each drop that has used up its count, until the world reports it.
    spent: Vec<u64>,
    /// The next drop that a frame meets in each group, as its `seq` and the group's place. Kept for its memory.
    ahead: BinaryHeap<Reverse<(u64, usize)>>,
}

/// All the faults with one reach, so that a step which repeats does not make each frame dearer.
#[derive(Clone)]
struct Group {
    reach: Reach,
    /// When the last of its blocks and delays ends.
    until: Micros,
    blocked_until: Micros,
    /// Those with a `count` or a `rate`, by `seq`.
    drops: BTreeMap<u64, Drop>,
    drops_until: Micros,
    /// The end and the length of each delay, and the sum of the lengths.
    delays: BinaryHeap<Reverse<(Micros, Micros)>>,
    delay: u128,
    /// The steps that no frame has met yet, each with the end of its window.
    unmatched: Vec<(usize, Micros)>,
}

#[derive(Clone)]
struct Drop {
    left: Option<u32>,
    rate: Option<Ratio>,
    until: Micros,
}

impl Faults {
    pub(super) fn new(rng: Rng) -> Self {
        Self { groups: Vec::new(), rng, matched: BTreeSet::new(), spent: Vec::new(), ahead: BinaryHeap::new() }
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.groups.is_empty()
    }

    /// Begins the network fault `action`, which is the scenario's step number `step`.
    pub(super) fn begin(&mut self, now: Micros, step: usize, seq: u64, action: &Action) {
        let Some(reach) = Reach::of(action) else { return };
        let until = action.lasting().map_or(NEVER, |lasting| now.saturating_add(micros(lasting)));
        self.groups.retain(|group| !group.is_over(now));
        let place = self.groups.iter().position(|group| group.reach == reach).unwrap_or_else(|| {
            self.groups.push(Group::new(reach));
            self.groups.len() - 1
        });
        let group = &mut self.groups[place];
        group.unmatched.push((step, until));
        match *action {
            Action::Drop { count, rate, .. } if count.is_some() || rate.is_some() => {
                group.drops.insert(seq, Drop { left: count, rate, until });
                group.drops_until = group.drops_until.max(until);
                return;
            }
            Action::Delay { by, .. } => {
                group.delays.push(Reverse((until, micros(by))));
                group.delay += u128::from(micros(by));
            }
            _ => group.blocked_until = group.blocked_until.max(until),
        }
        group.until = group.until.max(until);
    }

    pub(super) fn heal(&mut self) {
        self.groups.clear();
    }

    /// The extra latency of a frame sent now, or `None` if it is dropped.
    pub(super) fn fate(&mut self, now: Micros, from: Node, to: Node, sort: (FrameKind, &str)) -> Option<Micros> {
        let (mut delay, mut is_blocked, mut any_over) = (0, false, false);
        self.ahead.clear();
        for (place, group) in self.groups.iter_mut().enumerate() {
            if group.is_over(now) {
                any_over = true;
            } else if group.reach.covers(from, to, sort) {
                while let Some((step, until)) = group.unmatched.pop() {
                    self.matched.extend((now < until).then_some(step));
                }
                is_blocked |= now < group.blocked_until;
                delay += group.delay_at(now);
                self.ahead.extend(group.drops.first_key_value().map(|(&seq, _)| Reverse((seq, place))));
            }
        }
        // A `count` is not spent on a frame that is blocked anyway.
        let is_dropped = is_blocked || self.falls_to_a_drop(now);
        if any_over {
            self.groups.retain(|group| !group.is_over(now));
        }
        (!is_dropped).then(|| Micros::try_from(delay).unwrap_or(NEVER))
    }

    /// Offers a frame to the drops ahead of it, the oldest first, until one takes it.
    fn falls_to_a_drop(&mut self, now: Micros) -> bool {
        while let Some(Reverse((seq, place))) = self.ahead.pop() {
            let drops = &mut self.groups[place].drops;
            let Some(drop) = drops.get_mut(&seq) else { continue };
            if now >= drop.until {
                drops.remove(&seq);
            } else if drop.rate.is_none_or(|rate| self.rng.chance(rate)) {
                drop.left = drop.left.map(|left| left.saturating_sub(1));
                if drop.left == Some(0) {
                    drops.remove(&seq);
                    self.spent.push(seq);
                }
                return true;
            }
            self.ahead.extend(drops.range(seq + 1..).next().map(|(&next, _)| Reverse((next, place))));
        }
        false
    }

    #[inline]
    pub(super) fn take_spent(&mut self) -> Option<u64> {
        self.spent.pop()
    }

    pub(super) fn has_matched(&self, step: usize) -> bool {
        self.matched.contains(&step)
    }
}

impl Group {
    fn new(reach: Reach) -> Self {
        let (drops, delays, unmatched) = Default::default();
        Self { reach, until: 0, blocked_until: 0, drops, drops_until: 0, delays, delay: 0, unmatched }
    }

    #[inline]
    fn is_over(&self, now: Micros) -> bool {
        now >= self.until && (self.drops.is_empty() || now >= self.drops_until)
    }

    fn delay_at(&mut self, now: Micros) -> u128 {
        while let Some(&Reverse((until, by))) = self.delays.peek()
            && now >= until
        {
            self.delays.pop();
            self.delay -= u128::from(by);
        }
        self.delay
    }
}
