//! Counts the voters of a view: those who answer one question, and those who would be left after a change.

use std::collections::{BTreeMap, BTreeSet};

use super::join::Seat;
use super::quorum::Tally;
use super::view::{Entry, MemberList};
use crate::{Address, MemberId};

/// The voters who have answered one question, however often.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Votes<A> {
    cast: BTreeSet<A>,
    tally: Tally,
}

impl<A: Address> Votes<A> {
    pub(crate) fn new() -> Self {
        Self { cast: BTreeSet::new(), tally: Tally::default() }
    }

    /// Counts `member` if it is a voter, and says whether there is a quorum now.
    pub(crate) fn add(&mut self, member: MemberId<A>, members: &MemberList<A>) -> bool {
        if members.is_voter(member) && self.cast.insert(member.address) {
            members.quorum.count(&mut self.tally, member.address);
        }
        members.quorum.is_met_by(self.tally)
    }

    pub(crate) fn has(&self, member: MemberId<A>) -> bool {
        self.cast.contains(&member.address)
    }
}

/// The voters of a view in the making. It refuses any change after which those who answer would be no quorum:
/// otherwise one crash and one leave would strand three nodes for good.
pub(crate) struct Electorate<A> {
    /// Oldest first.
    voters: BTreeMap<(u64, A), Voter>,
    answering: usize,
    answering_seeds: usize,
    is_anchored: bool,
}

#[derive(Clone, Copy)]
struct Voter {
    /// It answered the latest round.
    answers: bool,
    is_seed: bool,
}

impl<A: Address> Electorate<A> {
    pub(crate) fn new(members: &MemberList<A>, answers: impl Fn(MemberId<A>) -> bool) -> Self {
        let is_anchored = members.quorum.is_anchored();
        let mut electorate = Self { voters: BTreeMap::new(), answering: 0, answering_seeds: 0, is_anchored };
        for entry in members.voters() {
            electorate
                .set(entry.seniority(), Some(Voter { answers: answers(entry.id), is_seed: entry.seat == Seat::Seed }));
        }
        electorate
    }

    /// Adds a voter, or changes its seat.
    pub(crate) fn try_put(&mut self, entry: &Entry<A>, answers: bool) -> bool {
        self.try_set(entry.seniority(), Some(Voter { answers, is_seed: entry.seat == Seat::Seed }))
    }

    pub(crate) fn try_remove(&mut self, entry: &Entry<A>) -> bool {
        self.try_set(entry.seniority(), None)
    }

    pub(crate) fn try_anchor(&mut self, is_anchored: bool) -> bool {
        let allowed = !is_anchored || self.answering_seeds > 0;
        self.is_anchored = if allowed { is_anchored } else { self.is_anchored };
        allowed
    }

    /// Whether those who answer are a quorum.
    pub(crate) fn can_go_on(&self) -> bool {
        let tally = Tally {
            votes: self.answering,
            with_oldest: self.voters.values().next().is_some_and(|oldest| oldest.answers),
            with_anchor: !self.is_anchored || self.answering_seeds > 0,
        };
        tally.is_quorum_of(self.voters.len())
    }

    fn try_set(&mut self, key: (u64, A), voter: Option<Voter>) -> bool {
        let before = self.set(key, voter);
        let can_go_on = self.can_go_on();
        if !can_go_on {
            self.set(key, before);
        }
        can_go_on
    }

    fn set(&mut self, key: (u64, A), voter: Option<Voter>) -> Option<Voter> {
        let before = match voter {
            Some(voter) => self.voters.insert(key, voter),
            None => self.voters.remove(&key),
        };
        let answers = |voter: Option<Voter>| usize::from(voter.is_some_and(|voter| voter.answers));
        let answers_as_seed = |voter: Option<Voter>| answers(voter.filter(|voter| voter.is_seed));
        self.answering = self.answering + answers(voter) - answers(before);
        self.answering_seeds = self.answering_seeds + answers_as_seed(voter) - answers_as_seed(before);
        before
    }
}
