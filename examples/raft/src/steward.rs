//! Which change of members a leader proposes next. raft leaves that to its user.

use std::collections::BTreeMap;

use quorate_core::Status;
use quorate_sim::Process;

use crate::config::EVICTION_TICKS;
use crate::packet::{Wish, id_of};
use crate::state::{Change, State};

/// A member that has been silent for longer is not given a vote or the lead.
const LIVELY_TICKS: u32 = 2;
/// In how many of the last `EVICTION_TICKS` a member must have answered, to show that the leader's own links work.
const STEADY_TICKS: u32 = 14;
/// How long a member may answer heartbeats and take no entries. It is long, since the leader may be the slow one.
const STUCK_TICKS: u32 = 5 * EVICTION_TICKS;

/// It lasts for one term.
#[derive(Default)]
pub(crate) struct Steward {
    wishes: BTreeMap<Process, Wish>,
    /// For each member, a bit for each tick in which it did not answer, with the present one lowest. Ticks stand still
    /// in a pause, so a leader does not blame its own silence on others.
    misses: BTreeMap<u64, u32>,
    stuck_for: BTreeMap<u64, u32>,
}

impl Steward {
    pub(crate) fn note(&mut self, member: Process, wish: Wish) {
        if !self.is_leaving(member) {
            self.wishes.insert(member, wish);
        }
    }

    pub(crate) fn hear_from(&mut self, id: u64, keeps_up: bool) {
        *self.misses.entry(id).or_default() &= !1;
        if keeps_up {
            self.stuck_for.remove(&id);
        }
    }

    pub(crate) fn tick(&mut self, state: &State) {
        for (member, _) in state.members() {
            let misses = self.misses.entry(id_of(member)).or_default();
            *misses = *misses << 1 | 1;
            *self.stuck_for.entry(id_of(member)).or_default() += 1;
        }
    }

    /// `me` never proposes its own removal: if it stopped before the others knew of the commit, they could be stuck.
    pub(crate) fn next(&self, me: Process, state: &State, has_caught_up: impl Fn(Process) -> bool) -> Option<Change> {
        let others = || state.members().filter(|&(member, _)| member != me);
        let wishing = |wish| self.wishes.iter().filter(move |it| *it.1 == wish && *it.0 != me).map(|it| *it.0);
        // A second vote for one machine would raise the quorum and add no voter.
        let is_alone = |learner: Process| others().all(|(it, _)| it == learner || it.address != learner.address);
        let is_ready = |learner| self.silence(learner) <= LIVELY_TICKS && has_caught_up(learner) && is_alone(learner);

        let leavers = wishing(Wish::Leave).filter(|&it| !state.is_removed(it)).map(|it| Change(it, Status::Removed));
        let silent = others().filter(|it| self.is_lost(it.0) && self.hears_a_quorum(me, state));
        let silent = silent.map(|it| Change(it.0, Status::Down));
        let ready = others().filter(|it| it.1 == Status::Joining && is_ready(it.0)).map(|it| Change(it.0, Status::Up));
        let joiners =
            wishing(Wish::Join).filter(|&it| state.status(it).is_none()).map(|it| Change(it, Status::Joining));
        leavers.chain(silent).chain(ready).chain(joiners).next()
    }

    /// Who could take the lead from `me`.
    pub(crate) fn heir(&self, me: Process, state: &State) -> Option<Process> {
        state.voters().filter(|&it| it != me && self.silence(it) <= LIVELY_TICKS).min_by_key(|&it| self.silence(it))
    }

    fn is_lost(&self, member: Process) -> bool {
        self.silence(member) > EVICTION_TICKS || self.stuck_for.get(&id_of(member)) > Some(&STUCK_TICKS)
    }

    fn is_leaving(&self, member: Process) -> bool {
        self.wishes.get(&member) == Some(&Wish::Leave)
    }

    /// Without this, a leader whose own links lose most frames evicts a healthy member.
    fn hears_a_quorum(&self, me: Process, state: &State) -> bool {
        let answers = |it| (!self.misses(it) % (1 << EVICTION_TICKS)).count_ones();
        state.voters().filter(|&it| it == me || answers(it) >= STEADY_TICKS).count() * 2 > state.voters().count()
    }

    fn silence(&self, member: Process) -> u32 {
        self.misses(member).trailing_ones()
    }

    fn misses(&self, member: Process) -> u32 {
        self.misses.get(&id_of(member)).copied().unwrap_or(0)
    }
}
