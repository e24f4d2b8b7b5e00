//! Whom a network fault cuts off from the rest of a cluster.

use std::collections::BTreeMap;

use crate::Node;
use crate::reach::Reach;

/// A running process of the cluster.
#[derive(Clone, Copy)]
pub(super) struct Present {
    pub(super) node: Node,
    pub(super) sound: bool,
}

/// Sorted addresses, so that a process which starts there later is cut off too.
pub(super) enum CutOff {
    Everyone,
    These(Vec<Node>),
}

impl CutOff {
    /// The lease store is no member, so being cut off from it is not being cut off.
    pub(super) fn by(reach: &Reach, present: &[Present]) -> Self {
        match reach {
            Reach::Across(groups) => Self::by_partition(reach, groups, present),
            Reach::Between { from, to, .. } if *from == [Node::LEASE] || *to == [Node::LEASE] => {
                Self::These(Vec::new())
            }
            Reach::Between { from, to, .. } => Self::between(machines(from), machines(to), present),
        }
    }

    /// All but the side with most sound processes. If that is tied, or someone bridges the sides, every side.
    fn by_partition(reach: &Reach, groups: &[(Node, usize)], present: &[Present]) -> Self {
        let grouped = || groups.iter().filter(|(node, _)| node.is_machine());
        let mut sound: BTreeMap<usize, usize> = grouped().map(|&(_, group)| (group, 0)).collect();
        if sound.len() < 2 {
            return Self::These(Vec::new());
        }
        let mut bridged = false;
        for process in present {
            match reach.group_of(process.node) {
                Some(group) => *sound.entry(group).or_default() += usize::from(process.sound),
                None => bridged = true,
            }
        }
        let most = sound.values().max();
        let largest: Vec<usize> =
            sound.iter().filter(|(_, count)| Some(*count) == most).map(|(&group, _)| group).collect();
        let spared = (largest.len() == 1 && !bridged).then(|| largest[0]);
        Self::These(grouped().filter(|&&(_, group)| Some(group) != spared).map(|&(node, _)| node).collect())
    }

    /// Between some nodes and all the rest, the smaller set. Otherwise both ends.
    fn between(from: Vec<Node>, to: Vec<Node>, present: &[Present]) -> Self {
        let has = |end: &[Node], node: Node| end.binary_search(&node).is_ok();
        let is_everyone = |end: &[Node], other: &[Node]| {
            end.is_empty()
                || other.iter().any(|&node| has(end, node)) && present.iter().all(|process| has(end, process.node))
        };
        match (is_everyone(&from, &to), is_everyone(&to, &from)) {
            (true, true) => return Self::Everyone,
            (true, false) => return Self::These(to),
            (false, true) => return Self::These(from),
            (false, false) => {}
        }
        let sound_in = |end: &[Node]| present.iter().filter(|process| process.sound && has(end, process.node)).count();
        let splits_all = present.iter().all(|process| has(&from, process.node) != has(&to, process.node));
        match sound_in(&from).cmp(&sound_in(&to)) {
            std::cmp::Ordering::Less if splits_all => Self::These(from),
            std::cmp::Ordering::Greater if splits_all => Self::These(to),
            _ => {
                let mut both = [from, to].concat();
                both.sort_unstable();
                Self::These(both)
            }
        }
    }

    pub(super) fn contains(&self, node: Node) -> bool {
        match self {
            Self::Everyone => true,
            Self::These(nodes) => nodes.binary_search(&node).is_ok(),
        }
    }
}

fn machines(end: &[Node]) -> Vec<Node> {
    end.iter().copied().filter(|node| node.is_machine()).collect()
}
