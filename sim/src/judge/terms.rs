use std::collections::BTreeMap;
use std::time::Duration;

use quorate_core::{Capabilities, Item, WorkPlan};

use crate::scenario::Network;
use crate::{Node, Scenario};

/// What the judge is told before a run: the settings, and nothing about the protocol's state.
pub(crate) struct RunTerms {
    pub(crate) capabilities: Capabilities,
    pub(crate) initial_nodes: u32,
    /// The seeds that a scenario names once for all its nodes.
    pub(crate) seeds: Vec<Node>,
    pub(crate) network: Network,
    /// The longest that a disk takes. Zero if the protocol uses none.
    pub(crate) disk_latency: Duration,
    pub(crate) work: WorkPlan,
    pub(crate) handoff: Duration,
    pub(crate) source: Provenance,
}

/// Where the observations come from.
pub(crate) enum Provenance {
    Simulation {
        settle: Duration,
    },
    /// The logs of one real deployment.
    Logs {
        /// The operator vouches that the cluster had come to rest when the logs were collected.
        settled: bool,
        nodes: BTreeMap<Node, String>,
        items: Vec<String>,
    },
}

impl RunTerms {
    pub(crate) fn of(scenario: &Scenario, capabilities: &Capabilities, work: &WorkPlan) -> Self {
        Self {
            capabilities: capabilities.clone(),
            initial_nodes: scenario.nodes,
            seeds: scenario.seeds.clone(),
            network: scenario.network.clone(),
            disk_latency: if capabilities.disk { *scenario.disk.latency.end() } else { Duration::ZERO },
            work: work.clone(),
            handoff: scenario.work.handoff,
            source: Provenance::Simulation { settle: scenario.settle_for(capabilities) },
        }
    }

    pub(super) fn node_name(&self, node: Node) -> String {
        match &self.source {
            Provenance::Logs { nodes, .. } if nodes.contains_key(&node) => nodes[&node].clone(),
            _ => node.to_string(),
        }
    }

    pub(super) fn item_name(&self, item: Item) -> String {
        match &self.source {
            Provenance::Logs { items, .. } if item.index() < items.len() => items[item.index()].clone(),
            _ => self.work.name(item),
        }
    }

    pub(super) fn need_leader(&self) -> Result<(), &'static str> {
        need(self.capabilities.leader, "the protocol has no leader")
    }

    pub(super) fn need_leave(&self) -> Result<(), &'static str> {
        need(self.capabilities.graceful_leave, "the protocol has no graceful leave")
    }

    pub(super) fn need_work(&self) -> Result<(), &'static str> {
        need(self.capabilities.work, "the protocol places no work")?;
        need(!self.work.is_empty(), "there is no work")
    }

    pub(super) fn need_even_shards(&self) -> Result<(), &'static str> {
        self.need_work()?;
        need(self.capabilities.even_shards, "the protocol does not promise even shards")?;
        need(self.work.items().any(|item| !self.work.is_singleton(item)), "there are no shards")
    }

    pub(super) fn need_fences(&self) -> Result<(), &'static str> {
        self.need_work()?;
        need(self.capabilities.fences, "the protocol has no fences")
    }
}

fn need(has: bool, otherwise: &'static str) -> Result<(), &'static str> {
    if has { Ok(()) } else { Err(otherwise) }
}
