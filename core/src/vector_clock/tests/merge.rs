//! Laws of the merge, on documents that real processes have sent.

use std::cmp::Ordering;
use std::sync::Arc;

use proptest::prelude::*;

use super::cluster::{Cluster, faults};
use crate::vector_clock::document::{Accusation, Document, Record};
use crate::vector_clock::message::{Body, Frame};
use crate::{Incarnation, MemberId, Profile, Rng, Status};

fn versions(cluster: &Cluster) -> Vec<Arc<Document<u8>>> {
    let mut versions = Vec::new();
    for sent in &cluster.history {
        if let Frame::Addressed(_, Body::Document(_, snapshot)) = &sent.message.0
            && !snapshot.document.members.is_empty()
            && !versions.contains(&snapshot.document)
        {
            versions.push(Arc::clone(&snapshot.document));
        }
    }
    versions
}

proptest! {
    #[test]
    fn it_is_commutative_associative_and_idempotent(seed: u64, faults in faults()) {
        let (versions, mut rng) = (versions(&Cluster::after(seed, &faults)), Rng::new(seed, 1));
        for _ in 0..200 {
            let [a, b, c] = [(); 3].map(|()| &**rng.pick(&versions).unwrap());
            prop_assert_eq!(&a.merge(a), a);
            prop_assert_eq!(a.merge(b), b.merge(a));
            prop_assert_eq!(a.merge(b).merge(c), a.merge(&b.merge(c)));
            prop_assert!(a.merge(b).is_well_formed());
        }
    }

    /// Adopting a newer version whole, and uniting seen sets on equal clocks, both rest on this.
    #[test]
    fn a_version_contains_every_version_with_an_earlier_clock(seed: u64, faults in faults()) {
        let versions = versions(&Cluster::after(seed, &faults));
        for (earlier, later) in versions.iter().flat_map(|a| versions.iter().map(move |b| (a, b))) {
            if earlier.clock.compare(&later.clock).is_some_and(Ordering::is_le) {
                prop_assert_eq!(&earlier.merge(later), &**later);
            }
        }
    }
}

fn id(address: u8) -> MemberId<u8> {
    MemberId::new(address, Incarnation(address.into()))
}

fn edited(document: &Document<u8>, editor: u8, change: impl FnOnce(&mut Document<u8>)) -> Document<u8> {
    let mut next = document.clone();
    change(&mut next);
    next.clock.bump(id(editor));
    next
}

fn three_members() -> Document<u8> {
    let record = |address| Record::joining(id(address), 0, Profile::default());
    edited(&Document::lone(record(1), 0), 3, |document| [2, 3].map(record).into_iter().for_each(|r| document.add(r)))
}

#[test]
fn an_ancestor_brings_back_neither_a_removed_member_nor_its_clock_entry() {
    let ancestor = three_members();
    let mut removal = edited(&ancestor, 1, |document| document.remove(&[id(3)]));
    assert_eq!(removal.clock.compare(&ancestor.clock), None);
    assert_eq!(removal.merge(&ancestor), removal);

    (0..2).for_each(|_| removal.tombstones.start_era());
    assert_eq!(removal.tombstones.len(), 0);
    assert_eq!(removal.merge(&ancestor), removal);
}

#[test]
fn an_edit_that_the_remover_never_saw_is_noticed() {
    let ancestor = three_members();
    let removal = edited(&ancestor, 1, |document| document.remove(&[id(3)]));
    let last_edit = edited(&ancestor, 3, |document| document.advance(id(2), Status::Down));
    let merged = removal.merge(&last_edit);
    assert_eq!(merged.clock, removal.clock);
    assert!(merged.hides_edits(&removal, &last_edit));
    assert!(!removal.merge(&ancestor).hides_edits(&removal, &ancestor));
}

#[test]
fn a_withdrawn_accusation_stays_withdrawn_and_a_final_one_stays() {
    let accusing = edited(&three_members(), 1, |document| {
        document.reachability.accuse(id(1), Accusation { subject: id(2), terminated: false });
        document.reachability.accuse(id(2), Accusation { subject: id(3), terminated: true });
    });
    let withdrawn = edited(&accusing, 1, |document| {
        document.reachability.withdraw(id(1), id(2));
        document.reachability.withdraw(id(2), id(3));
    });
    assert_eq!(withdrawn.merge(&accusing).reachability.accusations().collect::<Vec<_>>(), [(id(2), id(3))]);
}

#[test]
fn of_two_promotions_the_older_stands() {
    let first = edited(&three_members(), 1, |document| document.promote(&[id(3)]));
    let second = edited(&three_members(), 2, |document| document.promote(&[id(2), id(3)]));
    let merged = first.merge(&second);
    assert_eq!([2, 3].map(|address| merged.record(id(address)).unwrap().up_number), [Some(1), Some(1)]);
}
