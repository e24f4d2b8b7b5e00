//! A member's view, as a table and as JSON.

use std::collections::BTreeMap;

use quorate_net::{ItemState, Roster, RosterEntry, RosterItems, Status};
use serde_json::{Value, json};

use crate::output::{paint, plain, say, style};

const HEADINGS: [&str; 7] = ["MEMBER", "INCARNATION", "STATUS", "SHARDS", "SINGLETONS", "ROLES", "METADATA"];
const SINGLETONS_NAMED: usize = 3;
const ITEMS_NAMED: usize = 5;

pub(super) fn json(roster: &Roster) -> Value {
    let entry = |member: &RosterEntry| {
        json!({
            "member": member.id.address,
            "incarnation": member.id.incarnation,
            "status": member.status,
            "reachable": member.reachable,
            "on_probation": member.on_probation,
            "singletons": member.singletons,
            "shards": member.shards,
            "roles": member.profile.roles().collect::<Vec<_>>(),
            "metadata": member.profile.metadata().collect::<BTreeMap<_, _>>(),
        })
    };
    let in_state = |items: &RosterItems| (items.state.name(), json!({ "count": items.count, "names": items.names }));
    json!({
        "version": 1,
        "node": roster.node.address,
        "node_incarnation": roster.node.incarnation,
        "cluster": roster.cluster,
        "generation": roster.generation,
        "wait": roster.wait.as_ref().map(|wait| json!({ "reason": wait.reason, "text": wait.text })),
        "items": roster.items.iter().map(in_state).collect::<BTreeMap<_, _>>(),
        "work_failures": roster.work_failures,
        "leader": roster.leader.map(|leader| leader.address),
        "epoch": roster.epoch,
        "members": roster.members.iter().map(entry).collect::<Vec<_>>(),
    })
}

pub(super) fn print(roster: &Roster) {
    if roster.members.iter().all(|member| member.id == roster.node && member.status == Status::Joining) {
        say!("{} has not joined a cluster yet", roster.node.address);
    } else {
        let epoch = roster.epoch.map(|epoch| format!(", at epoch {epoch}")).unwrap_or_default();
        let leaderless = if roster.leader.is_none() { ", with no leader" } else { "" };
        say!("The view of {}{epoch}{leaderless}", roster.node.address);
        if let Some((cluster, generation)) = roster.cluster.zip(roster.generation) {
            say!("Cluster {cluster}, generation {generation}");
        }
        say!("");
        print_table(roster);
    }
    let notices = notices(roster);
    if !notices.is_empty() {
        say!("");
    }
    notices.iter().for_each(|notice| say!("{}", paint(style::NOTICE, plain(notice))));
}

/// What keeps work from running.
fn notices(roster: &Roster) -> Vec<String> {
    let wait = roster.wait.iter().map(|wait| format!("This node waits: {}.", wait.text));
    let unsettled =
        roster.items.iter().filter(|items| items.count > 0 && items.state != ItemState::Placed).map(|items| {
            let named = &items.names[..items.names.len().min(ITEMS_NAMED)];
            let more = match (items.count as usize).saturating_sub(named.len()) {
                0 => String::new(),
                more => format!(" and {more} more"),
            };
            format!("Work that is {}: {}{more}", items.state.name(), named.join(", "))
        });
    let failures =
        (roster.work_failures > 0).then(|| format!("Failures of work on this node: {}", roster.work_failures));
    wait.chain(unsettled).chain(failures).collect()
}

fn print_table(roster: &Roster) {
    let rows: Vec<_> = roster.members.iter().map(|member| cells(roster, member).map(plain)).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let columns: Vec<_> = (0..HEADINGS.len()).map(|column| (column, width(column))).filter(|&(_, w)| w > 0).collect();
    let line = |row: &[String; 7]| {
        let pad = |&(column, width): &(usize, usize)| format!("{:1$}", row[column], width.max(HEADINGS[column].len()));
        columns.iter().map(pad).collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    say!("{}", paint(style::STRONG, line(&HEADINGS.map(str::to_owned))));
    rows.iter().for_each(|row| say!("{}", line(row)));
}

fn cells(roster: &Roster, member: &RosterEntry) -> [String; 7] {
    let leader = if roster.leader == Some(member.id) { ", leader" } else { "" };
    let unreachable = if member.reachable { "" } else { ", unreachable" };
    let many = member.singletons.len() > SINGLETONS_NAMED;
    let probation = if member.on_probation { ", on probation" } else { "" };
    [
        member.id.address.to_string(),
        member.id.incarnation.to_string(),
        format!("{}{leader}{unreachable}{probation}", member.status),
        if member.shards == 0 { String::new() } else { member.shards.to_string() },
        if many { member.singletons.len().to_string() } else { member.singletons.join(",") },
        member.profile.roles().collect::<Vec<_>>().join(","),
        member.profile.metadata().map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join(" "),
    ]
}
