//! How a member shows that it can run work: it holds its lease without a break, for longer after each failure.
//!
//! The member keeps this time itself, and the view keeps its strikes, so a change of leader loses neither.

use std::time::Duration;

use super::lease::Lease;
use crate::consensus::Config;
use crate::consensus::context::Context;
use crate::consensus::frames::{AgreedView, Amendment};
use crate::{Address, Instant};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Probation {
    /// When it last failed at running work, other than by a lapse of its lease.
    failed_at: Instant,
    /// What it will ask for next, and after how long without a failure.
    goal: Option<(Amendment, Duration)>,
    strikes: u8,
}

/// 10 s for a newcomer at the defaults, then 20 s, 80 s, 320 s and so on. A failure costs the failover wait, so trust
/// takes no less than that to earn.
fn length(strikes: u8, config: &Config) -> Duration {
    let unit = config.timing.down_after.max(config.failover_wait() / 2);
    unit.saturating_mul(4_u32.saturating_pow(strikes.into()).max(2))
}

impl Probation {
    pub(crate) fn new(now: Instant) -> Self {
        Self { failed_at: now, goal: None, strikes: 0 }
    }

    pub(crate) fn start_over(&mut self, now: Instant) {
        self.failed_at = now;
    }

    /// It has declined an item. That costs a probation only by way of a strike, or one item that fails everywhere would
    /// keep every member on probation. But it is too early for a pardon.
    pub(crate) fn on_decline(&mut self, now: Instant) {
        if !matches!(self.goal, Some((Amendment::Proven, _))) {
            self.start_over(now);
        }
    }

    pub(crate) fn enter_view<A: Address>(&mut self, cx: &Context<A>, view: &AgreedView<A>) {
        let me = view.members.get(cx.me()).filter(|_| !cx.local.work.is_empty());
        let Some(me) = me else { return self.goal = None };
        let was_proven = !matches!(self.goal, Some((Amendment::Proven, _)));
        if std::mem::replace(&mut self.strikes, me.strikes) < me.strikes || (was_proven && !me.is_proven) {
            self.start_over(cx.now);
        }
        let has_declined = || view.work.grants.iter().any(|grant| grant.declined_by.contains(&me.id));
        self.goal = match me.is_proven {
            false => Some((Amendment::Proven, length(me.strikes, cx.config()))),
            true if me.strikes > 0 || has_declined() => {
                Some((Amendment::Pardon, length(me.strikes.max(1).saturating_add(2), cx.config())))
            }
            true => None,
        };
    }

    /// What it has earned by now.
    #[inline]
    pub(crate) fn earned(&self, lease: &Lease, now: Instant) -> Option<Amendment> {
        let (amendment, length) = self.goal?;
        (lease.is_valid(now) && now.since(self.failed_at.max(lease.unbroken_since())) >= length).then_some(amendment)
    }
}
