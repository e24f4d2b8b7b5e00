//! What a comparison found. It is the JSON output, and all that the other outputs read.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Duration;

use quorate_sim::measure::Variant;
use quorate_sim::measure::{Breakage, Measures, Waits};
use quorate_sim::scenario::Settings;
use serde::{Deserialize, Serialize};

use super::gate::Gate;

pub(in crate::report) const VERSION: u32 = 1;

#[derive(Clone, Serialize, Deserialize)]
pub(in crate::report) struct Results {
    pub(in crate::report) version: u32,
    pub(super) seeds: Range<u64>,
    pub(super) invariants: Vec<Named>,
    pub(in crate::report) variants: Vec<VariantResults>,
    pub(in crate::report) scenarios: Vec<ScenarioResults>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) gate: Option<Gate>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Named {
    pub(super) name: String,
    pub(super) about: String,
}

/// One variant, over all scenarios.
#[derive(Clone, Serialize, Deserialize)]
pub(in crate::report) struct VariantResults {
    pub(in crate::report) name: String,
    pub(super) protocol: String,
    pub(super) about: String,
    pub(super) settings: Settings,
    #[serde(flatten)]
    pub(in crate::report) figures: Figures,
}

#[derive(Clone, Serialize, Deserialize)]
pub(in crate::report) struct ScenarioResults {
    pub(in crate::report) name: String,
    pub(super) about: String,
    pub(in crate::report) variants: BTreeMap<String, Figures>,
    /// The scenario's own steps that fired in no run of a variant, each with those variants.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) unfired_steps: BTreeMap<String, Vec<String>>,
}

/// Times and counts that are not rates or percentiles are means for one run.
#[derive(Clone, Serialize, Deserialize)]
pub(in crate::report) struct Figures {
    pub(super) runs: u64,
    pub(super) failed: u64,
    pub(super) invariants: BTreeMap<String, Share>,
    #[serde(default)]
    pub(super) bad_endings: Share,
    pub(super) join: Latency,
    pub(super) leave: Latency,
    pub(super) crash_removal: Latency,
    pub(super) failover: Latency,
    pub(super) unowned_ms: f64,
    pub(super) doubly_owned_ms: f64,
    pub(super) healthy_members_lost: f64,
    pub(super) processes_stopped: f64,
    pub(super) frames_per_node_per_s: f64,
    pub(super) bytes_per_node_per_s: f64,
    pub(super) busiest_node_bytes_per_s: f64,
    pub(super) largest_frame_bytes: u64,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(in crate::report) struct Share {
    pub(super) violated: u64,
    pub(super) judged: u64,
    pub(super) share: Option<f64>,
    /// Wilson's, at 95%.
    pub(super) interval: Option<(f64, f64)>,
    pub(super) first_seed: Option<u64>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(in crate::report) struct Latency {
    pub(super) finished: u64,
    pub(super) unfinished: u64,
    pub(super) p50_ms: Option<f64>,
    pub(super) p99_ms: Option<f64>,
}

impl Results {
    /// What was asked for and shown under no variant, in sentences. `asked` are the invariants of `--check`.
    pub(super) fn missing_evidence(&self, asked: &[String]) -> Vec<String> {
        let mut missing = Vec::new();
        for ScenarioResults { name, variants, unfired_steps, .. } in &self.scenarios {
            let never = unfired_steps.iter().filter(|(_, under)| under.len() == variants.len());
            missing.extend(never.map(|(step, _)| {
                format!("A step of {name} fired in no run: {step}. Wait for another status, or use `at`.")
            }));
        }
        let is_judged = |name: &str| self.variants.iter().any(|variant| variant.figures.share(name).judged > 0);
        let unjudged = asked.iter().filter(|name| !is_judged(name));
        missing.extend(unjudged.map(|name| format!("Asked for by --check, but never judged: {name}.")));
        missing.extend(self.gate.iter().filter(|_| !asked.is_empty()).flat_map(Gate::uncompared));
        if asked.is_empty() && !self.invariants.iter().any(|invariant| is_judged(&invariant.name)) {
            missing.push("No node ran, so nothing was judged: raise `nodes`, or add a `join`.".to_owned());
        }
        missing
    }
}

impl VariantResults {
    pub(super) fn of(variant: &Variant, figures: Figures) -> Self {
        let (protocol, about) = (variant.design.name().to_owned(), variant.design.about().to_owned());
        Self { name: variant.name.clone(), protocol, about, settings: variant.settings.clone(), figures }
    }

    /// The design in words, or what sets this variant apart from it.
    pub(super) fn description(&self) -> String {
        let settings: Vec<_> = self.settings.iter().map(|(name, value)| format!("{name}={value}")).collect();
        if settings.is_empty() {
            self.about.clone()
        } else {
            format!("{} with {}.", self.protocol, settings.join(", "))
        }
    }
}

impl Figures {
    /// With only the invariants in `shown`.
    pub(super) fn of(measures: &Measures, shown: &[Named]) -> Self {
        let per = |amount: f64, base: f64| if base > 0.0 { rounded(amount / base) } else { 0.0 };
        let (runs, traffic) = (measures.runs as f64, &measures.traffic);
        let share = |name: &String| measures.breakage(name).map(Share::of).unwrap_or_default();
        Self {
            runs: measures.runs,
            failed: measures.failed,
            invariants: shown.iter().map(|Named { name, .. }| (name.clone(), share(name))).collect(),
            bad_endings: Share::of(&measures.bad_endings),
            join: Latency::of(&measures.join),
            leave: Latency::of(&measures.leave),
            crash_removal: Latency::of(&measures.crash_removal),
            failover: Latency::of(&measures.failover),
            unowned_ms: per(millis(measures.unowned), runs),
            doubly_owned_ms: per(millis(measures.doubly_owned), runs),
            healthy_members_lost: per(measures.healthy_lost as f64, runs),
            processes_stopped: per(measures.stopped as f64, runs),
            frames_per_node_per_s: per(traffic.frames as f64, traffic.node_time.as_secs_f64()),
            bytes_per_node_per_s: per(traffic.bytes as f64, traffic.node_time.as_secs_f64()),
            busiest_node_bytes_per_s: per(traffic.busiest_bytes as f64, measures.time.as_secs_f64()),
            largest_frame_bytes: traffic.largest_frame,
        }
    }

    pub(super) fn share(&self, invariant: &str) -> Share {
        self.invariants.get(invariant).copied().unwrap_or_default()
    }
}

impl Share {
    fn of(breakage: &Breakage) -> Self {
        Self {
            violated: breakage.violated,
            judged: breakage.judged,
            share: breakage.share().map(rounded),
            interval: breakage.interval().map(|(low, high)| (rounded(low), rounded(high))),
            first_seed: breakage.first_seed,
        }
    }

    pub(super) fn held(&self) -> bool {
        self.judged > 0 && self.violated == 0
    }
}

impl Latency {
    fn of(waits: &Waits) -> Self {
        let [p50_ms, p99_ms] = [50, 99].map(|percent| waits.percentile(percent).map(millis));
        Self { finished: waits.finished(), unfinished: waits.unfinished(), p50_ms, p99_ms }
    }
}

fn millis(duration: Duration) -> f64 {
    duration.as_micros() as f64 / 1000.0
}

/// To five digits, which come back from JSON unchanged, and never make a rare thing zero.
fn rounded(value: f64) -> f64 {
    format!("{value:.4e}").parse().unwrap_or(value)
}
