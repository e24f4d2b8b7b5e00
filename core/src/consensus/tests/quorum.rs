//! The arithmetic that agreement rests on.

use std::sync::Arc;

use super::cluster::id;
use crate::consensus::frames::{Acceptor, AgreedView, Ballot, Delta, Electorate, Entry, MemberList, Vote, Votes};
use crate::{Incarnation, MemberId, Profile, Status};

/// The highest address is the oldest, so that age cannot be mistaken for order.
fn voter(address: u8) -> Entry<u8> {
    Entry { id: id(address), status: Status::Up, since: 100 - u64::from(address), profile: Profile::default() }
}

fn roster(size: u8) -> MemberList<u8> {
    MemberList::new((0..size).map(voter).collect())
}

fn is_quorum(roster: &MemberList<u8>, members: impl IntoIterator<Item = MemberId<u8>>) -> bool {
    let mut votes = Votes::new();
    members.into_iter().fold(false, |_, member| votes.add(member, roster))
}

#[test]
fn exactly_one_side_of_every_split_is_a_quorum() {
    for size in 1..=7 {
        for side in 0..1u32 << size {
            let wins = |side: u32| is_quorum(&roster(size), (0..size).filter(|n| side >> n & 1 == 1).map(id));
            assert_ne!(wins(side), wins(!side), "{side:b} of {size}");
            let (votes, has_oldest) = (side.count_ones() as u8, side >> (size - 1) == 1);
            assert_eq!(wins(side), if votes * 2 == size { has_oldest } else { votes > size / 2 }, "{side:b} of {size}");
        }
    }
}

#[test]
fn only_a_voters_first_answer_counts() {
    let joiner = Entry { status: Status::Joining, ..voter(3) };
    let roster = MemberList::new((0..3).map(voter).chain([joiner]).collect());
    let predecessor = MemberId::new(1, Incarnation(999));
    assert!(!is_quorum(&roster, [id(0), id(0), id(3), id(9), predecessor]));
    assert!(is_quorum(&roster, [id(0), id(1)]));

    let mut votes = Votes::new();
    votes.add(id(0), &roster);
    assert!(votes.has(id(0)) && !votes.has(id(1)));
}

#[test]
fn no_change_leaves_those_who_answer_short_of_a_quorum() {
    let mut electorate = Electorate::new(&roster(3), |member| member != id(2));
    assert!(!electorate.try_remove(&voter(0)), "one of two would answer, and not the oldest");
    assert!(!electorate.try_add(&voter(3), false), "two of four would answer, and not the oldest");
    assert!(electorate.try_remove(&voter(2)));
    assert!(electorate.try_remove(&voter(0)));
    assert!(!electorate.try_remove(&voter(1)), "nobody would be left");
    assert!(electorate.try_add(&voter(0), false), "the oldest of two is enough");
    assert!(!electorate.try_add(&voter(5), false));
    assert!(electorate.try_add(&voter(5), true));
}

#[test]
fn a_voter_keeps_its_promise_and_remembers_its_vote() {
    let delta = Arc::new(Delta::after(&AgreedView::founded(id(0), Profile::default(), 0, 1)));
    let vote = |ballot| Vote { ballot, delta: delta.clone() };
    let (low, high) = (Ballot::FIRST.next(Incarnation(1)), Ballot::FIRST.next(Incarnation(2)));
    assert!(Ballot::FIRST < low && low < high && high < high.next(Incarnation(1)));

    let mut acceptor = Acceptor::new();
    assert!(acceptor.accept(vote(Ballot::FIRST)) && acceptor.promise(high) && acceptor.promise(high));
    assert!(!acceptor.promise(low) && !acceptor.accept(vote(low)));
    assert_eq!((acceptor.promised(), acceptor.accepted()), (high, Some(&vote(Ballot::FIRST))));
    assert!(acceptor.accept(vote(high)));
    assert_eq!(acceptor.accepted(), Some(&vote(high)));
}
