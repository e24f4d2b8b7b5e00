//! The frames that a page keeps: for each kind, as many as fit, and those nearest to the moments that matter.

use std::collections::BinaryHeap;

use quorate_core::FrameKind;
use serde::Serialize;

use super::grid::Micros;

/// The first violation gets a window this many times as wide as the other moments'.
const FOCUS_WEIGHT: Micros = 8;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Frame {
    pub(super) at: Micros,
    pub(super) from: u32,
    pub(super) to: u32,
    /// `None` if it was dropped.
    pub(super) flight: Option<Micros>,
    pub(super) bytes: u32,
}

#[derive(Clone)]
pub(super) struct Moments {
    pub(super) focus: Micros,
    /// In order.
    pub(super) others: Vec<Micros>,
}

impl Moments {
    fn distance(&self, at: Micros) -> Micros {
        let next = self.others.partition_point(|&moment| moment < at);
        let neighbours = self.others[next.saturating_sub(1)..].iter().take(2).map(|moment| (moment - at).abs());
        neighbours.fold((self.focus - at).abs() / FOCUS_WEIGHT, Micros::min)
    }

    /// The spans in which the distance is below `radius`.
    fn windows(&self, radius: Micros) -> Vec<(Micros, Micros)> {
        let reaches = self.others.iter().map(|&moment| (moment, radius)).chain([(self.focus, radius * FOCUS_WEIGHT)]);
        let mut spans: Vec<_> = reaches.map(|(moment, reach)| (moment - reach, moment + reach)).collect();
        spans.sort_unstable();
        spans.dedup_by(|next, kept| {
            let overlaps = next.0 <= kept.1;
            kept.1 = if overlaps { kept.1.max(next.1) } else { kept.1 };
            overlaps
        });
        spans
    }
}

/// Takes the frames of one kind, in memory that does not grow.
pub(super) struct FrameSampler {
    kind: FrameKind,
    /// By distance, so the first to go is on top.
    kept: BinaryHeap<(Micros, Frame)>,
    /// Every frame nearer than this is kept, and no other.
    radius: Micros,
    sent: u64,
}

#[derive(Serialize)]
pub(super) struct KeptFrames {
    pub(super) kind: &'static str,
    pub(super) sent: u64,
    pub(super) kept: usize,
    /// Where none is missing, if any is.
    windows: Option<Vec<(Micros, Micros)>>,
    /// For each frame: the time since the one before, its two lanes, its time in flight or -1, and its size.
    numbers: Vec<i64>,
}

impl FrameSampler {
    pub(super) fn new(kind: FrameKind) -> Self {
        Self { kind, kept: BinaryHeap::new(), radius: Micros::MAX, sent: 0 }
    }

    pub(super) fn takes(&self, kind: FrameKind) -> bool {
        self.kind == kind
    }

    pub(super) fn offer(&mut self, frame: Frame, moments: &Moments) {
        let room = match self.kind {
            FrameKind::Heartbeat => 36_000,
            FrameKind::Gossip => 32_000,
            _ => 6_000,
        };
        self.sent += 1;
        let distance = moments.distance(frame.at);
        if distance < self.radius {
            self.kept.push((distance, frame));
        }
        if self.kept.len() > room {
            self.radius = self.kept.pop().map_or(self.radius, |(furthest, _)| furthest);
        }
    }

    pub(super) fn finish(self, moments: &Moments) -> KeptFrames {
        let near = self.kept.into_iter().filter(|(distance, _)| *distance < self.radius);
        let mut frames: Vec<Frame> = near.map(|(_, frame)| frame).collect();
        frames.sort_unstable();
        let mut before = 0;
        let numbers = |it: &Frame| {
            let since = it.at - std::mem::replace(&mut before, it.at);
            [since, it.from.into(), it.to.into(), it.flight.unwrap_or(-1), it.bytes.into()]
        };
        KeptFrames {
            kind: self.kind.name(),
            sent: self.sent,
            kept: frames.len(),
            windows: (self.radius < Micros::MAX).then(|| moments.windows(self.radius)),
            numbers: frames.iter().flat_map(numbers).collect(),
        }
    }
}
