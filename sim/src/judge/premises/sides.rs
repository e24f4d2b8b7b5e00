//! Whom a network fault cuts off. Those that it spares can all still talk to each other.

use std::collections::BTreeMap;

use crate::Node;
use crate::reach::Reach;

/// What some machines run when a fault begins. The greater side is spared.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Weight {
    pub(super) healthy_members: usize,
    pub(super) members: usize,
    pub(super) processes: usize,
}

pub(super) enum Sides {
    Everyone,
    Split {
        cut_off: Vec<Node>,
        /// The side that is spared, where a design could as well have kept the other.
        exposed: Vec<Node>,
    },
}

impl Sides {
    /// `running` is how many processes there are in all.
    pub(super) fn of(reach: &Reach, running: usize, weigh: impl Fn(&[Node]) -> Weight) -> Self {
        // The lease store is no member, so being cut off from it is not being cut off.
        let machines = |end: &[Node]| end.iter().copied().filter(|node| node.is_machine()).collect::<Vec<_>>();
        let mut sides: Vec<Vec<Node>> = match reach {
            Reach::Across(groups) => {
                let mut sides: BTreeMap<usize, Vec<Node>> = BTreeMap::new();
                for &(node, group) in groups.iter().filter(|(node, _)| node.is_machine()) {
                    sides.entry(group).or_default().push(node);
                }
                sides.into_values().collect()
            }
            Reach::Between { from, to, .. } => match (from.as_slice(), to.as_slice()) {
                ([], []) => return Self::Everyone,
                ([], named) | (named, []) => return Self::Split { cut_off: machines(named), exposed: Vec::new() },
                _ => vec![machines(from), machines(to)],
            },
        };
        // A side where nothing runs yet still counts, since a process may start there.
        sides.retain(|side| !side.is_empty());
        sides.sort_by_cached_key(|side| weigh(side));
        let spared = sides.pop().unwrap_or_default();
        let rival = sides.last().map(|side| weigh(side));
        let mut cut_off = sides.concat();
        cut_off.sort_unstable();
        let spared: Vec<Node> = spared.into_iter().filter(|node| cut_off.binary_search(node).is_err()).collect();
        let is_bridged = weigh(&spared).processes + weigh(&cut_off).processes < running;
        let is_open = rival.is_some_and(|rival| is_bridged || rival.members >= weigh(&spared).members);
        Self::Split { cut_off, exposed: if is_open { spared } else { Vec::new() } }
    }
}
