//! How a run ended: the nodes that share a view or a fate, together.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use quorate_core::Status;

use super::verb;
use crate::scenario::NodeList;
use crate::{Ending, FinalView, Node, NodeState, Outcome};

const MOST_VIEWS: usize = 6;
const MOST_FATES: usize = 6;

pub(super) fn sentences(outcome: &Outcome) -> Vec<String> {
    let mut views: BTreeMap<_, (&FinalView, Vec<Node>)> = BTreeMap::new();
    let mut fates: BTreeMap<String, Vec<Node>> = BTreeMap::new();
    for (&node, state) in &outcome.nodes {
        match state {
            NodeState::Running(view) => {
                views.entry((&view.members, &view.unreachable, view.leader)).or_insert((view, Vec::new())).1.push(node);
            }
            NodeState::Ended(ending) => fates.entry(fate(ending)).or_default().push(node),
        }
    }
    let views = views
        .into_values()
        .map(|(view, nodes)| (format!("{} {}", verb(nodes.len(), "sees", "see"), sight(view)), nodes));
    let mut sentences = commonest(views.collect(), MOST_VIEWS, "other views");
    if sentences.is_empty() {
        sentences.push("no node runs".to_owned());
    }
    sentences.extend(commonest(fates.into_iter().collect(), MOST_FATES, "other endings"));
    sentences
}

fn commonest(mut groups: Vec<(String, Vec<Node>)>, most: usize, others: &str) -> Vec<String> {
    groups.sort_by_key(|(_, nodes)| (Reverse(nodes.len()), nodes[0]));
    let rest = if groups.len() > most { groups.split_off(most - 1) } else { Vec::new() };
    let mut sentences: Vec<_> =
        groups.iter().map(|(clause, nodes)| format!("{} {clause}", NodeList::of(nodes))).collect();
    if !rest.is_empty() {
        sentences.push(format!(
            "{} have {} {others}",
            NodeList::of(rest.iter().flat_map(|(_, nodes)| nodes)),
            rest.len()
        ));
    }
    sentences
}

fn sight(view: &FinalView) -> String {
    let mut by_status: BTreeMap<Status, Vec<Node>> = BTreeMap::new();
    for &(node, status) in view.members.iter() {
        by_status.entry(status).or_default().push(node);
    }
    let mut parts: Vec<_> =
        by_status.iter().map(|(status, nodes)| format!("{} {status}", NodeList::of(nodes))).collect();
    if parts.is_empty() {
        parts.push("no members".to_owned());
    }
    if !view.unreachable.is_empty() {
        parts.push(format!("{} unreachable", NodeList::of(&view.unreachable)));
    }
    parts.push(view.leader.map_or_else(|| "no leader".to_owned(), |leader| format!("{leader} as leader")));
    parts.join("; ")
}

fn fate(ending: &Ending) -> String {
    match ending {
        Ending::Stopped(reason) => format!("stopped: {reason}"),
        Ending::Crashed => "crashed".to_owned(),
        Ending::Panicked(message) => format!("died: {message}"),
    }
}
