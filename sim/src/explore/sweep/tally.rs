//! The sums that a summary is made of.

use serde::{Deserialize, Serialize};

use crate::{Outcome, Verdict};

/// The verdicts on one invariant.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Tally {
    /// Runs that broke it.
    pub violated: u64,
    /// Runs that judged and kept it.
    pub held: u64,
    /// Runs to which it did not apply.
    pub not_judged: u64,
    /// The lowest seed that broke it.
    pub first_seed: Option<u64>,
    /// What happened in that run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first_violation: Option<String>,
    /// The lowest seed that did not judge it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub not_judged_seed: Option<u64>,
    /// Why that run did not.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub not_judged_because: Option<String>,
}

/// The runs that ended with no leader or with unowned work, whatever their verdicts were.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct BadEndings {
    /// Runs with either.
    pub runs: u64,
    /// Runs that ended with no leader.
    pub leaderless: u64,
    /// Runs that ended with unowned work.
    pub unowned: u64,
    /// The lowest such seed.
    pub first_seed: Option<u64>,
    /// How that run ended.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first_ending: Option<String>,
}

/// The [`Stats`](crate::Stats) of all runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Totals {
    /// Simulated time, in whole milliseconds for each run.
    pub simulated_ms: u64,
    /// Frames delivered.
    pub frames: u64,
    /// Frames, ticks and steps handled.
    pub events: u64,
    /// The branches that the seeds of a hunt tried.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub branches: u64,
}

impl Tally {
    pub(super) fn record(&mut self, name: &str, verdict: &Verdict, outcome: &Outcome) {
        match verdict {
            Verdict::Held => self.held += 1,
            Verdict::Violated => {
                self.violated += 1;
                if self.first_seed.is_none() {
                    let first = outcome.violations.iter().find(|violation| violation.invariant == name);
                    self.first_seed = Some(outcome.seed);
                    self.first_violation = first.map(|violation| violation.message.clone());
                }
            }
            Verdict::NotJudged(reason) => {
                self.not_judged += 1;
                if self.not_judged_seed.is_none() {
                    (self.not_judged_seed, self.not_judged_because) = (Some(outcome.seed), Some(reason.clone()));
                }
            }
        }
    }

    pub(super) fn absorb(&mut self, other: &Self) {
        self.violated = self.violated.saturating_add(other.violated);
        self.held = self.held.saturating_add(other.held);
        self.not_judged = self.not_judged.saturating_add(other.not_judged);
        if earlier(other.first_seed, self.first_seed) {
            (self.first_seed, self.first_violation) = (other.first_seed, other.first_violation.clone());
        }
        if earlier(other.not_judged_seed, self.not_judged_seed) {
            (self.not_judged_seed, self.not_judged_because) = (other.not_judged_seed, other.not_judged_because.clone());
        }
    }
}

impl BadEndings {
    pub(super) fn record(&mut self, Outcome { seed, availability, .. }: &Outcome) {
        let Some(ending) = availability.bad_ending() else { return };
        self.absorb(&Self {
            runs: 1,
            leaderless: availability.leaderless_for.is_some().into(),
            unowned: (!availability.unowned.is_empty()).into(),
            first_seed: Some(*seed),
            first_ending: Some(ending),
        });
    }

    pub(super) fn absorb(&mut self, other: &Self) {
        self.runs = self.runs.saturating_add(other.runs);
        self.leaderless = self.leaderless.saturating_add(other.leaderless);
        self.unowned = self.unowned.saturating_add(other.unowned);
        if earlier(other.first_seed, self.first_seed) {
            (self.first_seed, self.first_ending) = (other.first_seed, other.first_ending.clone());
        }
    }
}

fn earlier(theirs: Option<u64>, ours: Option<u64>) -> bool {
    theirs.unwrap_or(u64::MAX) < ours.unwrap_or(u64::MAX)
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

impl Totals {
    pub(super) fn add(&mut self, other: Self) {
        self.simulated_ms = self.simulated_ms.saturating_add(other.simulated_ms);
        self.frames = self.frames.saturating_add(other.frames);
        self.events = self.events.saturating_add(other.events);
        self.branches = self.branches.saturating_add(other.branches);
    }
}
