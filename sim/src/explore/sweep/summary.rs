//! What a sweep came to. Every field is a sum, or belongs to the lowest seed or to all, so shards merge exactly.

use std::collections::BTreeMap;
use std::ops::{Range, RangeInclusive};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::Subject;
use super::plan::{Plan, Shard};
use super::tally::{BadEndings, Tally, Totals};
use crate::explore::guide::Effort;
use crate::scenario::{Settings, Step};
use crate::{Outcome, ReadError, Verdict};

const VERSION: u32 = 1;

/// The result of a sweep or a hunt.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(transparent)]
pub struct Summary(pub(super) Document);

/// The stored form.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Document {
    version: u32,
    #[serde(flatten)]
    pub(super) plan: Plan,
    #[serde(default, skip_serializing_if = "Shard::is_whole")]
    pub(super) shard: Shard,
    complete: bool,
    runs: u64,
    failed: u64,
    pub(super) invariants: IndexMap<String, Tally>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    bad_endings: Option<BadEndings>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    unfired_steps: Vec<String>,
    marks: BTreeMap<String, u64>,
    unreached_marks: Vec<String>,
    stats: Totals,
}

impl Summary {
    /// The name of the scenario, or none for a hunt.
    pub fn scenario(&self) -> Option<&str> {
        self.0.plan.scenario.as_deref()
    }

    /// The name of the design.
    pub fn protocol(&self) -> &str {
        &self.0.plan.protocol
    }

    /// The design's settings.
    pub fn settings(&self) -> &Settings {
        &self.0.plan.settings
    }

    /// For a hunt, the sizes of its clusters, and the verbs that it was limited to.
    pub fn hunt(&self) -> Option<(RangeInclusive<u32>, &[String])> {
        self.0.plan.hunt.as_ref().map(|hunt| (hunt.min_nodes..=hunt.max_nodes, hunt.faults.as_slice()))
    }

    /// Whether it is a hunt whose seeds had no branches.
    pub fn is_unguided(&self) -> bool {
        self.0.plan.hunt.as_ref().is_some_and(|hunt| hunt.unguided)
    }

    /// Whether it is a hunt that drew no settings.
    pub fn has_fixed_settings(&self) -> bool {
        self.0.plan.hunt.as_ref().is_some_and(|hunt| hunt.fixed_settings)
    }

    /// The seeds of the whole sweep, of which a shard runs a share.
    pub fn seeds(&self) -> Range<u64> {
        self.0.plan.seeds.clone()
    }

    /// Which share it ran.
    pub fn shard(&self) -> Shard {
        self.0.shard
    }

    /// Whether it ran all of its seeds.
    pub fn is_complete(&self) -> bool {
        self.0.runs == self.0.shard.share(&self.0.plan.seeds)
    }

    /// How many seeds ran.
    pub fn runs(&self) -> u64 {
        self.0.runs
    }

    /// How many runs broke an invariant that [decides](Self::decides).
    pub fn failed(&self) -> u64 {
        self.0.failed
    }

    /// Whether breaking `invariant` fails a run. All do, unless [`Sweep::with_checks`](super::Sweep::with_checks)
    /// named some.
    pub fn decides(&self, invariant: &str) -> bool {
        self.0.plan.check.is_empty() || self.0.plan.check.iter().any(|name| name == invariant)
    }

    /// The invariants that were asked for by name and that no run judged.
    pub fn never_judged(&self) -> impl Iterator<Item = &str> {
        let judged = |name| self.invariant(name).is_some_and(|tally| tally.held > 0 || tally.violated > 0);
        self.0.plan.check.iter().map(String::as_str).filter(move |name| !judged(name))
    }

    /// The scenario's own steps whose `when` came in no run, in words.
    pub fn unfired_steps(&self) -> &[String] {
        &self.0.unfired_steps
    }

    /// The runs that ended with no leader or with unowned work. A result that release 0.1.0 stored does not say.
    pub fn bad_endings(&self) -> Option<&BadEndings> {
        self.0.bad_endings.as_ref()
    }

    /// Why the runs do not show what the scenario asks, each in a sentence with its remedy.
    pub fn missing_evidence(&self) -> Vec<String> {
        if self.runs() == 0 {
            return vec!["No seed ran: give a range with at least one.".to_owned()];
        }
        if self.invariants().all(|(_, tally)| tally.not_judged == self.runs()) {
            return vec!["No node ran, so nothing was judged: raise `nodes`, or add a `join`.".to_owned()];
        }
        let never_fired = |step| {
            format!(
                "A step fired in no run: {step}. That never happens after time zero under {}, \
                 so wait for something else or use `at`.",
                self.protocol()
            )
        };
        self.unfired_steps().iter().map(never_fired).collect()
    }

    /// Whether no run failed, every invariant that was asked for by name was judged, and no evidence is missing.
    pub fn passed(&self) -> bool {
        self.failed() == 0 && self.never_judged().next().is_none() && self.missing_evidence().is_empty()
    }

    /// Each invariant, in the design's order.
    pub fn invariants(&self) -> impl Iterator<Item = (&str, &Tally)> {
        self.0.invariants.iter().map(|(name, tally)| (name.as_str(), tally))
    }

    /// The invariant called `name`.
    pub fn invariant(&self, name: &str) -> Option<&Tally> {
        self.0.invariants.get(name)
    }

    /// How often each of the design's rare paths ran, by name. Those never reached have 0.
    pub fn marks(&self) -> impl Iterator<Item = (&str, u64)> {
        self.0.marks.iter().map(|(name, count)| (name.as_str(), *count))
    }

    /// How much was simulated.
    pub fn stats(&self) -> Totals {
        self.0.stats
    }

    /// The result as version 1 JSON. Equal sweeps give equal bytes.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(&self.0).expect("a summary has only strings for keys")
    }

    /// Reads what [`to_json`](Self::to_json) wrote. The error says what is wrong, and where.
    pub fn from_json(json: impl AsRef<[u8]>) -> Result<Self, ReadError> {
        #[derive(Deserialize)]
        struct Head {
            version: u32,
        }
        // Some shells save a command's output with a byte-order mark, or as UTF-16.
        let (text, ..) = encoding_rs::UTF_8.decode(json.as_ref());
        let unreadable = |error| ReadError(format!("not the JSON result of a sweep or hunt: {error}"));
        let Head { version } = serde_json::from_str(&text).map_err(unreadable)?;
        if version != VERSION {
            return Err(ReadError(format!(
                "this is a version {version} result, and this release reads version {VERSION}"
            )));
        }
        let summary = Self(serde_json::from_str(&text).map_err(unreadable)?);
        let counted = |tally: &Tally| tally.violated.checked_add(tally.held)?.checked_add(tally.not_judged);
        if let Some((name, _)) = summary.invariants().find(|(_, tally)| counted(tally) != Some(summary.runs())) {
            return Err(ReadError(format!("the verdicts on {name} do not add up to its {} runs", summary.runs())));
        }
        Ok(summary)
    }

    pub(super) fn new(plan: Plan, shard: Shard, subject: &Subject) -> Self {
        let design = subject.design();
        let steps = match subject {
            Subject::Scenario(simulation) => simulation.scenario().steps.as_slice(),
            Subject::Hunt(_) => &[],
        };
        let waiting = steps.iter().filter(|step| step.trigger.time().is_none());
        Self(Document {
            version: VERSION,
            plan,
            shard,
            complete: false,
            runs: 0,
            failed: 0,
            invariants: design.invariants().iter().map(|info| (info.name.to_string(), Tally::default())).collect(),
            bad_endings: Some(BadEndings::default()),
            unfired_steps: waiting.map(Step::to_string).collect(),
            marks: design.marks().iter().map(|mark| (mark.to_string(), 0)).collect(),
            unreached_marks: Vec::new(),
            stats: Totals::default(),
        })
    }

    /// Adds a run, whose seed is higher than any so far.
    pub(super) fn record(&mut self, outcome: &Outcome, others: &Effort) {
        let failed = outcome.verdicts.iter().any(|(name, verdict)| *verdict == Verdict::Violated && self.decides(name));
        self.0.runs += 1;
        self.0.failed += u64::from(failed);
        for (name, verdict) in &outcome.verdicts {
            if let Some(tally) = self.0.invariants.get_mut(*name) {
                tally.record(name, verdict, outcome);
            }
        }
        self.0.bad_endings.iter_mut().for_each(|endings| endings.record(outcome));
        self.0.unfired_steps.retain(|step| outcome.unfired_steps.iter().any(|unfired| unfired.to_string() == *step));
        for (mark, count) in &outcome.marks {
            self.add_mark(mark, *count);
        }
        for (mark, count) in &others.marks {
            self.add_mark(mark, *count);
        }
        for (stats, branches) in [(outcome.stats, 0), (others.stats, others.branches)] {
            let simulated_ms = stats.simulated.as_millis() as u64;
            self.0.stats.add(Totals { simulated_ms, frames: stats.frames, events: stats.events, branches });
        }
    }

    /// Adds the runs of another shard.
    pub(super) fn absorb(&mut self, other: &Self) {
        self.0.runs = self.0.runs.saturating_add(other.0.runs);
        self.0.failed = self.0.failed.saturating_add(other.0.failed);
        for (name, ours) in &mut self.0.invariants {
            other.invariant(name).into_iter().for_each(|theirs| ours.absorb(theirs));
        }
        match (&mut self.0.bad_endings, other.bad_endings()) {
            (Some(ours), Some(theirs)) => ours.absorb(theirs),
            (ours, _) => *ours = None,
        }
        self.0.unfired_steps.retain(|step| other.unfired_steps().contains(step));
        for (mark, count) in other.marks() {
            self.add_mark(mark, count);
        }
        self.0.stats.add(other.0.stats);
    }

    /// Works out the fields that follow from the others.
    pub(super) fn close(&mut self) {
        self.0.complete = self.is_complete();
        self.0.unreached_marks = self.marks().filter(|(_, count)| *count == 0).map(|(mark, _)| mark.into()).collect();
    }

    fn add_mark(&mut self, mark: &str, count: u64) {
        match self.0.marks.get_mut(mark) {
            Some(sum) => *sum = sum.saturating_add(count),
            None => drop(self.0.marks.insert(mark.to_owned(), count)),
        }
    }
}
