//! Who stands for leader first: the oldest, unless it has just failed at leading or at running work.

use std::time::Duration;

use crate::consensus::context::Context;
use crate::consensus::frames::AgreedView;
use crate::{Address, Instant};

const MOST_SETBACKS: u32 = 8;
/// Setbacks are forgiven after this many times `down-after` without another.
const MEMORY: u32 = 12;

/// How often lately a process has had to step aside, or has raised a ballot in vain.
///
/// A fault may let it win a takeover and yet keep it from leading. If it kept its place, it would do so for ever.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Setbacks {
    count: u32,
    forgiven_at: Instant,
}

impl Setbacks {
    fn count(self, now: Instant) -> u32 {
        if now < self.forgiven_at { self.count } else { 0 }
    }

    pub(crate) fn add<A: Address>(&mut self, cx: &Context<A>) {
        self.count = (self.count(cx.now) + 1).min(MOST_SETBACKS);
        self.forgiven_at = cx.now + cx.timing().down_after * MEMORY;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Precedence {
    /// How long it waits before its first canvass, so that older voters go first.
    pub(crate) delay: Duration,
    /// The time between two canvasses. Young voters canvass rarely, or in a blackout every member would call every other.
    pub(crate) interval: Duration,
}

impl Precedence {
    pub(crate) fn new<A: Address>(cx: &Context<A>, view: &AgreedView<A>, setbacks: Setbacks) -> Self {
        let me = view.members.get(cx.me());
        let mine = me.map(|entry| entry.seniority());
        let setbacks = setbacks.count(cx.now) + u32::from(me.is_some_and(|me| me.is_doubtful()));
        let elders = view.members.voters().filter(|entry| entry.id != view.leader && Some(entry.seniority()) < mine);
        let (rank, heartbeat) = (elders.count() as u32, cx.timing().heartbeat);
        // A fifth of a heartbeat times the root of the rank, so that hundreds of dead elders cause no long wait.
        let stagger = heartbeat * (u64::from(rank) * 10_000).isqrt() as u32 / 500;
        Self { delay: stagger + heartbeat * 2 * setbacks, interval: heartbeat * (1 + rank / 4) }
    }
}
