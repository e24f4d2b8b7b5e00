//! A process before it has a view: it asks its seeds, answers challenges, and may found a cluster.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::admission::{Application, Challenge};
use super::context::Context;
use super::marks;
use super::message::{Body, Message, News};
use super::report::report_removal;
use super::view::{AgreedView, ClusterId, Exit, Version};
use crate::{
    Address, Command, Effect, Founding, Incarnation, Input, Instant, MemberId, Refusal, Start, StopReason, Timing,
};

const SEEDS_PER_ATTEMPT: usize = 5;
/// Two members may each take the other for the leader.
const REFERRALS_PER_ATTEMPT: u8 = 8;
/// Stands in for a cluster or an incarnation that the sender does not know.
const UNKNOWN: Incarnation = Incarnation(0);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Joiner<A> {
    /// Without its own address.
    seeds: Vec<A>,
    next_seed: usize,
    ask_at: Instant,
    /// Whom a seed last named as the leader, and since when.
    referral: Option<(A, Instant)>,
    referrals_left: u8,
    /// The one cluster whose challenges it answers, and when that last spoke to it.
    bond: Option<(ClusterId, Instant)>,
    /// The epoch of the first challenge that it answered, for each cluster.
    first_contacts: BTreeMap<ClusterId, u64>,
    founding: Founding,
    generation: u64,
    /// The seeds that belong to no cluster, and when they were asked.
    unaffiliated: BTreeMap<A, Instant>,
    /// When a member of any cluster last referred it to a leader.
    referred_at: Option<Instant>,
}

impl<A: Address> Joiner<A> {
    pub(super) fn new(start: &Start<A>, now: Instant) -> Self {
        Self {
            seeds: others(start.seeds.clone(), start.id.address),
            next_seed: usize::from(start.random_seed as u16),
            ask_at: now,
            referral: None,
            referrals_left: 0,
            bond: None,
            first_contacts: BTreeMap::new(),
            founding: start.founding,
            generation: start.generation,
            unaffiliated: BTreeMap::new(),
            referred_at: None,
        }
    }

    pub(super) fn next_tick(&self) -> Instant {
        self.ask_at
    }

    /// Returns the process's first view, once there is one.
    pub(super) fn step(&mut self, cx: &mut Context<'_, A>, input: &Input<A, Message<A>>) -> Option<Arc<AgreedView<A>>> {
        self.bond.take_if(|(_, heard)| has_gone_quiet(cx.now, *heard, cx.timing()));
        match input {
            Input::Tick if cx.now >= self.ask_at => self.ask_seeds(cx),
            Input::Message { from, message } => {
                if let Some(view) = self.receive(cx, MemberId::new(*from, message.from), message) {
                    return Some(view);
                }
            }
            Input::Command(Command::Seeds(seeds)) => {
                (self.seeds, self.ask_at) = (others(seeds.clone(), cx.me().address), cx.now);
            }
            Input::Command(Command::Leave) => cx.out.mark(marks::LEAVE_WHILE_JOINING),
            Input::Command(Command::Down(_) | Command::Recover { .. }) => {
                cx.out.push(Effect::Refused(Refusal::NotAMember));
            }
            _ => {}
        }
        // Once it has answered a challenge it may be a member already, so it goes on, and leaves as one.
        if cx.is_leaving() && self.bond.is_none() && cx.stop.is_none() {
            report_removal(cx, cx.me(), Exit::Left);
            cx.stop = Some(StopReason::Left);
        }
        (cx.stop.is_none() && self.may_found(cx)).then(|| {
            Arc::new(AgreedView::founded(cx.me(), cx.local.profile.clone(), cx.local.work.len(), self.generation))
        })
    }

    /// Whether it is the one among its seeds that founds a cluster if there is none.
    fn is_contender(&self, me: A) -> bool {
        self.founding == Founding::Agreed && self.seeds.first().is_none_or(|&lowest| me < lowest)
    }

    fn may_found(&self, cx: &Context<'_, A>) -> bool {
        let is_recent = |asked: &Instant| cx.now.since(*asked) <= cx.timing().unreachable_after;
        let all_agree = || self.seeds.iter().all(|seed| self.unaffiliated.get(seed).is_some_and(is_recent));
        // Seeds that were members a moment ago may have been evicted, and be on their way back to a live cluster.
        let knows_no_cluster =
            self.bond.is_none() && self.referred_at.is_none_or(|at| has_gone_quiet(cx.now, at, cx.timing()));
        self.founding == Founding::Alone || (self.is_contender(cx.me().address) && knows_no_cluster && all_agree())
    }

    fn ask_seeds(&mut self, cx: &mut Context<'_, A>) {
        (self.ask_at, self.referrals_left) = (cx.now + cx.timing().heartbeat / 2, REFERRALS_PER_ATTEMPT);
        if self.founding == Founding::Alone {
            return;
        }
        let all = self.seeds.len();
        let count = if self.is_contender(cx.me().address) { all } else { all.min(SEEDS_PER_ATTEMPT) };
        let mut referral = self.referral.map(|(leader, _)| leader);
        for _ in 0..count {
            self.next_seed = (self.next_seed + 1) % all;
            referral.take_if(|leader| *leader == self.seeds[self.next_seed]);
            ask(cx, self.seeds[self.next_seed], None);
        }
        if let Some(leader) = referral {
            ask(cx, leader, None);
        }
    }

    fn receive(
        &mut self,
        cx: &mut Context<'_, A>,
        sender: MemberId<A>,
        message: &Message<A>,
    ) -> Option<Arc<AgreedView<A>>> {
        let cluster = message.cluster;
        match &message.body {
            // A contender keeps quiet, or a process with other seeds could found a second cluster on its word.
            Body::Join { stamp, .. } if self.bond.is_none() && !self.is_contender(cx.me().address) => {
                reply(cx, UNKNOWN, sender, Body::Unaffiliated(*stamp));
            }
            Body::Join { .. } => {}
            _ if message.to != cx.me().incarnation => {}
            Body::Unaffiliated(asked) if self.seeds.binary_search(&sender.address).is_ok() => {
                self.unaffiliated.insert(sender.address, *asked);
            }
            _ if self.bond.is_some_and(|(bound, _)| bound != cluster) => {}
            Body::Refer(leader) => self.follow_referral(cx, sender.address, *leader),
            Body::Reject(terms) => cx.stop = Some(StopReason::Refused(cx.local.terms.difference(terms))),
            Body::Challenge(challenge) => self.apply(cx, sender, message, *challenge),
            _ if self.first_contacts.contains_key(&cluster) => return self.receive_as_member(cx, sender, message),
            _ => {}
        }
        None
    }

    fn follow_referral(&mut self, cx: &mut Context<'_, A>, seed: A, leader: A) {
        self.unaffiliated.remove(&seed);
        self.referred_at = Some(cx.now);
        if self.referrals_left == 0 || leader == cx.me().address {
            return;
        }
        if self.note_leader(cx, leader) {
            ask(cx, leader, None);
        } else if seed != leader && self.referral.is_some_and(|(_, since)| cx.now >= since + cx.timing().heartbeat * 2)
        {
            ask(cx, leader, Some(seed));
        }
        self.referrals_left -= 1;
    }

    /// Returns whether that is news.
    fn note_leader(&mut self, cx: &Context<'_, A>, leader: A) -> bool {
        let is_news = self.referral.is_none_or(|(known, _)| known != leader);
        if is_news {
            self.referral = Some((leader, cx.now));
        }
        is_news
    }

    fn apply(&mut self, cx: &mut Context<'_, A>, leader: MemberId<A>, message: &Message<A>, challenge: Challenge) {
        self.bond = Some((message.cluster, cx.now));
        self.note_leader(cx, leader.address);
        let first_contact = *self.first_contacts.entry(message.cluster).or_insert(message.version.epoch);
        let application = Application { challenge, first_contact, profile: cx.local.profile.clone() };
        reply(cx, message.cluster, leader, Body::Apply(Box::new(application)));
    }

    /// The sender treats this process as one that the cluster has admitted.
    fn receive_as_member(
        &mut self,
        cx: &mut Context<'_, A>,
        sender: MemberId<A>,
        message: &Message<A>,
    ) -> Option<Arc<AgreedView<A>>> {
        if let Some(News::Snapshot(view)) = message.body.news()
            && view.cluster == message.cluster
            && view.members.contains(cx.me())
        {
            return Some(view);
        }
        let answer = match message.body {
            Body::Farewell(exit) => {
                cx.out.mark(marks::JOINER_TOLD_TO_STOP);
                report_removal(cx, cx.me(), exit);
                cx.stop = Some(exit.stop_reason(cx));
                return None;
            }
            Body::Ping(stamp) => Body::Pong(stamp),
            Body::Census => Body::Present { has_quorum: false },
            Body::Round(_) | Body::News(News::Delta(_)) => Body::Pull,
            _ => return None,
        };
        self.bond = Some((message.cluster, cx.now));
        reply(cx, message.cluster, sender, answer);
        None
    }
}

/// By then the cluster has evicted the joiner, if it ever admitted it and still has a quorum.
fn has_gone_quiet(now: Instant, heard: Instant, timing: &Timing) -> bool {
    now.since(heard) >= timing.down_after * 2
}

fn others<A: Address>(mut seeds: Vec<A>, me: A) -> Vec<A> {
    seeds.retain(|&seed| seed != me);
    seeds.sort_unstable();
    seeds.dedup();
    seeds
}

fn ask<A: Address>(cx: &mut Context<'_, A>, address: A, via: Option<A>) {
    let join = Body::Join { terms: Box::new(cx.local.terms), stamp: cx.now };
    cx.post((UNKNOWN, Version::default()), MemberId::new(address, UNKNOWN), via, join);
}

fn reply<A: Address>(cx: &mut Context<'_, A>, cluster: ClusterId, to: MemberId<A>, body: Body<A>) {
    cx.post((cluster, Version::default()), to, cx.way_to(to.address), body);
}
