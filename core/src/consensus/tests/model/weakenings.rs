//! Ways to take one rule out of the protocol from outside, by altering its frames or its state.

use std::sync::Arc;

use super::scenarios::config;
use crate::consensus::frames::{AgreedView, Body, Delta, Entry, Exit, Quorum};
use crate::consensus::node::Phase;
use crate::consensus::replica::Replica;
use crate::consensus::tests::cluster::Frame;
use crate::consensus::tests::world::{Meddler, Node};
use crate::{Incarnation, Instant, Ratio};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Weakening {
    /// Every voter passes for a seed when a quorum is counted.
    QuorumNeedsNoSeed,
    /// Every answer passes for one to a question that was asked after all the others had come.
    OneAnswerIsEnough,
    /// All the processes at a seed's address pass for one.
    AnyProcessMayAnswerAgain,
    /// A cluster's work has no wait until a member has been removed.
    FounderDoesNotWait,
    /// The other seeds' generations do not reach the founder.
    FounderIgnoresGenerations,
    /// The wait after an eviction is a heartbeat shorter, as if it counted from the stamp before the last.
    HorizonIsOneStampEarly,
    /// A candidate learns nothing of when the other voters last backed a round.
    HorizonIgnoresPromises,
    /// The work of an evicted member does not wait.
    EvictionHasNoWait,
    /// Work stops waiting when another member has left.
    LaterViewDropsWait,
}

impl Meddler for Option<Weakening> {
    fn on_frame(&mut self, frame: &mut Frame) -> bool {
        let Some(weakening) = *self else { return true };
        match (weakening, &mut frame.message.body) {
            (Weakening::OneAnswerIsEnough, Body::Unaffiliated(answer)) => answer.asked = Instant::MAX,
            (Weakening::AnyProcessMayAnswerAgain, Body::Unaffiliated(_)) => frame.message.from = Incarnation(1),
            (Weakening::FounderIgnoresGenerations, Body::Unaffiliated(answer)) => answer.generation = 0,
            (Weakening::HorizonIgnoresPromises, Body::Promise { idle_micros, .. }) => *idle_micros = u64::MAX,
            _ => {}
        }
        true
    }

    fn after_step(&mut self, node: &mut Node) {
        let Some(Phase::Admitted(admitted)) = node.process.as_mut().map(|process| &mut process.phase) else { return };
        let Replica { view, last_delta, .. } = &mut admitted.replica;
        match self {
            Some(Weakening::QuorumNeedsNoSeed) => {
                let voters: Vec<_> = view.members.voters().map(Entry::seniority).collect();
                let anchors = voters.iter().map(|&(_, address)| address).collect();
                Arc::make_mut(view).members.quorum = Quorum::of(voters.into_iter(), Some(anchors));
            }
            Some(Weakening::FounderDoesNotWait) if view.tombstones.is_empty() => drop_waits(view),
            Some(weakening) => last_delta.iter().for_each(|delta| weakening.shorten_waits(view, delta)),
            None => {}
        }
    }
}

impl Weakening {
    /// `delta` has made `view`.
    fn shorten_waits(self, view: &mut Arc<AgreedView<u8>>, delta: &Delta<u8>) {
        let cut = match (self, delta.removed.first().map(|&(_, exit)| exit)) {
            (Self::HorizonIsOneStampEarly, Some(Exit::Evicted)) => {
                Ratio::share(config().timing.heartbeat, config().failover_wait())
            }
            (Self::EvictionHasNoWait, Some(Exit::Evicted)) => Ratio::ONE,
            (Self::LaterViewDropsWait, Some(Exit::Left)) => return drop_waits(view),
            _ => return,
        };
        for (item, grant) in &delta.grants {
            let wait = Ratio::from_millionths(grant.wait.millionths().saturating_sub(cut.millionths()));
            Arc::make_mut(&mut Arc::make_mut(view).work).grants[item.index()].wait = wait;
        }
    }
}

fn drop_waits(view: &mut Arc<AgreedView<u8>>) {
    Arc::make_mut(&mut Arc::make_mut(view).work).grants.iter_mut().for_each(|grant| grant.wait = Ratio::ZERO);
}
