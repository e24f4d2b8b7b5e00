//! A node's events as trace lines, which are the simulator's with `HOST:PORT` for names and Unix time for `at_ms`.

use std::net::SocketAddr;
use std::time::UNIX_EPOCH;

use quorate_core::settings::format_duration;
use quorate_net::{Change, Configure, Event, Events, WorkPlan};
use quorate_sim::trace::{Content, Line};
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
        let mut numbers = 1..;
        while !is_closed()
            && let Some(event) = events.next().await
        {
            let line = match event {
                Ok(event) => self.line(&event).and_then(|line| Some(json!(line.numbered(numbers.next()?)))),
                Err(lagged) => {
                    tracing::warn!("standard output is read too slowly: {lagged}");
                    Some(json!({ "type": "lagged", "batches": lagged.batches }))
                }
            };
            line.inspect(|line| print_raw(&format!("{line}\n")));
        }
    }

    fn line(&self, event: &Event) -> Option<Line<SocketAddr>> {
        let content = match event.change {
            Change::Started { ref seeds, .. } => Content::Start { seeds: seeds.clone(), setup: self.setup.clone() },
            Change::Member { member, status, .. } => {
                Content::Member { member: member.address, incarnation: member.incarnation, status }
            }
            Change::Reachability { member, reachable, .. } => {
                Content::Reachability { member: member.address, incarnation: member.incarnation, reachable }
            }
            Change::Leader(leader) => {
                let (leader, leader_incarnation) = leader.map(|it| (it.address, it.incarnation)).unzip();
                Content::Leader { leader, leader_incarnation }
            }
            Change::Promoted { member, decision, .. } => {
                Content::Promote { member: member.address, incarnation: member.incarnation, decision }
            }
            Change::View { number, digest, .. } => Content::View { number, digest: format!("{digest:016x}") },
            Change::Work { item, action, fence, .. } => {
                let action = serde_json::from_value(action.name().into()).ok()?;
                Content::Work { item: self.plan.name(item), action, fence: fence.map(|it| it.to_string()) }
            }
            Change::Stopped(ref exit) => Content::Stop { reason: exit.name(), detail: None },
            _ => return None,
        };
        let at_ms = event.at.duration_since(UNIX_EPOCH).unwrap_or_default().as_micros() as f64 / 1000.0;
        Some(Line::new(at_ms, event.seq, Some(event.node), content))
    }
}
