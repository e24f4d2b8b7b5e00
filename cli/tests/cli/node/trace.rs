//! Reads what a node printed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde_json::Value;

/// The whole lines of a log that may still be growing.
pub(super) fn lines(path: &Path) -> Vec<Value> {
    let text = std::fs::read_to_string(path).unwrap();
    let whole = text.split_inclusive('\n').filter(|line| line.ends_with('\n'));
    whole.map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub(super) fn text(line: &Value, field: &str) -> String {
    line[field].as_str().unwrap_or_default().to_owned()
}

/// A node's state, rebuilt from its lines. Processes are an address and an incarnation.
#[derive(Debug, Default)]
pub(super) struct Seen {
    pub(super) id: (String, String),
    pub(super) members: BTreeMap<(String, String), String>,
    pub(super) unreachable: BTreeSet<(String, String)>,
    pub(super) leader: String,
    pub(super) held: BTreeSet<String>,
}

impl Seen {
    pub(super) fn of(lines: &[Value]) -> Self {
        let mut seen = Self::default();
        for line in lines {
            let member = (text(line, "member"), text(line, "incarnation"));
            match (text(line, "type").as_str(), text(line, "action").as_str()) {
                ("start", _) => {
                    seen = Self { id: (text(line, "node"), text(line, "node_incarnation")), ..Self::default() }
                }
                ("stop", _) => seen = Self::default(),
                ("member", _) if line["status"] == "removed" => {
                    seen.unreachable.remove(&member);
                    seen.members.remove(&member);
                }
                ("member", _) => _ = seen.members.insert(member, text(line, "status")),
                ("reachability", _) if line["reachable"] == true => _ = seen.unreachable.remove(&member),
                ("reachability", _) => _ = seen.unreachable.insert(member),
                ("leader", _) => seen.leader = text(line, "leader"),
                ("work", "acquire") => _ = seen.held.insert(text(line, "item")),
                ("work", "released" | "revoke") => _ = seen.held.remove(&text(line, "item")),
                _ => {}
            }
        }
        seen
    }
}
