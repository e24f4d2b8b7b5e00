use std::collections::BTreeMap;
use std::time::Duration;

use crate::Node;

/// The frames sent from time zero on, lost ones included. Bytes are encoded messages, without any transport's headers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Traffic {
    /// How many.
    pub frames: u64,
    /// Their sizes, summed.
    pub bytes: u64,
    /// The bytes of the node that sent most, summed over the runs.
    pub busiest_bytes: u64,
    /// The size of the largest.
    pub largest_frame: u64,
    /// For how long processes ran, summed over the processes.
    pub node_time: Duration,
}

impl Traffic {
    pub(super) fn merge(&mut self, other: &Self) {
        self.frames += other.frames;
        self.bytes += other.bytes;
        self.busiest_bytes += other.busiest_bytes;
        self.largest_frame = self.largest_frame.max(other.largest_frame);
        self.node_time += other.node_time;
    }
}

/// Counts one run's frames.
#[derive(Default)]
pub(super) struct Wiretap {
    traffic: Traffic,
    bytes_from: BTreeMap<Node, u64>,
}

impl Wiretap {
    pub(super) fn frame(&mut self, from: Node, bytes: u64) {
        self.traffic.frames += 1;
        self.traffic.largest_frame = self.traffic.largest_frame.max(bytes);
        *self.bytes_from.entry(from).or_default() += bytes;
    }

    pub(super) fn finish(self, node_time: Duration) -> Traffic {
        let of_members = self.bytes_from.iter().filter(|(node, _)| node.is_machine()).map(|(_, &bytes)| bytes);
        let (bytes, busiest_bytes) = (self.bytes_from.values().sum(), of_members.max().unwrap_or(0));
        Traffic { bytes, busiest_bytes, node_time, ..self.traffic }
    }
}
