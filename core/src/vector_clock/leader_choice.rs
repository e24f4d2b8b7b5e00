use super::bits::Bits;
use super::document::Record;
use crate::Status;

/// The lowest reachable member that is up or leaving; failing that weakly-up, then joining, then exiting.
///
/// There is no election, so each side of a split has a leader. Only convergence keeps two from acting.
pub(super) fn choose_leader<A>(members: &[Record<A>], unreachable: &Bits, accused: &Bits) -> Option<usize> {
    let rank = |index: usize| match members[index].status {
        _ if unreachable.contains(index) => None,
        Status::Up | Status::Leaving => Some(0),
        Status::WeaklyUp => Some(1),
        Status::Joining => Some(2),
        // When all are exiting, their word on each other is all there is.
        Status::Exiting if !accused.contains(index) => Some(3),
        _ => None,
    };
    (0..members.len()).filter_map(|index| Some((rank(index)?, index))).min().map(|(_, index)| index)
}
