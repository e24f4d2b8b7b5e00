//! What a node counts, and its rendering in Prometheus's text format.

use std::fmt::{Display, Write};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use quorate_core::Status;

use crate::node::Node;
use crate::transport::Rejections;

#[derive(Default)]
pub(crate) struct Metrics {
    pub(crate) sent: Traffic,
    pub(crate) received: Traffic,
    pub(crate) dropped_frames: AtomicU64,
    pub(crate) failed_dials: AtomicU64,
    pub(crate) stalled_connections: AtomicU64,
    pub(crate) revocations: AtomicU64,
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
    let (state, metrics, mut page) = (node.state(), &node.metrics, Page::default());
    let (members, leader) = (state.view.members(), state.view.leader());
    let unreachable = members.iter().filter(|member| !member.reachable).count();
    for (name, help, value) in [
        ("up", "1 if this node is up.", u64::from(state.status() == Status::Up)),
        ("is_leader", "1 if this node is the leader.", leader.is_some_and(|leader| leader.id == state.id).into()),
        ("has_leader", "1 if this node has a reachable leader.", leader.is_some_and(|leader| leader.reachable).into()),
        ("epoch", "The number of this node's view.", state.view.epoch().unwrap_or(0)),
        ("unreachable_members", "Members that are silent.", unreachable as u64),
        ("work_items", "Singletons and shards that this node holds.", node.registry.held().len() as u64),
    ] {
        page.family(name, "gauge", help, [(String::new(), value)]);
    }
    let by_status = Status::ALL.into_iter().filter(|&status| status != Status::Removed).map(|status| {
        (format!("{{status=\"{status}\"}}"), members.iter().filter(|member| member.status == status).count())
    });
    page.family("members", "gauge", "Members in this node's view.", by_status);

    for (name, help, counter) in [
        ("sent_frames_total", "Frames written to peers.", &metrics.sent.frames),
        ("sent_bytes_total", "Bytes in those frames, before encryption.", &metrics.sent.bytes),
        ("received_frames_total", "Frames read from peers.", &metrics.received.frames),
        ("received_bytes_total", "Bytes in those frames, after decryption.", &metrics.received.bytes),
        ("dropped_frames_total", "Frames not sent, as their peer was dead or slow.", &metrics.dropped_frames),
        ("failed_dials_total", "Attempts to connect that failed.", &metrics.failed_dials),
        ("stalled_connections_total", "Connections given up as silent.", &metrics.stalled_connections),
        ("revocations_total", "Work items lost without a hand-off.", &metrics.revocations),
        ("rejoins_total", "Times that this node came back as a new incarnation.", &metrics.rejoins),
    ] {
        page.family(name, "counter", help, [(String::new(), counter.load(Relaxed))]);
    }
    let by_reason = metrics.rejections.counts().map(|(reason, count)| (format!("{{reason=\"{reason}\"}}"), count));
    page.family("rejected_total", "counter", "Connections and frames turned away.", by_reason);
    page.0
}

#[derive(Default)]
struct Page(String);

impl Page {
    fn family(
        &mut self,
        name: &str,
        kind: &str,
        help: &str,
        samples: impl IntoIterator<Item = (String, impl Display)>,
    ) {
        let _ = writeln!(self.0, "# HELP quorate_{name} {help}\n# TYPE quorate_{name} {kind}");
        for (labels, value) in samples {
            let _ = writeln!(self.0, "quorate_{name}{labels} {value}");
        }
    }
}
