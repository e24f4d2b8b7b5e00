//! A member's view, as a table and as JSON.

use std::collections::BTreeMap;

use quorate_net::{ListedMember, MemberList};
use serde_json::{Value, json};

use crate::output::{paint, plain, say, style};

const HEADINGS: [&str; 7] = ["MEMBER", "INCARNATION", "STATUS", "SHARDS", "SINGLETONS", "ROLES", "METADATA"];
const SINGLETONS_NAMED: usize = 3;

pub(super) fn json(list: &MemberList) -> Value {
    let entry = |member: &ListedMember| {
        json!({
            "member": member.id.address,
            "incarnation": member.id.incarnation,
            "status": member.status,
            "reachable": member.reachable,
            "singletons": member.singletons,
            "shards": member.shards,
            "roles": member.profile.roles().collect::<Vec<_>>(),
            "metadata": member.profile.metadata().collect::<BTreeMap<_, _>>(),
        })
    };
    json!({
        "version": 1,
        "node": list.node.address,
        "node_incarnation": list.node.incarnation,
        "leader": list.leader.map(|leader| leader.address),
        "epoch": list.epoch,
        "members": list.members.iter().map(entry).collect::<Vec<_>>(),
    })
}

pub(super) fn print(list: &MemberList) {
    if list.members.iter().all(|member| member.id == list.node && member.status == quorate_net::Status::Joining) {
        return say!("{} has not joined a cluster yet", list.node.address);
    }
    let epoch = list.epoch.map(|epoch| format!(", at epoch {epoch}")).unwrap_or_default();
    let leaderless = if list.leader.is_none() { ", with no leader" } else { "" };
    say!("The view of {}{epoch}{leaderless}\n", list.node.address);

    let rows: Vec<_> = list.members.iter().map(|member| cells(list, member).map(plain)).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let columns: Vec<_> = (0..HEADINGS.len()).map(|column| (column, width(column))).filter(|&(_, w)| w > 0).collect();
    let line = |row: &[String; 7]| {
        let pad = |&(column, width): &(usize, usize)| format!("{:1$}", row[column], width.max(HEADINGS[column].len()));
        columns.iter().map(pad).collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    say!("{}", paint(style::STRONG, line(&HEADINGS.map(str::to_owned))));
    rows.iter().for_each(|row| say!("{}", line(row)));
}

fn cells(list: &MemberList, member: &ListedMember) -> [String; 7] {
    let leader = if list.leader == Some(member.id) { ", leader" } else { "" };
    let unreachable = if member.reachable { "" } else { ", unreachable" };
    let many = member.singletons.len() > SINGLETONS_NAMED;
    [
        member.id.address.to_string(),
        member.id.incarnation.to_string(),
        format!("{}{leader}{unreachable}", member.status),
        if member.shards == 0 { String::new() } else { member.shards.to_string() },
        if many { member.singletons.len().to_string() } else { member.singletons.join(",") },
        member.profile.roles().collect::<Vec<_>>().join(","),
        member.profile.metadata().map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join(" "),
    ]
}
