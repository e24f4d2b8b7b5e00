use quorate_core::Status;

use super::Micros;
use super::cluster_state::ClusterState;
use super::digest::Digest;
use super::journal::Journal;
use crate::{Fact, Node, Observation, Observer, Process, Time};

/// What the observer of a run asks for, beyond what every run records.
#[derive(Clone, Copy, Default)]
pub(crate) struct Wanted {
    pub(crate) frames: bool,
    pub(crate) forming_frames: bool,
    /// How many characters of each frame.
    pub(crate) contents: usize,
    pub(crate) logs: bool,
}

impl Wanted {
    pub(crate) fn by(observer: &dyn Observer) -> Self {
        Self {
            frames: observer.wants_frames(),
            forming_frames: observer.wants_forming_frames(),
            contents: observer.wants_contents(),
            logs: observer.wants_logs(),
        }
    }
}

/// Stamps facts, and passes them to the digest, the cluster state and the journal.
#[derive(Clone)]
pub(super) struct Recorder {
    pub(super) digest: Digest,
    pub(super) cluster: ClusterState,
    pub(super) journal: Journal,
    pub(super) wants_frames: bool,
    zero: Micros,
    pub(super) seq: u64,
    /// Whether a fact has used `seq`. A step with no facts takes no number, so tracing frames renumbers nothing.
    seq_used: bool,
}

impl Recorder {
    pub(super) fn new(cluster: ClusterState, wants_frames: bool) -> Self {
        Self {
            digest: Digest::new(),
            cluster,
            journal: Journal::default(),
            wants_frames,
            zero: 0,
            seq: 0,
            seq_used: false,
        }
    }

    pub(super) fn set_zero(&mut self, zero: Micros) {
        self.journal.count_from(zero);
        self.zero = zero;
    }

    pub(super) fn time(&self, at: Micros) -> Time {
        Time::from_micros(i64::try_from(at).unwrap_or(i64::MAX) - self.zero as i64)
    }

    /// Facts from now on belong to another step. True if the one that ends had any.
    #[inline]
    pub(super) fn end_step(&mut self) -> bool {
        let had_facts = self.seq_used;
        if had_facts {
            (self.seq, self.seq_used) = (self.seq + 1, false);
            self.cluster.notice_founder();
        }
        had_facts
    }

    pub(super) fn record(&mut self, at: Micros, fact: Fact) {
        self.digest.fact(at, &fact);
        self.cluster.apply(&fact);
        self.seq_used = true;
        self.show(at, fact);
    }

    /// As [`record`](Self::record), for the fact that a large cluster has more of than of all others together.
    #[inline]
    pub(super) fn record_member(&mut self, at: Micros, by: Process, member: Process, status: Status) {
        self.digest.member(at, by, member, status);
        self.cluster.apply_member(by, member, status);
        self.seq_used = true;
        self.journal.push_member(self.time(at), self.seq, by, member, status);
    }

    /// Only observers see it, so the run is the same with and without it.
    pub(super) fn show(&mut self, at: Micros, fact: Fact) {
        self.journal.push(Observation { at: self.time(at), seq: self.seq, fact });
    }

    #[inline]
    pub(super) fn delivered(&mut self, at: Micros, from: Node, to: Node) {
        self.digest.frame(at, from, to);
    }
}
