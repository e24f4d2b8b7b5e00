//! The arithmetic that agreement rests on.

use std::sync::Arc;

use super::cluster::id;
use crate::consensus::frames::{Acceptor, AgreedView, Ballot, Delta, Electorate, Entry, MemberList, Seat, Vote, Votes};
use crate::{Incarnation, MemberId, Profile, Status, WorkPlan};

/// The highest address is the oldest, so that age cannot be mistaken for order.
fn voter(address: u8) -> Entry<u8> {
    Entry {
        id: id(address),
        status: Status::Up,
        since: 100 - u64::from(address),
        profile: Profile::default(),
        seat: Seat::Member,
        plan: 0,
        is_proven: true,
        strikes: 0,
    }
}

fn roster(size: u8) -> MemberList<u8> {
    MemberList::new((0..size).map(voter).collect(), false)
}

fn seed(address: u8) -> Entry<u8> {
    Entry { seat: Seat::Seed, ..voter(address) }
}

/// `seeds` has a bit for each address.
fn anchored(size: u8, seeds: u32) -> MemberList<u8> {
    MemberList::new((0..size).map(|n| if seeds >> n & 1 == 1 { seed(n) } else { voter(n) }).collect(), true)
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
fn an_anchored_quorum_is_an_ordinary_one_with_a_seed_in_it() {
    for size in 1..=5 {
        for (seeds, side) in (0..1u32 << size).flat_map(|seeds| (0..1u32 << size).map(move |side| (seeds, side))) {
            let wins = |roster| is_quorum(&roster, (0..size).filter(|n| side >> n & 1 == 1).map(id));
            assert_eq!(wins(anchored(size, seeds)), wins(roster(size)) && side & seeds != 0, "{side:b}, {seeds:b}");
            assert_eq!(anchored(size, seeds).quorum.is_possible(), seeds != 0);
        }
    }
}

#[test]
fn only_a_seed_that_votes_is_an_anchor() {
    let others = [Entry { status: Status::Joining, ..seed(3) }, Entry { seat: Seat::JoinOnlySeed, ..voter(4) }];
    let roster = MemberList::new([seed(0), voter(1), voter(2)].into_iter().chain(others).collect(), true);
    assert!(!is_quorum(&roster, (1..5).map(id)));
    assert!(is_quorum(&roster, (0..3).map(id)));
}

#[test]
fn no_change_leaves_an_anchored_cluster_without_a_seed_that_answers() {
    let mut electorate = Electorate::new(&anchored(5, 0b11), |member| member != id(1));
    assert!(!electorate.try_remove(&seed(0)), "the other seed is silent");
    assert!(!electorate.try_put(&voter(0), true), "to give up its seat comes to the same");
    assert!(electorate.try_put(&seed(5), true) && electorate.try_remove(&seed(0)));
    assert!(!electorate.try_remove(&seed(5)));
    assert!(electorate.try_anchor(false) && electorate.try_remove(&seed(5)));
    assert!(!electorate.try_anchor(true));
    assert!(electorate.try_remove(&voter(2)), "the refusal has changed nothing");
}

#[test]
fn only_a_voters_first_answer_counts() {
    let joiner = Entry { status: Status::Joining, ..voter(3) };
    let roster = MemberList::new((0..3).map(voter).chain([joiner]).collect(), false);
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
    assert!(!electorate.try_put(&voter(3), false), "two of four would answer, and not the oldest");
    assert!(electorate.try_remove(&voter(2)));
    assert!(electorate.try_remove(&voter(0)));
    assert!(!electorate.try_remove(&voter(1)), "nobody would be left");
    assert!(electorate.try_put(&voter(0), false), "the oldest of two is enough");
    assert!(!electorate.try_put(&voter(5), false));
    assert!(electorate.try_put(&voter(5), true));
}

#[test]
fn a_voter_keeps_its_promise_and_remembers_its_vote() {
    let delta =
        Arc::new(Delta::after(&AgreedView::founded(id(0), Profile::default(), Seat::Member, WorkPlan::default(), 1)));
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
