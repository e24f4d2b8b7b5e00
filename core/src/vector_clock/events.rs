//! Events come from comparing versions, since a newer one is adopted whole and may skip statuses.

use super::convergence::Outlook;
use super::document::{Document, Pair, pair_up};
use super::process::Step;
use crate::{Address, Event, Status};

/// A version, and what it means to this member.
pub(super) type Side<'a, A> = (&'a Document<A>, &'a Outlook);

/// Reports what changed. True if the resolver must wait afresh: a member became up or down, or one that is staying
/// became unreachable or reachable.
pub(super) fn report<A: Address>(old: Side<A>, new: Side<A>, step: &mut Step<A>) -> bool {
    let mut disturbed = false;
    if old.0.members != new.0.members || old.1.accused != new.1.accused {
        report_removals(old.0, new.0, step);
        disturbed = report_members(old, new, step);
    }
    let leader = |(document, outlook): Side<A>| outlook.leader.map(|index| document.members[index].id);
    if leader(old) != leader(new) {
        step.out.event(Event::Leader(leader(new)));
    }
    disturbed
}

/// Removals come first, so that a successor at the same address is not taken for the one removed.
fn report_removals<A: Address>(old: &Document<A>, new: &Document<A>, step: &mut Step<A>) {
    for pair in pair_up(&old.members, &new.members, |record| record.id) {
        if let Pair::Left(record) = pair {
            if record.status != Status::Down && !new.tombstones.say_it_left(record.id) {
                step.report(record.id, Status::Down);
            }
            step.report(record.id, Status::Removed);
        }
    }
}

fn report_members<A: Address>(old: Side<A>, new: Side<A>, step: &mut Step<A>) -> bool {
    let mut earlier = old.0.members.iter().enumerate().peekable();
    let mut disturbed = false;
    for (index, record) in new.0.members.iter().enumerate() {
        while earlier.next_if(|(_, before)| before.id < record.id).is_some() {}
        let before = earlier.next_if(|(_, before)| before.id == record.id);
        if before.is_none_or(|(_, before)| before.status != record.status) {
            step.report(record.id, record.status);
            disturbed |= matches!(record.status, Status::Up | Status::Down);
        }
        let accused = new.1.accused.contains(index);
        if accused != before.is_some_and(|(position, _)| old.1.accused.contains(position)) {
            step.out.event(Event::Reachability { member: record.id, reachable: !accused });
            disturbed |= !record.is_outgoing();
        }
    }
    disturbed
}
