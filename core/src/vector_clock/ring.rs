//! Who watches whom.

use super::convergence::Outlook;
use super::document::Record;
use crate::parts::stable_hash::mix;
use crate::{Address, MemberId};

/// This member's successors on a ring ordered by a hash of the incarnation, up to the `watchers`th sound one.
///
/// The unreachable and the outgoing are watched on the way without counting. Otherwise a mass failure could leave a
/// dead member with no live watcher, and nobody would ever converge.
pub(super) fn successors<A: Address>(members: &[Record<A>], outlook: &Outlook, watchers: u32) -> Vec<MemberId<A>> {
    let place = |index: usize| mix(members[index].id.incarnation.0);
    let own_place = place(outlook.me);
    let others = (0..members.len()).filter(|&index| index != outlook.me);
    let mut ring: Vec<_> = others.map(|index| (place(index).wrapping_sub(own_place), index)).collect();
    ring.sort_unstable();

    let mut counted = 0;
    let wanted = ring.into_iter().map(|(_, index)| index).take_while(|&index| {
        let wanted = counted < watchers;
        counted += u32::from(!outlook.accused.contains(index) && !members[index].is_outgoing());
        wanted
    });
    wanted.map(|index| members[index].id).collect()
}
