//! Spreading the document and its seen set.

use std::cmp::Ordering;
use std::sync::Arc;

use super::marks;
use super::membership::Membership;
use super::message::{Body, Purpose, Snapshot, Summary};
use super::process::Step;
use crate::{Address, Instant, MemberId, Ratio};

/// Not always, or a dead member that nobody has noticed yet would soak up every round.
const PREFER_UNSEEN: Ratio = Ratio::from_percent(80);
const ROUNDS_IN_A_HURRY: u32 = 3;

impl<A: Address> Membership<A> {
    /// One peer gets the document, or only a status if it has seen this version.
    pub(super) fn gossip(&mut self, step: &mut Step<A>) {
        self.hurry_at = Instant::MAX;
        self.hurry(step.now);
        let Some(index) = self.pick_unseen_peer().or_else(|| self.pick_peer()) else { return };
        let peer = self.document.members[index].id;
        if self.seen.contains(index) {
            self.send_status(peer, step);
        } else {
            self.send_document(peer, Purpose::Gossip, step);
        }
    }

    /// Gossips faster while most have not seen the version, or a member is down.
    pub(super) fn hurry(&mut self, now: Instant) {
        if self.seen.len() < self.document.members.len() / 2 || self.outlook.any_down {
            self.hurry_at = self.hurry_at.min(now + self.config.gossip.interval / ROUNDS_IN_A_HURRY);
        }
    }

    /// The position of any other member that this one does not accuse.
    pub(super) fn pick_peer(&mut self) -> Option<usize> {
        let members = &self.document.members;
        if self.document.reachability.by(self.id()).is_empty() && members.len() > 1 {
            let index = self.rng.below(members.len() as u64 - 1) as usize;
            return Some(index + usize::from(index >= self.outlook.me));
        }
        let willing = |&index: &usize| index != self.outlook.me && !self.accuses(members[index].id);
        let peers: Vec<_> = (0..members.len()).filter(willing).collect();
        self.rng.pick(&peers).copied()
    }

    fn pick_unseen_peer(&mut self) -> Option<usize> {
        let count = self.document.members.len();
        if self.seen.len() == count || !self.rng.chance(PREFER_UNSEEN) {
            return None;
        }
        let mut unseen =
            (0..count).filter(|&index| !self.seen.contains(index) && !self.outlook.accused.contains(index));
        let choice = self.rng.below(unseen.clone().count() as u64);
        unseen.nth(choice as usize)
    }

    fn send_status(&self, to: MemberId<A>, step: &mut Step<A>) {
        let (clock, era) = (self.document.clock.clone(), self.document.tombstones.era());
        self.identity.send(to, Body::Status(Summary { clock, seen_digest: self.seen.digest(), era }), step);
    }

    pub(super) fn on_status(&self, sender: MemberId<A>, theirs: &Summary<A>, step: &mut Step<A>) {
        // Without the digest, two members with equal clocks would never learn who else has seen the version.
        match (theirs.seen_digest == self.seen.digest(), self.document.clock.compare(&theirs.clock)) {
            (true, Some(Ordering::Equal)) => {}
            (true, Some(Ordering::Less)) => self.send_status(sender, step),
            _ => self.send_document(sender, Purpose::Gossip, step),
        }
    }

    pub(super) fn on_document(
        &mut self,
        sender: MemberId<A>,
        purpose: Purpose,
        theirs: Snapshot<A>,
        step: &mut Step<A>,
    ) {
        let they_lack_something = self.take(theirs, step);
        if self.ending.is_some() {
            return;
        }
        self.down_predecessors(step);
        match purpose {
            Purpose::Leave => return self.send_document(sender, Purpose::LeaveAck, step),
            Purpose::LeaveAck => self.on_leave_ack(sender, step),
            Purpose::Welcome => self.contact = Some(sender),
            Purpose::Gossip | Purpose::HandOver => {}
        }
        if they_lack_something {
            self.send_document(sender, Purpose::Gossip, step);
        }
    }

    /// Takes in another member's version. True if the result has something for that member.
    fn take(&mut self, theirs: Snapshot<A>, step: &mut Step<A>) -> bool {
        match self.document.clock.compare(&theirs.document.clock) {
            // Seen sets are united for one and the same version only.
            Some(Ordering::Equal) if theirs.document.members.len() == self.document.members.len() => {
                if !self.seen.includes(&theirs.seen) {
                    Arc::make_mut(&mut self.seen).unite(&theirs.seen);
                }
                return !theirs.seen.contains(self.outlook.me);
            }
            Some(Ordering::Equal) => return false,
            Some(Ordering::Less) => self.install(theirs, step),
            Some(Ordering::Greater) => {}
            None => self.merge(theirs, step),
        }
        true
    }

    fn merge(&mut self, theirs: Snapshot<A>, step: &mut Step<A>) {
        let mut merged = self.document.merge(&theirs.document);
        if merged.hides_edits(&self.document, &theirs.document) {
            step.out.mark(marks::ADOPTED_EDITS);
            merged.clock.bump(self.id());
        }
        // A removal deletes a clock entry, so a version can look concurrent with its own ancestor.
        if merged.clock == theirs.document.clock {
            self.install(theirs, step);
        } else if merged.clock != self.document.clock {
            step.out.mark(marks::CONCURRENT_MERGE);
            self.install(Snapshot { document: Arc::new(merged), seen: Arc::default() }, step);
        }
    }
}
