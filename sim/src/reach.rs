//! Which frames a network fault touches. The network and the premises both ask here, so they cannot disagree.

use quorate_core::FrameKind;

use crate::Node;
use crate::scenario::{Action, Frames};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Reach {
    /// Each named node with the number of its group, by node.
    Across(Vec<(Node, usize)>),
    /// Sorted ends. An empty one is every machine.
    Between { from: Vec<Node>, to: Vec<Node>, kind: Option<FrameKind>, message_type: Option<String> },
}

impl Reach {
    /// `None` unless `action` is a partition, cut, drop or delay.
    pub(crate) fn of(action: &Action) -> Option<Self> {
        let between = |from: &[Node], to: &[Node], kind, message_type| Self::Between {
            from: sorted(from.to_vec()),
            to: sorted(to.to_vec()),
            kind,
            message_type,
        };
        match action {
            Action::Partition { groups, .. } => {
                let numbered =
                    groups.iter().enumerate().flat_map(|(number, group)| group.iter().map(move |&node| (node, number)));
                Some(Self::Across(sorted(numbered.collect())))
            }
            Action::Cut { from, to, .. } => Some(between(from, to, None, None)),
            Action::Drop { frames: Frames { kind, message_type, from, to }, .. }
            | Action::Delay { frames: Frames { kind, message_type, from, to }, .. } => {
                Some(between(from, to, *kind, message_type.clone()))
            }
            _ => None,
        }
    }

    #[inline]
    pub(crate) fn covers(&self, from: Node, to: Node, (kind, message_type): (FrameKind, &str)) -> bool {
        self.kind().is_none_or(|only| only == kind)
            && self.message_type().is_none_or(|only| only == message_type)
            && self.links(from, to)
    }

    /// Whether it singles out frames that may be of this kind. Only the protocol knows the kind of a message type.
    pub(crate) fn may_single_out(&self, kind: FrameKind) -> bool {
        self.kind().map_or(self.message_type().is_some(), |only| only == kind)
    }

    #[inline]
    fn message_type(&self) -> Option<&str> {
        if let Self::Between { message_type, .. } = self { message_type.as_deref() } else { None }
    }

    /// Whether it touches any frames from `sender` to `receiver`.
    #[inline]
    pub(crate) fn links(&self, sender: Node, receiver: Node) -> bool {
        let names = |end: &[Node], node: Node| {
            if end.is_empty() { node.is_machine() } else { end.binary_search(&node).is_ok() }
        };
        match self {
            Self::Across(_) => self.group_of(sender).zip(self.group_of(receiver)).is_some_and(|(a, b)| a != b),
            Self::Between { from, to, .. } => sender != receiver && names(from, sender) && names(to, receiver),
        }
    }

    /// Whether it touches the frames from `node` to anyone, or from anyone to `node`.
    pub(crate) fn covers_all_links_of(&self, node: Node) -> bool {
        let Self::Between { from, to, .. } = self else { return false };
        let names = |end: &[Node]| end.is_empty() || end.binary_search(&node).is_ok();
        (to.is_empty() && names(from)) || (from.is_empty() && names(to))
    }

    #[inline]
    pub(crate) fn kind(&self) -> Option<FrameKind> {
        match self {
            Self::Across(_) => None,
            Self::Between { kind, .. } => *kind,
        }
    }

    #[inline]
    pub(crate) fn group_of(&self, node: Node) -> Option<usize> {
        let Self::Across(groups) = self else { return None };
        groups.binary_search_by_key(&node, |&(node, _)| node).ok().map(|index| groups[index].1)
    }
}

fn sorted<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    items.sort_unstable();
    items.dedup();
    items
}
