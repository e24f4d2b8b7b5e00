//! A member's state, its step, and the one way in which its document changes. The rules are in the files beside it.

use std::sync::Arc;

use super::Config;
use super::bits::Bits;
use super::convergence::Outlook;
use super::document::{Document, Record};
use super::events;
use super::heartbeat::Heartbeats;
use super::leader_actions::LeaderClocks;
use super::leave::{Leave, Parting};
use super::message::{Body, Message, Purpose, Snapshot};
use super::process::{Ending, Identity, Phase, Step};
use super::resolver::Resolver;
use super::work::HandOver;
use crate::parts::custody::Custody;
use crate::{
    Address, Command, Effect, Incarnation, Input, Instant, Member, MemberId, Refusal, Rng, Start, Status, View,
    WorkPlan,
};

#[derive(Clone, Debug)]
pub(super) struct Membership<A> {
    pub(super) config: Config<A>,
    pub(super) identity: Identity<A>,
    pub(super) plan: WorkPlan,
    pub(super) rng: Rng,

    /// Always lists this process.
    pub(super) document: Arc<Document<A>>,
    pub(super) seen: Arc<Bits>,
    pub(super) outlook: Outlook,

    /// The next gossip round, in which a leader also acts.
    pub(super) round_at: Instant,
    /// The next extra gossip, while news is fresh.
    pub(super) hurry_at: Instant,
    pub(super) heartbeats: Heartbeats<A>,
    pub(super) leader_clocks: LeaderClocks<A>,
    pub(super) resolver: Resolver<A>,
    pub(super) custody: Custody,
    pub(super) hand_over: HandOver,

    /// Who admitted this process, until it is promoted.
    pub(super) contact: Option<MemberId<A>>,
    pub(super) leave: Option<Leave<A>>,
    /// When this process learned that it is down.
    pub(super) down_since: Option<Instant>,
    pub(super) ending: Option<Ending<A>>,
}

impl<A: Address> Membership<A> {
    /// A member that lists only itself, as joining, and follows nobody: all that has been reported so far.
    pub(super) fn new(config: Config<A>, start: &Start<A>, cluster: Incarnation, now: Instant) -> Self {
        let document = Document::lone(Record::joining(start.id, 0, start.profile.clone()), start.work.len());
        let mut outlook = Outlook::new(&document, 0);
        outlook.leader = None;
        Self {
            identity: Identity { id: start.id, cluster },
            plan: start.work.clone(),
            rng: Rng::new(start.random_seed, 0),
            document: Arc::new(document),
            seen: Arc::default(),
            outlook,
            round_at: now + config.gossip.interval,
            hurry_at: Instant::MAX,
            heartbeats: Heartbeats::new(now + config.timing.heartbeat),
            leader_clocks: LeaderClocks::new(now),
            resolver: Resolver::new(now),
            custody: Custody::new(&config.gossip),
            hand_over: HandOver::default(),
            contact: None,
            leave: None,
            down_since: None,
            ending: None,
            config,
        }
    }

    #[inline]
    pub(super) fn step(&mut self, input: Input<A, Message<A>>, step: &mut Step<A>) -> Option<Phase<A>> {
        self.custody.advance(step.now, step.out);
        self.notice_own_pause(step);
        match input {
            Input::Tick => self.tick(step),
            Input::Message { from, message } => self.receive(from, message, step),
            Input::Command(command) => {
                if let Err(refusal) = self.obey(command, step) {
                    step.out.push(Effect::Refused(refusal));
                }
            }
            Input::Disk(_) | Input::Disconnected(_) => {}
            Input::Lease(answer) => {
                self.custody.answer(answer, step.now, step.out);
                self.on_downing_lease(answer, step);
            }
        }
        self.finish_step(step)
    }

    /// Brings the work in line with the document, and ends the membership if that is due.
    #[inline]
    pub(super) fn finish_step(&mut self, step: &mut Step<A>) -> Option<Phase<A>> {
        while self.ending.is_none() && self.hand_over.is_due(step.now) {
            self.tend_work(step);
        }
        self.ending.take().map(|ending| self.end(ending, step))
    }

    #[inline]
    pub(super) fn wake_at(&self) -> Instant {
        let leave = self.leave.as_ref().map_or(Instant::MAX, Leave::wake_at);
        let work = self.hand_over.wake_at().min(self.custody.wake_at());
        self.heartbeats.wake_at().min(self.round_at).min(self.hurry_at).min(work).min(leave)
    }

    fn tick(&mut self, step: &mut Step<A>) {
        self.mind_leave_deadlines(step);
        if self.ending.is_some() {
            return;
        }
        self.retry_overdue_peers(step);
        if self.heartbeats.take_due(step.now, &self.config.timing) && self.status() != Status::Down {
            self.watch_peers(step);
            self.repeat_leave(step);
            self.resolve(step);
        }
        if step.now >= self.round_at {
            self.round_at = step.now + self.config.gossip.interval;
            self.lead(step);
            self.rejoin_if_orphaned(step);
            self.gossip(step);
            self.stop_if_down(step);
        } else if step.now >= self.hurry_at {
            self.gossip(step);
        }
    }

    fn obey(&mut self, command: Command<A>, step: &mut Step<A>) -> Result<(), Refusal> {
        match command {
            Command::Leave => self.ask_to_leave(step),
            Command::Down(address) => self.down_address(address, step),
            Command::Released(item) => {
                self.on_released(item, step);
                Ok(())
            }
            Command::Seeds(_) | Command::Founding(_) => Ok(()),
            _ => Err(Refusal::Unsupported),
        }
    }

    fn end(&mut self, ending: Ending<A>, step: &mut Step<A>) -> Phase<A> {
        self.custody.revoke_all(step.out);
        match ending {
            Ending::Left(removal) => Parting::begin(self, removal, step),
            Ending::Stop(reason) => step.stop(reason),
        }
    }

    /// Makes a version of this member's own, which only it has seen.
    pub(super) fn edit(&mut self, step: &mut Step<A>, change: impl FnOnce(&mut Document<A>)) {
        let mut document = Document::clone(&self.document);
        change(&mut document);
        document.clock.bump(self.id());
        self.install(Snapshot { document: Arc::new(document), seen: Arc::default() }, step);
    }

    /// Moves on to a later version, marks it seen and reports the difference.
    pub(super) fn install(&mut self, Snapshot { document, mut seen }: Snapshot<A>, step: &mut Step<A>) {
        let Some(me) = document.index_of(self.id()) else { return };
        Arc::make_mut(&mut seen).insert(me);
        let outlook = Outlook::new(&document, me);
        let disturbed = events::report((&self.document, &self.outlook), (&document, &outlook), step);
        if document.members != self.document.members || outlook.accused != self.outlook.accused {
            self.heartbeats.rebuild_ring_soon();
        }
        if document.members[me].status != self.status() || document.tokens != self.document.tokens {
            self.hand_over.tend_by(step.now);
        }
        self.remember_who_was_heard(&document);
        (self.document, self.seen, self.outlook) = (document, seen, outlook);
        self.leader_clocks.observe(&self.document, step.now);
        self.resolver.observe(&self.document, &self.outlook, disturbed, step.now);
        self.hurry(step.now);
        self.notice_own_down(step);
    }

    pub(super) fn id(&self) -> MemberId<A> {
        self.identity.id
    }

    #[inline]
    pub(super) fn own_record(&self) -> &Record<A> {
        &self.document.members[self.outlook.me]
    }

    #[inline]
    pub(super) fn status(&self) -> Status {
        self.own_record().status
    }

    pub(super) fn leader(&self) -> Option<MemberId<A>> {
        self.outlook.leader.map(|index| self.document.members[index].id)
    }

    /// Whether this member itself accuses `peer`. What others say does not stop it from talking to one.
    pub(super) fn accuses(&self, peer: MemberId<A>) -> bool {
        self.document.reachability.by(self.id()).binary_search_by_key(&peer, |accusation| accusation.subject).is_ok()
    }

    pub(super) fn snapshot(&self) -> Snapshot<A> {
        Snapshot { document: Arc::clone(&self.document), seen: Arc::clone(&self.seen) }
    }

    pub(super) fn send_document(&self, to: MemberId<A>, purpose: Purpose, step: &mut Step<A>) {
        self.identity.send(to, Body::Document(purpose, self.snapshot()), step);
    }

    /// Sends the document once to each of `peers` but itself and those that it cannot reach.
    pub(super) fn tell(&self, peers: impl IntoIterator<Item = MemberId<A>>, purpose: Purpose, step: &mut Step<A>) {
        let mut peers: Vec<_> = peers.into_iter().filter(|&peer| peer != self.id() && !self.accuses(peer)).collect();
        peers.sort_unstable();
        peers.dedup();
        peers.into_iter().for_each(|peer| self.send_document(peer, purpose, step));
    }

    pub(super) fn view(&self) -> View<A> {
        let members = self.document.members.iter().enumerate().map(|(index, record)| Member {
            id: record.id,
            status: record.status,
            reachable: !self.outlook.accused.contains(index),
            profile: record.profile.clone(),
        });
        let owners = self.document.tokens.iter().map(|token| token.owner).collect();
        View::new(members.collect(), self.leader(), owners, None)
    }
}
