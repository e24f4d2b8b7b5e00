//! A process before it has a view: it asks its seeds, answers challenges, and may found a cluster.

mod founding;

use std::collections::BTreeMap;
use std::sync::Arc;

use self::founding::{Founder, listening_time, quiet_time};
use super::context::{Context, Local, UNKNOWN};
use super::frames::{
    AgreedView, Application, Body, Challenge, ClusterId, ClusterState, Exit, Message, Seat, Version, ViewUpdate,
};
use super::seeds::in_turn;
use super::{Config, marks};
use crate::{Address, Command, Effect, Founding, Input, Instant, MemberId, Refusal, Start, StopReason, Wait};

/// Two members may each take the other for the leader.
const REFERRALS_PER_ATTEMPT: u8 = 8;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Joiner<A> {
    contacts: Vec<A>,
    former_generation: u64,
    turn: u64,
    ask_at: Instant,
    referral: Option<Referral<A>>,
    referrals_left: u8,
    /// The one cluster whose challenges it answers.
    bond: Option<Bond>,
    /// The epoch of the first challenge that it answered, for each cluster.
    first_contacts: BTreeMap<ClusterId, u64>,
    founder: Founder<A>,
}

/// Whom a member has named as the leader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Referral<A> {
    leader: A,
    first: Instant,
    last: Instant,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Bond {
    cluster: ClusterId,
    state: ClusterState,
    /// When the cluster last spoke to the joiner.
    heard: Instant,
}

impl<A: Address> Joiner<A> {
    pub(super) fn new(start: &Start<A>, now: Instant, config: &Config) -> Self {
        let listens_until = now + listening_time(config, start.former_generation > 0);
        Self {
            contacts: start.contacts.clone(),
            former_generation: start.former_generation,
            turn: u64::from(start.random_seed as u16),
            ask_at: now,
            referral: None,
            referrals_left: 0,
            bond: None,
            first_contacts: BTreeMap::new(),
            founder: Founder::new(start.generation.max(start.former_generation.saturating_add(1)), listens_until),
        }
    }

    pub(super) fn next_tick(&self) -> Instant {
        self.ask_at
    }

    pub(super) fn wait(&self, local: &Local<A>, now: Instant) -> Wait<A> {
        let (seeds, timing) = (&local.seeds, &local.config.timing);
        match (self.referral, seeds.founding) {
            (Some(referral), _) if now.since(referral.last) < timing.unreachable_after => {
                Wait::Admission(referral.leader)
            }
            (_, Founding::Agreed) => self.founder.wait(seeds.others(), seeds.lowest(), now, timing),
            (_, Founding::Pending) => Wait::SeedNames,
            _ => Wait::Cluster,
        }
    }

    /// Returns the process's first view, once there is one.
    pub(super) fn step(&mut self, cx: &mut Context<A>, input: &Input<A, Message<A>>) -> Option<Arc<AgreedView<A>>> {
        self.bond.take_if(|bond| cx.now.since(bond.heard) >= quiet_time(cx.timing()));
        match input {
            Input::Tick if cx.now >= self.ask_at => self.ask_seeds(cx),
            Input::Message { from, message } => {
                if let Some(view) = self.receive(cx, MemberId::new(*from, message.from), message) {
                    return Some(view);
                }
            }
            Input::Command(Command::Seeds(_) | Command::Founding(_)) => {
                self.founder.forget_answers();
                self.ask_at = cx.now;
            }
            Input::Command(Command::Leave) => cx.out.mark(marks::LEAVE_WHILE_JOINING),
            Input::Command(Command::Down(_) | Command::Recover { .. } | Command::RaiseGeneration(_)) => {
                cx.out.push(Effect::Refused(Refusal::NotAMember));
            }
            _ => {}
        }
        // Once it has answered a challenge it may be a member already, so it goes on, and leaves as one.
        if cx.is_leaving() && self.bond.is_none() && cx.stop.is_none() {
            cx.report_removal(cx.me(), Exit::Left);
            cx.stop = Some(StopReason::Left);
        }
        if cx.stop.is_some() || cx.is_leaving() {
            return None;
        }
        self.founder.found(cx).map(Arc::new)
    }

    fn ask_seeds(&mut self, cx: &mut Context<A>) {
        (self.ask_at, self.referrals_left) = (cx.now + cx.timing().heartbeat / 2, REFERRALS_PER_ATTEMPT);
        self.turn += 1;
        let seeds = &cx.local.seeds;
        let mut asked: Vec<A> = match seeds.founding {
            Founding::Alone => return,
            _ if seeds.is_founder() => seeds.others().to_vec(),
            _ => in_turn(seeds.others(), self.turn).collect(),
        };
        for address in in_turn(&self.contacts, self.turn).chain(self.referral.map(|referral| referral.leader)) {
            if !asked.contains(&address) {
                asked.push(address);
            }
        }
        asked.into_iter().for_each(|address| ask(cx, address, None));
    }

    fn receive(
        &mut self,
        cx: &mut Context<A>,
        sender: MemberId<A>,
        message: &Message<A>,
    ) -> Option<Arc<AgreedView<A>>> {
        let cluster = message.cluster;
        // Any other process at a seed's address belongs to some other cluster.
        let is_call = matches!(message.body, Body::Refer(..)) && cx.local.seeds.seat() != Seat::Member;
        match message.body {
            Body::Join { stamp, .. } => reply(cx, UNKNOWN, sender, Body::Unaffiliated(self.founder.answer(cx, stamp))),
            Body::Enquiry { stamp, generation } => {
                self.founder.exceed(generation);
                reply(cx, UNKNOWN, sender, Body::Unaffiliated(self.founder.answer(cx, stamp)));
            }
            _ if message.to != cx.me().incarnation && !is_call => {}
            Body::Unaffiliated(answer) => {
                let all_have_answered = self.founder.on_unaffiliated(cx, sender, answer);
                if all_have_answered {
                    self.ask_at = self.ask_at.min(cx.now + cx.config().retry() / 10);
                }
            }
            Body::Refer(_, state) | Body::Challenge(_, state) if !self.may_join(cx, sender, cluster, state) => {}
            Body::Refer(leader, _) => self.follow_referral(cx, sender.address, leader),
            Body::Challenge(challenge, state) => {
                self.bond = Some(Bond { cluster, state, heard: cx.now });
                self.apply(cx, sender, message, challenge);
            }
            _ if self.bond.is_some_and(|bond| bond.cluster != cluster) => {}
            Body::Reject(ref reason) => cx.stop = Some(StopReason::Refused(reason.clone())),
            _ if self.first_contacts.contains_key(&cluster) => return self.receive_as_member(cx, sender, message),
            _ => {}
        }
        None
    }

    /// `member` has spoken for `cluster`. The joiner keeps to the cluster that it has applied to, unless that is dead.
    fn may_join(&mut self, cx: &Context<A>, member: MemberId<A>, cluster: ClusterId, state: ClusterState) -> bool {
        self.founder.on_cluster(cx, member, state);
        let is_superseded = |bond: &mut Bond| bond.state.is_anchored && state.generation > bond.state.generation;
        self.bond.take_if(|bond| bond.cluster != cluster && is_superseded(bond));
        self.bond.is_none_or(|bond| bond.cluster == cluster)
    }

    fn follow_referral(&mut self, cx: &mut Context<A>, seed: A, leader: A) {
        if self.referrals_left == 0 || leader == cx.me().address {
            return;
        }
        if self.note_leader(cx, leader) {
            ask(cx, leader, None);
        } else if seed != leader && self.referral.is_some_and(|it| cx.now >= it.first + cx.timing().heartbeat * 2) {
            // The leader does not answer, so the link to it may be broken.
            ask(cx, leader, Some(seed));
        }
        self.referrals_left -= 1;
    }

    /// Returns whether it took another process for the leader before.
    fn note_leader(&mut self, cx: &Context<A>, leader: A) -> bool {
        let known = self.referral.filter(|known| known.leader == leader);
        self.referral = Some(Referral { leader, first: known.map_or(cx.now, |known| known.first), last: cx.now });
        known.is_none()
    }

    fn apply(&mut self, cx: &mut Context<A>, leader: MemberId<A>, message: &Message<A>, challenge: Challenge) {
        self.note_leader(cx, leader.address);
        let first_contact = *self.first_contacts.entry(message.cluster).or_insert(challenge.epoch);
        let Local { profile, seeds, work, .. } = cx.local;
        let application = Application {
            challenge,
            first_contact,
            profile: profile.clone(),
            seat: seeds.seat(),
            work: work.clone(),
            former_generation: self.former_generation,
        };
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
        if let Some(bond) = &mut self.bond {
            bond.heard = cx.now;
            self.founder.on_cluster(cx, sender, ClusterState { has_quorum: false, ..bond.state });
        }
        reply(cx, message.cluster, sender, answer);
        None
    }
}

fn ask<A: Address>(cx: &mut Context<A>, address: A, via: Option<A>) {
    let join = Body::Join { terms: Box::new(cx.local.terms), stamp: cx.now };
    cx.post((UNKNOWN, Version::default()), MemberId::new(address, UNKNOWN), via, join);
}

fn reply<A: Address>(cx: &mut Context<A>, cluster: ClusterId, to: MemberId<A>, body: Body<A>) {
    cx.post((cluster, Version::default()), to, cx.way_to(to.address), body);
}
