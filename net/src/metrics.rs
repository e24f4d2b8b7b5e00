//! What a node counts, and its rendering in Prometheus's text format.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use prometheus_client::encoding::prometheus_text;
use prometheus_client::metrics::counter::{ConstCounter, Counter};
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::{ConstGauge, Gauge};
use prometheus_client::registry::Registry;
use quorate_core::{ItemState, Status};

use crate::node::{Node, State};
use crate::transport::Rejections;

#[derive(Default)]
pub(crate) struct Metrics {
    pub(crate) sent: Traffic,
    pub(crate) received: Traffic,
    pub(crate) dropped_frames: AtomicU64,
    pub(crate) failed_dials: AtomicU64,
    pub(crate) stalled_connections: AtomicU64,
    pub(crate) revocations: AtomicU64,
    pub(crate) work_failures: AtomicU64,
    pub(crate) rejoins: AtomicU64,
    pub(crate) rejections: Rejections,
}

#[derive(Default)]
pub(crate) struct Traffic {
    frames: AtomicU64,
    bytes: AtomicU64,
}

impl Traffic {
    pub(crate) fn add(&self, bytes: usize) {
        self.frames.fetch_add(1, Relaxed);
        self.bytes.fetch_add(bytes as u64, Relaxed);
    }
}

pub(crate) fn render(node: &Node) -> String {
    let (mut page, mut text) = (Registry::with_prefix("quorate"), String::new());
    register_gauges(&mut page, node, &node.state());
    register_counters(&mut page, &node.metrics);
    prometheus_text::encode(&mut text, &page).expect("a string takes any text");
    text
}

fn register_gauges(page: &mut Registry, node: &Node, state: &State) {
    let (members, leader) = (state.view.members(), state.view.leader());
    let unreachable = members.iter().filter(|member| !member.reachable).count();
    let on_probation = members.iter().filter(|member| state.view.is_on_probation(member.id)).count();
    for (name, help, value) in [
        ("up", "1 if this node is up", u64::from(state.status() == Status::Up)),
        ("ready", "1 if this node is up and has a quorum", state.hindrance().is_none().into()),
        ("is_leader", "1 if this node is the leader", leader.is_some_and(|leader| leader.id == state.id).into()),
        ("has_leader", "1 if this node has a reachable leader", leader.is_some_and(|leader| leader.reachable).into()),
        ("epoch", "The number of this node's view", state.view.epoch().unwrap_or(0)),
        ("generation", "The generation of the cluster's fences", state.view.generation().unwrap_or(0)),
        ("members_on_probation", "Members that have yet to show that they can run work", on_probation as u64),
        ("unreachable_members", "Members that are silent", unreachable as u64),
        ("work_items", "Singletons and shards that this node holds", node.registry.held().len() as u64),
    ] {
        page.register(name, help, ConstGauge::new(i64::try_from(value).unwrap_or(i64::MAX)));
    }
    let by_status = Family::<_, Gauge>::default();
    for status in Status::ALL.into_iter().filter(|&status| status != Status::Removed) {
        let count = members.iter().filter(|member| member.status == status).count();
        by_status.get_or_create(&[("status", status.to_string())]).set(count as i64);
    }
    page.register("members", "Members in this node's view", by_status);

    let by_state = Family::<_, Gauge>::default();
    for &item_state in ItemState::ALL {
        let count = state.items_in(item_state, node.registry.plan()).count();
        by_state.get_or_create(&[("state", item_state.name())]).set(count as i64);
    }
    page.register("items", "The cluster's singletons and shards, as this node sees them", by_state);

    for (name, help, label) in [
        (
            "cluster_info",
            "1 for the cluster that this node is in",
            state.view.cluster().map(|it| ("cluster", it.to_string())),
        ),
        (
            "waiting",
            "1 for why this node cannot run work",
            state.view.wait().map(|it| ("reason", it.name().to_owned())),
        ),
    ] {
        let family = Family::<_, Gauge>::default();
        label.into_iter().for_each(|label| _ = family.get_or_create(&[label]).set(1));
        page.register(name, help, family);
    }
}

fn register_counters(page: &mut Registry, metrics: &Metrics) {
    // The encoder adds `_total` to these names.
    for (name, help, counter) in [
        ("sent_frames", "Frames written to peers", &metrics.sent.frames),
        ("sent_bytes", "Bytes in those frames, before encryption", &metrics.sent.bytes),
        ("received_frames", "Frames read from peers", &metrics.received.frames),
        ("received_bytes", "Bytes in those frames, after decryption", &metrics.received.bytes),
        ("dropped_frames", "Frames not sent, as their peer was dead or slow", &metrics.dropped_frames),
        ("failed_dials", "Attempts to connect that failed", &metrics.failed_dials),
        ("stalled_connections", "Connections given up as silent", &metrics.stalled_connections),
        ("revocations", "Work items lost without a hand-off", &metrics.revocations),
        ("work_failures", "Work items that the application dropped unasked or declined", &metrics.work_failures),
        ("rejoins", "Times that this node came back as a new incarnation", &metrics.rejoins),
    ] {
        page.register(name, help, ConstCounter::new(counter.load(Relaxed)));
    }
    let by_reason = Family::<_, Counter>::default();
    for (reason, count) in metrics.rejections.counts() {
        by_reason.get_or_create(&[("reason", reason)]).inc_by(count);
    }
    page.register("rejected", "Connections and frames turned away", by_reason);
}
