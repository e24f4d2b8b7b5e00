//! A process before it has a view: it asks its seeds, answers challenges, and may found a cluster.

mod founding;

use std::collections::BTreeMap;
use std::sync::Arc;

use self::founding::{Founder, has_gone_quiet};
use super::context::Context;
use super::frames::{AgreedView, Application, Body, Challenge, ClusterId, Exit, Message, Version, ViewUpdate};
use super::marks;
use crate::{Address, Command, Effect, Incarnation, Input, Instant, MemberId, Refusal, Start, StopReason};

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
    bound_to: Option<(ClusterId, Instant)>,
    /// The epoch of the first challenge that it answered, for each cluster.
    first_contacts: BTreeMap<ClusterId, u64>,
    founder: Founder<A>,
}

impl<A: Address> Joiner<A> {
    pub(super) fn new(start: &Start<A>, now: Instant) -> Self {
        Self {
            seeds: others(start.seeds.clone(), start.id.address),
            next_seed: usize::from(start.random_seed as u16),
            ask_at: now,
            referral: None,
            referrals_left: 0,
            bound_to: None,
            first_contacts: BTreeMap::new(),
            founder: Founder::new(start),
        }
    }

    pub(super) fn next_tick(&self) -> Instant {
        self.ask_at
    }

    /// Returns the process's first view, once there is one.
    pub(super) fn step(&mut self, cx: &mut Context<A>, input: &Input<A, Message<A>>) -> Option<Arc<AgreedView<A>>> {
        self.bound_to.take_if(|(_, heard)| has_gone_quiet(cx, *heard));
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
            Input::Command(Command::Founding(founding)) => self.founder.founding = *founding,
            Input::Command(Command::Leave) => cx.out.mark(marks::LEAVE_WHILE_JOINING),
            Input::Command(Command::Down(_) | Command::Recover { .. }) => {
                cx.out.push(Effect::Refused(Refusal::NotAMember));
            }
            _ => {}
        }
        // Once it has answered a challenge it may be a member already, so it goes on, and leaves as one.
        if cx.is_leaving() && self.bound_to.is_none() && cx.stop.is_none() {
            cx.report_removal(cx.me(), Exit::Left);
            cx.stop = Some(StopReason::Left);
        }
        if cx.stop.is_some() {
            return None;
        }
        self.founder.found(cx, &self.seeds, self.bound_to.is_some()).map(Arc::new)
    }

    fn ask_seeds(&mut self, cx: &mut Context<A>) {
        (self.ask_at, self.referrals_left) = (cx.now + cx.timing().heartbeat / 2, REFERRALS_PER_ATTEMPT);
        if self.founder.founds_alone() {
            return;
        }
        let all = self.seeds.len();
        let count =
            if self.founder.is_contender(cx.me().address, &self.seeds) { all } else { all.min(SEEDS_PER_ATTEMPT) };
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
        cx: &mut Context<A>,
        sender: MemberId<A>,
        message: &Message<A>,
    ) -> Option<Arc<AgreedView<A>>> {
        let cluster = message.cluster;
        match &message.body {
            // A contender keeps quiet, or a process with other seeds could found a second cluster on its word.
            Body::Join { stamp, .. }
                if self.bound_to.is_none() && !self.founder.is_contender(cx.me().address, &self.seeds) =>
            {
                reply(cx, UNKNOWN, sender, Body::Unaffiliated(*stamp));
            }
            Body::Join { .. } => {}
            _ if message.to != cx.me().incarnation => {}
            Body::Unaffiliated(asked) if self.seeds.binary_search(&sender.address).is_ok() => {
                self.founder.on_unaffiliated(sender.address, *asked);
            }
            _ if self.bound_to.is_some_and(|(bound, _)| bound != cluster) => {}
            Body::Refer(leader) => self.follow_referral(cx, sender.address, *leader),
            Body::Reject(terms) => cx.stop = Some(StopReason::Refused(cx.local.terms.difference(terms))),
            Body::Challenge(challenge) => self.apply(cx, sender, message, *challenge),
            _ if self.first_contacts.contains_key(&cluster) => return self.receive_as_member(cx, sender, message),
            _ => {}
        }
        None
    }

    fn follow_referral(&mut self, cx: &mut Context<A>, seed: A, leader: A) {
        self.founder.on_referral(seed, cx.now);
        if self.referrals_left == 0 || leader == cx.me().address {
            return;
        }
        if self.note_leader(cx, leader) {
            ask(cx, leader, None);
        } else if seed != leader && self.referral.is_some_and(|(_, since)| cx.now >= since + cx.timing().heartbeat * 2)
        {
            // The leader does not answer, so the link to it may be broken.
            ask(cx, leader, Some(seed));
        }
        self.referrals_left -= 1;
    }

    /// Returns whether it took another process for the leader before.
    fn note_leader(&mut self, cx: &Context<A>, leader: A) -> bool {
        let is_news = self.referral.is_none_or(|(known, _)| known != leader);
        if is_news {
            self.referral = Some((leader, cx.now));
        }
        is_news
    }

    fn apply(&mut self, cx: &mut Context<A>, leader: MemberId<A>, message: &Message<A>, challenge: Challenge) {
        self.bound_to = Some((message.cluster, cx.now));
        self.note_leader(cx, leader.address);
        let first_contact = *self.first_contacts.entry(message.cluster).or_insert(message.version.epoch);
        let application = Application { challenge, first_contact, profile: cx.local.profile.clone() };
        reply(cx, message.cluster, leader, Body::Apply(Box::new(application)));
    }

    /// The sender treats this process as one that the cluster has admitted.
    fn receive_as_member(
        &mut self,
        cx: &mut Context<A>,
        sender: MemberId<A>,
        message: &Message<A>,
    ) -> Option<Arc<AgreedView<A>>> {
        if let Some(ViewUpdate::Snapshot(view)) = message.body.update()
            && view.cluster == message.cluster
            && view.members.contains(cx.me())
        {
            return Some(view);
        }
        let answer = match message.body {
            Body::Farewell(exit) => {
                cx.out.mark(marks::JOINER_TOLD_TO_STOP);
                cx.report_removal(cx.me(), exit);
                cx.stop = Some(cx.stop_reason(exit));
                return None;
            }
            Body::Ping(stamp) => Body::Pong(stamp),
            Body::Census => Body::Present { has_quorum: false },
            Body::Round(_) | Body::Update(ViewUpdate::Delta(_)) => Body::Pull,
            _ => return None,
        };
        self.bound_to = Some((message.cluster, cx.now));
        reply(cx, message.cluster, sender, answer);
        None
    }
}

fn others<A: Address>(mut seeds: Vec<A>, me: A) -> Vec<A> {
    seeds.retain(|&seed| seed != me);
    seeds.sort_unstable();
    seeds.dedup();
    seeds
}

fn ask<A: Address>(cx: &mut Context<A>, address: A, via: Option<A>) {
    let join = Body::Join { terms: Box::new(cx.local.terms), stamp: cx.now };
    cx.post((UNKNOWN, Version::default()), MemberId::new(address, UNKNOWN), via, join);
}

fn reply<A: Address>(cx: &mut Context<A>, cluster: ClusterId, to: MemberId<A>, body: Body<A>) {
    cx.post((cluster, Version::default()), to, cx.way_to(to.address), body);
}
