//! The frames that a page keeps: for each kind, as many as fit, and those nearest to the moments that matter.

use std::collections::{BTreeMap, BTreeSet};

use quorate_core::FrameKind;
use serde::Serialize;

use super::grid::Micros;
use super::moments::{Moments, Nearest, size_in_page};
use crate::output::plain;

/// For each kind of frame.
const CONTENTS_BYTES: usize = 80_000;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Frame {
    pub(super) at: Micros,
    pub(super) from: u32,
    pub(super) to: u32,
    /// `None` if it was dropped.
    pub(super) flight: Option<Micros>,
    pub(super) bytes: u32,
    pub(super) message_type: &'static str,
    pub(super) contents: Option<String>,
}

/// Takes the frames of one kind.
pub(super) struct FrameSampler {
    kind: FrameKind,
    kept: Nearest<Frame>,
}

#[derive(Serialize)]
pub(super) struct KeptFrames {
    pub(super) kind: &'static str,
    pub(super) sent: u64,
    pub(super) kept: usize,
    #[serde(skip)]
    pub(super) without_contents: usize,
    /// Where none is missing, if any is.
    windows: Option<Vec<(Micros, Micros)>>,
    /// Each type of message, alone and with each of the contents that are kept.
    messages: Vec<(&'static str, Option<String>)>,
    /// For each frame: the time since the one before, its two lanes, its time in flight or -1, its size and its message.
    numbers: Vec<i64>,
}

impl FrameSampler {
    pub(super) fn new(kind: FrameKind) -> Self {
        let room = match kind {
            FrameKind::Heartbeat => 36_000,
            FrameKind::Gossip => 32_000,
            _ => 6_000,
        };
        Self { kind, kept: Nearest::new(room) }
    }

    pub(super) fn takes(&self, kind: FrameKind) -> bool {
        self.kind == kind
    }

    pub(super) fn offer(&mut self, distance: Micros, frame: impl FnOnce() -> Frame) {
        self.kept.offer(distance, || (frame(), 1));
    }

    pub(super) fn finish(self, moments: &Moments) -> KeptFrames {
        let (sent, windows) = (self.kept.offered, self.kept.windows(moments));
        let mut frames = self.kept.into_items();
        let without_contents = keep_nearest_contents(&mut frames, moments);
        let (mut messages, mut indexes, mut numbers, mut before) = (Vec::new(), BTreeMap::new(), Vec::new(), 0);
        for it in &frames {
            let message = *indexes.entry((it.message_type, &it.contents)).or_insert_with(|| {
                messages.push((it.message_type, it.contents.clone()));
                messages.len() as i64 - 1
            });
            let since = it.at - std::mem::replace(&mut before, it.at);
            numbers.extend([since, it.from.into(), it.to.into(), it.flight.unwrap_or(-1), it.bytes.into(), message]);
        }
        KeptFrames { kind: self.kind.name(), sent, kept: frames.len(), without_contents, windows, messages, numbers }
    }
}

/// Gives how many frames lost theirs. Equal contents take room only once.
fn keep_nearest_contents(frames: &mut [Frame], moments: &Moments) -> usize {
    let mut nearest_first: Vec<&mut Frame> = frames.iter_mut().collect();
    nearest_first.sort_by_cached_key(|frame| moments.distance(frame.at));
    let (mut known, mut room, mut lost) = (BTreeSet::new(), CONTENTS_BYTES, 0);
    for frame in nearest_first {
        frame.contents = frame.contents.take().map(plain);
        let Some(contents) = frame.contents.as_ref().filter(|&it| !known.contains(it)) else { continue };
        if let Some(left) = room.checked_sub(size_in_page(contents) + frame.message_type.len()) {
            known.insert(contents.clone());
            room = left;
        } else {
            (frame.contents, lost) = (None, lost + 1);
        }
    }
    lost
}
