//! Random choices, with durations that favour a protocol's thresholds.

use std::ops::RangeInclusive;
use std::time::Duration;

use quorate_core::{Ratio, Rng, Timing};

/// One purpose of a seed's randomness. The numbers are far from those that the world uses for the same seed.
#[derive(Clone, Copy)]
#[repr(u64)]
pub(super) enum Stream {
    World = 0x6875_6e74_0000,
    Steps,
    Chaos,
    Settings,
    Blows,
}

pub(super) struct Dice {
    rng: Rng,
    pub(super) timing: Timing,
}

impl Dice {
    pub(super) fn new(seed: u64, stream: Stream, timing: Timing) -> Self {
        Self { rng: Rng::new(seed, stream as u64), timing }
    }

    pub(super) fn percent(&mut self, percent: u32) -> bool {
        self.rng.chance(Ratio::from_percent(percent))
    }

    pub(super) fn number(&mut self, range: RangeInclusive<u32>) -> u32 {
        range.start() + self.rng.below(u64::from(range.end().saturating_sub(*range.start())) + 1) as u32
    }

    pub(super) fn ratio(&mut self, percents: RangeInclusive<u32>) -> Ratio {
        Ratio::from_percent(self.number(percents))
    }

    pub(super) fn pick<T: Copy>(&mut self, items: &[T]) -> Option<T> {
        self.rng.pick(items).copied()
    }

    pub(super) fn one_of<T: Copy, const N: usize>(&mut self, items: [T; N]) -> T {
        items[self.rng.below(N as u64) as usize]
    }

    /// One of `items`, each as likely as its weight.
    pub(super) fn weighted<T: Copy>(&mut self, items: &[(T, u32)]) -> Option<T> {
        let mut ticket = self.rng.below(items.iter().map(|&(_, weight)| u64::from(weight)).sum());
        items.iter().find_map(|&(item, weight)| match ticket.checked_sub(weight.into()) {
            Some(rest) => {
                ticket = rest;
                None
            }
            None => Some(item),
        })
    }

    pub(super) fn shuffled<T: Copy>(&mut self, items: &[T]) -> Vec<T> {
        let mut items = items.to_vec();
        self.rng.shuffle(&mut items);
        items
    }

    /// Whole milliseconds, from `low` to `high`.
    pub(super) fn between(&mut self, low: Duration, high: Duration) -> Duration {
        let (low, high) = (low.as_millis() as u64, high.as_millis() as u64);
        Duration::from_millis(low + self.rng.below(high.saturating_sub(low) + 1))
    }

    pub(super) fn up_to(&mut self, high: Duration) -> Duration {
        self.between(Duration::ZERO, high)
    }

    /// Within a heartbeat of `threshold`, where a timer and a frame can race.
    pub(super) fn near(&mut self, threshold: Duration) -> Duration {
        let low = threshold.saturating_sub(self.timing.heartbeat).max(MILLISECOND);
        self.between(low, threshold + self.timing.heartbeat)
    }

    /// A few frames' time, to land between a proposal and its votes.
    pub(super) fn moment(&mut self) -> Duration {
        let longest = self.one_of([0, 5, 20, 200]);
        self.up_to(MILLISECOND * longest)
    }

    /// How long a fault lasts.
    pub(super) fn length(&mut self) -> Duration {
        let Timing { unreachable_after, down_after, leave_deadline, .. } = self.timing;
        match self.number(0..=9) {
            0 => self.between(MILLISECOND, unreachable_after),
            1 | 2 => self.near(unreachable_after),
            3 | 4 => self.near(down_after),
            5 => self.near(unreachable_after + down_after),
            // Leases lapse and failover waits end in here.
            6 | 7 => self.between(down_after, down_after * 3),
            8 => self.near(leave_deadline.saturating_sub(down_after)),
            _ => self.between(down_after, leave_deadline + down_after * 2),
        }
    }

    /// How long a fault lasts that is aimed at one moment: as often a round trip or a blip as a real outage.
    pub(super) fn any_length(&mut self) -> Duration {
        let Timing { heartbeat, unreachable_after, down_after, .. } = self.timing;
        match self.number(0..=9) {
            0 => self.moment().max(MILLISECOND),
            1..=3 => self.between(MILLISECOND, heartbeat * 2),
            4..=6 => self.between(heartbeat, down_after),
            7 => self.near(unreachable_after),
            _ => self.between(down_after, down_after * 3),
        }
    }

    /// The time from one fault to the next.
    pub(super) fn gap(&mut self) -> Duration {
        match self.number(0..=9) {
            0 | 1 => self.moment(),
            2..=4 => self.up_to(self.timing.unreachable_after),
            5 | 6 => self.near(self.timing.unreachable_after),
            7 | 8 => self.near(self.timing.down_after),
            _ => self.length(),
        }
    }
}

pub(super) const MILLISECOND: Duration = Duration::from_millis(1);
