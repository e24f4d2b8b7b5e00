use std::fmt::{self, Display};

use crate::Node;

/// How many names and ranges a list shows before it only counts.
const SHOWN: usize = 6;
/// Fewer neighbours than this read better by name.
const SHORTEST_RANGE: usize = 4;

/// Some nodes, in words that stay short however many there are: `n1, n3..n900, n902 and 40 more`.
pub(crate) struct NodeList(Vec<Node>);

impl NodeList {
    pub(crate) fn of<'a>(nodes: impl IntoIterator<Item = &'a Node>) -> Self {
        let mut nodes: Vec<Node> = nodes.into_iter().copied().collect();
        nodes.sort_unstable();
        nodes.dedup();
        Self(nodes)
    }
}

impl Display for NodeList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let neighbours = self.0.chunk_by(|a, b| b.is_machine() && a.0 + 1 == b.0);
        let parts = neighbours.flat_map(|run| run.chunks(if run.len() < SHORTEST_RANGE { 1 } else { run.len() }));
        let mut hidden = self.0.len();
        for (index, part) in parts.take(SHOWN).enumerate() {
            write!(f, "{}{}", if index == 0 { "" } else { ", " }, part[0])?;
            if let [_, .., last] = part {
                write!(f, "..{last}")?;
            }
            hidden -= part.len();
        }
        if hidden > 0 { write!(f, " and {hidden} more") } else { Ok(()) }
    }
}
