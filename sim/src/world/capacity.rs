//! What frames cost a machine: time on its link, and time on its processor. Each is a queue, served in order.

use super::{Micros, NEVER, micros};
use crate::Node;
use crate::scenario::{Bandwidth, Network};

/// Ethernet, IPv4 and TCP with timestamps. They come again with each segment of a long frame.
const HEADER_BYTES: u128 = 66;
const SEGMENT_BYTES: u128 = 1448;

/// A short frame takes less than a microsecond on a fast link.
type Nanos = u128;

#[derive(Clone)]
pub(super) struct Capacity {
    bandwidth: Option<Bandwidth>,
    frame_cost: Nanos,
    machines: Vec<BusyUntil>,
}

#[derive(Clone, Copy, Default)]
struct BusyUntil {
    processor: Nanos,
    uplink: Nanos,
    downlink: Nanos,
}

impl Capacity {
    /// `None` if frames cost nothing.
    pub(super) fn of(network: &Network, machines: usize) -> Option<Self> {
        let (bandwidth, frame_cost) = (network.bandwidth, nanos(micros(network.frame_cost)));
        (bandwidth.is_some() || frame_cost > 0).then(|| Self {
            bandwidth,
            frame_cost,
            machines: vec![BusyUntil::default(); machines],
        })
    }

    /// When the last bit of a frame that is sent now has left `node`.
    pub(super) fn send(&mut self, now: Micros, node: Node, bytes: usize) -> Micros {
        let (cost, length) = (self.frame_cost, self.time_on_a_link(bytes));
        self.occupy(now, node, |busy| {
            busy.processor = busy.processor.max(nanos(now)) + cost;
            busy.uplink = busy.uplink.max(busy.processor) + length;
            busy.uplink
        })
    }

    /// When a frame whose last bit could arrive now has come down the link of `node`. On an idle link that is now.
    pub(super) fn receive(&mut self, now: Micros, node: Node, bytes: usize) -> Micros {
        let length = self.time_on_a_link(bytes);
        self.occupy(now, node, |busy| {
            busy.downlink = (busy.downlink + length).max(nanos(now));
            busy.downlink
        })
    }

    /// When `node` has worked through a frame that it has now received.
    pub(super) fn process(&mut self, now: Micros, node: Node) -> Micros {
        let cost = self.frame_cost;
        self.occupy(now, node, |busy| {
            busy.processor = busy.processor.max(nanos(now)) + cost;
            busy.processor
        })
    }

    /// The lease store, and an address with no machine, have no limits.
    fn occupy(&mut self, now: Micros, node: Node, until: impl FnOnce(&mut BusyUntil) -> Nanos) -> Micros {
        let Some(busy) = self.machines.get_mut(node.index()) else { return now };
        Micros::try_from(until(busy).div_ceil(1000)).unwrap_or(NEVER)
    }

    fn time_on_a_link(&self, bytes: usize) -> Nanos {
        let bytes = bytes as u128;
        let bits = (bytes + bytes.div_ceil(SEGMENT_BYTES).max(1) * HEADER_BYTES) * 8;
        self.bandwidth.map_or(0, |bandwidth| (bits * 1_000_000_000).div_ceil(bandwidth.bits_per_second().into()))
    }
}

fn nanos(micros: Micros) -> Nanos {
    Nanos::from(micros) * 1000
}
