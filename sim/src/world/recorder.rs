use std::time::Duration;

use super::Micros;
use super::digest::Digest;
use crate::judge::{Findings, Judge};
use crate::{Fact, Node, Observation, Observer, Time};

/// Stands in for time zero until it is known. The built-in checks only ask whether a time is negative.
const FAR_AHEAD: Micros = 1 << 40;

/// Stamps facts, and passes them to the digest, the judge and the observer.
pub(super) struct Recorder<'a> {
    digest: Digest,
    judge: Judge,
    observer: Option<&'a mut dyn Observer>,
    wants_frames: bool,
    zero: Micros,
    /// How far too early the facts of the forming were stamped, before time zero was known.
    early_by: Duration,
    seq: u64,
    /// Whether a fact has used `seq`. A step with no facts takes no number, so tracing frames renumbers nothing.
    seq_used: bool,
}

impl<'a> Recorder<'a> {
    pub(super) fn new(judge: Judge, observer: Option<&'a mut dyn Observer>, zero: Option<Micros>) -> Self {
        let wants_frames = observer.as_ref().is_some_and(|observer| observer.wants_frames());
        let zero = zero.unwrap_or(FAR_AHEAD);
        Self {
            digest: Digest::new(),
            judge,
            observer,
            wants_frames,
            zero,
            early_by: Duration::ZERO,
            seq: 0,
            seq_used: false,
        }
    }

    pub(super) fn set_zero(&mut self, zero: Micros) {
        self.early_by = Duration::from_micros(self.zero.saturating_sub(zero));
        self.zero = zero;
    }

    pub(super) fn time(&self, at: Micros) -> Time {
        Time::from_micros(i64::try_from(at).unwrap_or(i64::MAX) - self.zero as i64)
    }

    pub(super) fn judge(&self) -> &Judge {
        &self.judge
    }

    pub(super) fn judge_mut(&mut self) -> &mut Judge {
        &mut self.judge
    }

    /// Facts from now on belong to another step. True if the one that ends had any.
    #[inline]
    pub(super) fn end_step(&mut self) -> bool {
        let had_facts = self.seq_used;
        if had_facts {
            (self.seq, self.seq_used) = (self.seq + 1, false);
            self.judge.end_step();
        }
        had_facts
    }

    pub(super) fn seq(&self) -> u64 {
        self.seq
    }

    pub(super) fn record(&mut self, at: Micros, fact: Fact) {
        self.digest.fact(at, &fact);
        self.seq_used = true;
        let observation = Observation { at: self.time(at), seq: self.seq, fact };
        self.judge.observe(&observation);
        if let Some(observer) = &mut self.observer {
            observer.observe(&observation);
        }
    }

    #[inline]
    pub(super) fn wants_frames(&self) -> bool {
        self.wants_frames
    }

    /// Only the observer sees it, so the run is the same with and without frames.
    pub(super) fn show_frame(&mut self, at: Micros, frame: Fact) {
        let observation = Observation { at: self.time(at), seq: self.seq, fact: frame };
        if let Some(observer) = &mut self.observer {
            observer.observe(&observation);
        }
    }

    #[inline]
    pub(super) fn delivered(&mut self, at: Micros, from: Node, to: Node) {
        self.digest.frame(at, from, to);
    }

    pub(super) fn finish(self, ended_at: Time) -> (String, Findings) {
        let end = self.zero.saturating_add_signed(ended_at.as_micros());
        let mut findings = self.judge.finish(ended_at);
        for violation in findings.violations.iter_mut().filter(|violation| violation.at < Time::ZERO) {
            violation.at = violation.at + self.early_by;
        }
        (self.digest.finish(end), findings)
    }
}
