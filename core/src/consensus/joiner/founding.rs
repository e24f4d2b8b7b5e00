//! When a process that has found no cluster may found one.
//!
//! Seeds with no memory cannot tell a cold start from being cut off. But every quorum of an anchored cluster includes
//! a seed, so all earlier clusters are dead once there has been an instant at which no seed belonged to one. One answer
//! from each seed does not show such an instant, because a seed may answer, restart and join. So the lowest seed needs
//! two answers from the same process of each: one that arrived before the instant, and one that it asked for after it.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::consensus::context::Context;
use crate::consensus::frames::{AgreedView, ClusterState, Seat, Unaffiliated};
use crate::consensus::{Config, marks};
use crate::{Address, Detector, Founding, Incarnation, Instant, MemberId, Timing, Wait};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Founder<A> {
    /// Above that of every cluster that it has heard of, and at least that of every seed that has answered.
    generation: u64,
    /// The seeds that belong to no cluster.
    answers: BTreeMap<A, Answers>,
    /// A cluster that is not anchored may live without its seeds. So it first listens for the call of one's leader.
    listens_until: Instant,
    /// It has heard of a cluster that may be live, and takes no part in a founding before this.
    holds_off_until: Instant,
}

/// What one process at a seed's address has said.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Answers {
    from: Incarnation,
    first_arrived: Instant,
    last_arrived: Instant,
    last_asked: Instant,
    consents: bool,
}

/// By then a cluster that has not been heard from has evicted a joiner, if it ever admitted it and still has a quorum.
pub(super) fn quiet_time(timing: &Timing) -> Duration {
    timing.down_after * 2
}

/// A process may have replaced the leader of a live cluster, whose next leader must be able to call on it before a new
/// cluster's work has started. One that comes from a cluster that is gone knows better.
pub(super) fn listening_time(config: &Config, has_moved_over: bool) -> Duration {
    let timing = &config.timing;
    let detection = if timing.detector == Detector::Phi { timing.down_after } else { timing.unreachable_after };
    let takeover = if has_moved_over { Duration::ZERO } else { detection + timing.heartbeat * 10 };
    takeover.saturating_sub(config.failover_wait()).max(timing.heartbeat * 2)
}

impl<A: Address> Founder<A> {
    pub(super) fn new(generation: u64, listens_until: Instant) -> Self {
        Self { generation, answers: BTreeMap::new(), listens_until, holds_off_until: Instant::ZERO }
    }

    /// Its seeds have changed. Answers from before might let two processes that each think themselves lowest found.
    pub(super) fn forget_answers(&mut self) {
        self.answers.clear();
    }

    /// Its answer to a question with the stamp `asked`.
    pub(super) fn answer(&self, cx: &Context<A>, asked: Instant) -> Unaffiliated {
        let seeds = &cx.local.seeds;
        // A process that may found a cluster itself must not let one with other seeds found a second.
        let consents = seeds.seat() == Seat::Seed && !seeds.is_founder() && cx.now >= self.holds_off_until;
        Unaffiliated { asked, seat: seeds.seat(), consents, generation: self.generation }
    }

    /// Returns whether every seed has now answered once, so that it is time to ask again.
    pub(super) fn on_unaffiliated(&mut self, cx: &Context<A>, seed: MemberId<A>, answer: Unaffiliated) -> bool {
        if !cx.local.seeds.contains(seed.address) || answer.seat != Seat::Seed {
            return false;
        }
        // A seed that has replaced a member started after that member's cluster was founded, so its generation is higher.
        self.generation = self.generation.max(answer.generation);
        let Unaffiliated { asked, consents, .. } = answer;
        if let Some(known) = self.answers.get_mut(&seed.address).filter(|known| known.from == seed.incarnation) {
            if asked >= known.last_asked {
                (known.last_arrived, known.last_asked, known.consents) = (cx.now, asked, consents);
            }
            return false;
        }
        let first = Answers {
            from: seed.incarnation,
            first_arrived: cx.now,
            last_arrived: cx.now,
            last_asked: asked,
            consents,
        };
        self.answers.insert(seed.address, first);
        cx.local.seeds.is_founder() && self.answers.len() == cx.local.seeds.others().len()
    }

    /// `member` has spoken for a cluster.
    pub(super) fn on_cluster(&mut self, cx: &Context<A>, member: MemberId<A>, cluster: ClusterState) {
        // A late frame from an earlier process at that address says nothing about the one that has answered.
        self.answers.retain(|&address, answers| MemberId::new(address, answers.from) != member);
        self.exceed(cluster.generation);
        let hold_off = match cluster {
            ClusterState { is_anchored: false, .. } => quiet_time(cx.timing()),
            _ if cluster.may_live_without(cx.local.seeds.digest) => cx.timing().heartbeat * 2,
            _ => Duration::ZERO,
        };
        self.holds_off_until = self.holds_off_until.max(cx.now + hold_off);
    }

    pub(super) fn exceed(&mut self, generation: u64) {
        self.generation = self.generation.max(generation.saturating_add(1));
    }

    /// The first view of a new cluster, if it may found one now.
    pub(super) fn found(&self, cx: &mut Context<A>) -> Option<AgreedView<A>> {
        let local = cx.local;
        if local.seeds.founding != Founding::Alone {
            let may_found = local.seeds.is_founder() && cx.now >= self.listens_until.max(self.holds_off_until);
            if !(may_found && self.saw_all_unaffiliated(cx)) {
                return None;
            }
            cx.out.mark(marks::FOUNDED_BY_AGREEMENT);
        }
        Some(AgreedView::founded(
            local.id,
            local.profile.clone(),
            local.seeds.seat(),
            local.work.clone(),
            self.generation,
        ))
    }

    fn saw_all_unaffiliated(&self, cx: &Context<A>) -> bool {
        let instant = self.answers.values().map(|answers| answers.first_arrived).max();
        let confirms = |answers: &Answers| answers.consents && Some(answers.last_asked) > instant;
        let is_recent = |answers: &Answers| cx.now.since(answers.last_arrived) <= cx.timing().unreachable_after;
        let mut all = cx.local.seeds.others().iter().map(|seed| self.answers.get(seed));
        all.all(|answers| answers.is_some_and(|answers| confirms(answers) && is_recent(answers)))
    }

    /// What a seed that knows all the others waits for.
    pub(super) fn wait(&self, others: &[A], lowest: A, now: Instant, timing: &Timing) -> Wait<A> {
        let has_answered =
            |seed: &A| self.answers.get(seed).is_some_and(|it| now.since(it.last_arrived) <= timing.unreachable_after);
        let missing: Vec<A> = others.iter().filter(|seed| !has_answered(seed)).copied().collect();
        if missing.is_empty() { Wait::Founding(lowest) } else { Wait::Seeds(missing) }
    }
}
