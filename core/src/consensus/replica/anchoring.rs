//! What a seed asks of its leader, so that the view says truly whether the seeds could found a second cluster.

use crate::Address;
use crate::consensus::context::Local;
use crate::consensus::frames::{AgreedView, Amendment, Seat};

pub(super) fn amendment<A: Address>(local: &Local<A>, view: &AgreedView<A>) -> Option<Amendment> {
    let seat = local.seeds.seat();
    // Its own name may have resolved to it only after it joined.
    if view.members.get(local.id)?.seat != seat {
        return Some(Amendment::Seat(seat));
    }
    if seat != Seat::Seed {
        return None;
    }
    let mut seats = local.seeds.others().iter().map(|&seed| view.members.at(seed).map(|entry| entry.seat));
    if view.members.quorum.is_anchored() {
        // A join-only seed blocks every founding, so the cluster may outlive its seeds.
        seats.any(|seat| seat == Some(Seat::JoinOnlySeed)).then_some(Amendment::Anchored(false))
    } else {
        let could_found = local.seeds.is_founder() && seats.all(|seat| seat == Some(Seat::Seed));
        (could_found && !view.members.has_seat(Seat::JoinOnlySeed)).then_some(Amendment::Anchored(true))
    }
}
