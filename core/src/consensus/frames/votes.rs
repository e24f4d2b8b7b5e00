//! Counts the voters of a view: those who answer one question, and those who would be left after a change.

use std::collections::{BTreeMap, BTreeSet};

use super::quorum::{Tally, is_quorum};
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
    /// Whether each voter answered the latest round, oldest first.
    voters: BTreeMap<(u64, A), bool>,
    answering: usize,
}

impl<A: Address> Electorate<A> {
    pub(crate) fn new(members: &MemberList<A>, answers: impl Fn(MemberId<A>) -> bool) -> Self {
        let voters: BTreeMap<_, _> = members.voters().map(|entry| (entry.seniority(), answers(entry.id))).collect();
        Self { answering: voters.values().filter(|&&answers| answers).count(), voters }
    }

    pub(crate) fn try_add(&mut self, entry: &Entry<A>, answers: bool) -> bool {
        self.try_set(entry.seniority(), Some(answers))
    }

    pub(crate) fn try_remove(&mut self, entry: &Entry<A>) -> bool {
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
