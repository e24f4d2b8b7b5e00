//! What one version of the document means to one member, and above all when it has converged.

use super::bits::Bits;
use super::document::{Document, Record};
use super::leader_choice::choose_leader;
use crate::{Address, Status};

/// Worked out once for each version. Members are named by their positions in it.
#[derive(Clone, Debug)]
pub(super) struct Outlook {
    pub(super) me: usize,
    /// Those whom anybody accuses. This is what the application is told, and what allows a removal.
    pub(super) accused: Bits,
    /// Those whom a member that is staying accuses. One that is about to stop would never withdraw its word.
    pub(super) unreachable: Bits,
    pub(super) leader: Option<usize>,
    pub(super) any_down: bool,
    /// An unreachable member is neither exiting nor down.
    pub(super) blocked: bool,
    /// Those who must have seen the version.
    witnesses: Bits,
}

impl Outlook {
    pub(super) fn new<A: Address>(document: &Document<A>, me: usize) -> Self {
        let members = &document.members[..];
        let (mut accused, mut unreachable, mut blocked) = (Bits::default(), Bits::default(), false);
        for (observer, subject) in accusations(document).filter(|&(_, subject)| subject != me) {
            accused.insert(subject);
            if !members[observer].is_outgoing() {
                unreachable.insert(subject);
                blocked |= !members[subject].is_outgoing();
            }
        }
        Self {
            me,
            leader: choose_leader(members, &unreachable, &accused),
            any_down: members.iter().any(|record| record.status == Status::Down),
            witnesses: witnesses(members, &accused),
            accused,
            unreachable,
            blocked,
        }
    }

    pub(super) fn is_converged(&self, seen: &Bits) -> bool {
        !self.blocked && seen.includes(&self.witnesses)
    }

    pub(super) fn leads(&self) -> bool {
        self.leader == Some(self.me)
    }
}

/// The positions of every observer and its subject.
pub(super) fn accusations<A: Address>(document: &Document<A>) -> impl Iterator<Item = (usize, usize)> {
    let positions = |(observer, subject)| Some((document.index_of(observer)?, document.index_of(subject)?));
    document.reachability.accusations().filter_map(positions)
}

fn witnesses<A: Address>(members: &[Record<A>], accused: &Bits) -> Bits {
    let full: Bits = (0..members.len()).filter(|&index| members[index].is_full()).collect();
    if !full.is_empty() {
        return full;
    }
    // Exiting members count here too: two of them may each have admitted a joiner that would take itself for leader.
    let present = |&index: &usize| match members[index].status {
        Status::Exiting => !accused.contains(index),
        status => status != Status::Down,
    };
    (0..members.len()).filter(present).collect()
}
