//! A node's events as trace lines, which are the simulator's with `HOST:PORT` for names and Unix time for `at_ms`.

use std::time::UNIX_EPOCH;

use quorate_core::settings::format_duration;
use quorate_net::{Change, Configure, Event, Events, MemberId, WorkPlan};
use serde_json::{Map, Value, json};

use super::Args;
use crate::exit::Result;
use crate::output::{is_closed, print_raw};

pub(super) struct Lines {
    plan: WorkPlan,
    /// What a `start` line says about how the node is set up, so that `check` needs no flags.
    setup: Value,
}

impl Lines {
    pub(super) fn new(args: &Args) -> Result<Self> {
        let mut design = args.design()?;
        let settings: Map<_, _> = design.settings().iter().map(|it| (it.name().to_owned(), it.text().into())).collect();
        let setup = json!({
            "roles": args.roles,
            "protocol": args.protocol,
            "settings": settings,
            "singletons": args.singletons,
            "shards": args.shards,
            "work_role": args.work_role,
            "handoff": format_duration(args.handoff),
        });
        Ok(Self { plan: args.work()?, setup })
    }

    /// Returns when the node has stopped, or standard output is closed.
    pub(super) async fn print(&self, mut events: Events) {
        while !is_closed()
            && let Some(event) = events.next().await
        {
            let line = match event {
                Ok(event) => self.line(&event),
                Err(lagged) => {
                    tracing::warn!("standard output is read too slowly: {lagged}");
                    Some(json!({ "type": "lagged", "batches": lagged.batches }))
                }
            };
            line.inspect(|line| print_raw(&format!("{line}\n")));
        }
    }

    fn line(&self, event: &Event) -> Option<Value> {
        let about = |member: &MemberId, rest| {
            joined(json!({ "member": member.address, "incarnation": member.incarnation }), rest)
        };
        let (kind, fields) = match &event.change {
            Change::Started { seeds, .. } => ("start", joined(json!({ "seeds": seeds }), self.setup.clone())),
            Change::Member { member, status, .. } => ("member", about(member, json!({ "status": status }))),
            Change::Reachability { member, reachable, .. } => {
                ("reachability", about(member, json!({ "reachable": reachable })))
            }
            Change::Leader(leader) => {
                let (address, incarnation) = leader.map(|leader| (leader.address, leader.incarnation)).unzip();
                ("leader", json!({ "leader": address, "leader_incarnation": incarnation }))
            }
            Change::Promoted { member, decision, .. } => ("promote", about(member, json!({ "decision": decision }))),
            Change::Work { item, action, fence, .. } => {
                let fence = fence.map(|fence| fence.to_string());
                ("work", json!({ "item": self.plan.name(*item), "action": action.name(), "fence": fence }))
            }
            Change::Stopped(exit) => ("stop", json!({ "reason": exit.name() })),
            _ => return None,
        };
        let head = json!({
            "at_ms": event.at.duration_since(UNIX_EPOCH).unwrap_or_default().as_micros() as f64 / 1000.0,
            "type": kind,
            "seq": event.seq,
            "node": event.node.address,
            "node_incarnation": event.node.incarnation,
        });
        Some(joined(head, fields))
    }
}

fn joined(mut object: Value, more: Value) -> Value {
    if let (Value::Object(object), Value::Object(more)) = (&mut object, more) {
        object.extend(more);
    }
    object
}
