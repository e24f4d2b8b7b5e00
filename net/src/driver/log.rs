//! What a node says through `tracing`.

use std::net::SocketAddr;

use quorate_core::{Command, Item, Status, WorkPlan};
use tracing::{debug, info, warn};

use crate::work::Return;
use crate::{Change, Exit, MemberId, WorkAction};

/// How many items a line names.
const NAMED: usize = 4;

pub(super) fn command(command: &Command<SocketAddr>) {
    match command {
        Command::Leave => info!("asked to leave"),
        Command::Down(address) => warn!("asked to declare {address} down"),
        Command::Recover { .. } => warn!("asked to recover from a lost quorum"),
        Command::RaiseGeneration(generation) => warn!("asked to raise the generation to {generation}"),
        _ => {}
    }
}

pub(super) fn step(node: MemberId, changes: &[Change], plan: &WorkPlan) {
    let same_action = |a: &Change, b: &Change| match (a, b) {
        (Change::Work { action: a, .. }, Change::Work { action: b, .. }) => a == b,
        _ => false,
    };
    let who = |member: &MemberId| if *member == node { "this node".to_owned() } else { member.to_string() };
    for run in changes.chunk_by(same_action) {
        match &run[0] {
            Change::Started { seeds } => info!("started as {node}, with the seeds {seeds:?}"),
            Change::Member { member, status: Status::Down } => warn!("{} is down", who(member)),
            Change::Member { member, status } => info!("{} is {status}", who(member)),
            Change::Reachability { member, reachable: false } => warn!("{} is unreachable", who(member)),
            Change::Reachability { member, reachable: true } => info!("{} is reachable again", who(member)),
            Change::Leader(Some(leader)) => info!("{} is the leader", who(leader)),
            Change::Leader(None) => info!("there is no leader"),
            Change::Promoted { member, .. } => debug!("promoted {}", who(member)),
            Change::View { number, .. } => debug!("took on view {number}"),
            Change::Work { action: WorkAction::Acquire, .. } => info!("acquired {}", items(run, plan)),
            Change::Work { action: WorkAction::Release, .. } => info!("releasing {}", items(run, plan)),
            Change::Work { action: WorkAction::Released, .. } => debug!("released {}", items(run, plan)),
            Change::Work { action: WorkAction::Revoke, .. } => warn!("revoked {}", items(run, plan)),
            Change::Stopped(exit @ Exit::Left) => info!("{exit}"),
            Change::Stopped(exit @ Exit::Superseded) => warn!("{exit}; it starts afresh, to join or found the next"),
            Change::Stopped(exit) => warn!("{exit}"),
        }
    }
}

pub(super) fn returned(how: Return, items: &[Item], plan: &WorkPlan) {
    let names = names(items, plan);
    match how {
        Return::Released => {}
        Return::Dropped => warn!("{names} failed: the application dropped its guard unasked"),
        Return::Declined => warn!("the application declined {names}"),
        Return::Blocked => warn!("{names} failed to start: the application still has a guard that was revoked"),
    }
}

fn items(run: &[Change], plan: &WorkPlan) -> String {
    let item = |change: &Change| if let Change::Work { item, .. } = change { Some(*item) } else { None };
    names(&run.iter().filter_map(item).collect::<Vec<_>>(), plan)
}

fn names(items: &[Item], plan: &WorkPlan) -> String {
    let named = items.iter().take(NAMED).map(|&item| plan.name(item)).collect::<Vec<_>>().join(", ");
    if items.len() > NAMED { format!("{named} and {} more", items.len() - NAMED) } else { named }
}
