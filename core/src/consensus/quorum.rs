//! A quorum is more than half of a view's voters, or exactly half with the oldest among them. Any two overlap.

use std::collections::{BTreeMap, BTreeSet};

use super::view::{Entry, Roster};
use crate::{Address, MemberId};

fn is_quorum(votes: usize, voters: usize, with_oldest: bool) -> bool {
    votes * 2 > voters || (votes * 2 == voters && with_oldest)
}

/// What a quorum of one view takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Quorum<A> {
    pub(super) voters: usize,
    oldest: Option<A>,
}

/// Votes so far. The caller sees to it that each comes from a different voter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Tally {
    votes: usize,
    with_oldest: bool,
}

impl<A: Address> Quorum<A> {
    pub(super) fn of(entries: &[Entry<A>]) -> Self {
        let voters = entries.iter().filter(|entry| entry.is_voter());
        Self { voters: voters.clone().count(), oldest: voters.map(Entry::seniority).min().map(|(_, address)| address) }
    }

    pub(super) fn count(&self, tally: &mut Tally, voter: A) {
        tally.votes += 1;
        tally.with_oldest |= self.oldest == Some(voter);
    }

    pub(super) fn is_met_by(&self, tally: Tally) -> bool {
        is_quorum(tally.votes, self.voters, tally.with_oldest)
    }
}

/// The voters who have answered one question, however often.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Votes<A> {
    cast: BTreeSet<A>,
    tally: Tally,
}

impl<A: Address> Votes<A> {
    pub(super) fn new() -> Self {
        Self { cast: BTreeSet::new(), tally: Tally::default() }
    }

    /// Counts `member` if it is a voter, and says whether there is a quorum now.
    pub(super) fn add(&mut self, member: MemberId<A>, roster: &Roster<A>) -> bool {
        if roster.is_voter(member) && self.cast.insert(member.address) {
            roster.quorum.count(&mut self.tally, member.address);
        }
        roster.quorum.is_met_by(self.tally)
    }

    pub(super) fn has(&self, member: MemberId<A>) -> bool {
        self.cast.contains(&member.address)
    }
}

/// The voters of a view in the making. It refuses any change after which those who answer would be no quorum:
/// otherwise one crash and one leave would strand three nodes for good.
pub(super) struct Electorate<A> {
    /// Whether each voter answered the latest round, oldest first.
    voters: BTreeMap<(u64, A), bool>,
    answering: usize,
}

impl<A: Address> Electorate<A> {
    pub(super) fn new(roster: &Roster<A>, answers: impl Fn(MemberId<A>) -> bool) -> Self {
        let voters: BTreeMap<_, _> = roster.voters().map(|entry| (entry.seniority(), answers(entry.id))).collect();
        Self { answering: voters.values().filter(|&&answers| answers).count(), voters }
    }

    pub(super) fn try_add(&mut self, entry: &Entry<A>, answers: bool) -> bool {
        self.try_set(entry.seniority(), Some(answers))
    }

    pub(super) fn try_remove(&mut self, entry: &Entry<A>) -> bool {
        self.try_set(entry.seniority(), None)
    }

    fn try_set(&mut self, voter: (u64, A), answers: Option<bool>) -> bool {
        let before = self.set(voter, answers);
        let oldest_answers = self.voters.values().next() == Some(&true);
        let can_go_on = is_quorum(self.answering, self.voters.len(), oldest_answers);
        if !can_go_on {
            self.set(voter, before);
        }
        can_go_on
    }

    fn set(&mut self, voter: (u64, A), answers: Option<bool>) -> Option<bool> {
        let before = match answers {
            Some(answers) => self.voters.insert(voter, answers),
            None => self.voters.remove(&voter),
        };
        self.answering = self.answering + usize::from(answers == Some(true)) - usize::from(before == Some(true));
        before
    }
}
