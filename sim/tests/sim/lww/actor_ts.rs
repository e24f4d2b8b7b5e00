//! `lww` must do what the real system did. `--nocapture` prints both sets of figures.

use std::collections::BTreeMap;

use quorate_sim::{Design, Observation, Scenario, Simulation};
use rayon::prelude::*;
use serde::Deserialize;

use super::history::{FACTS, History};

const SEEDS: u64 = 1000;
const SHARE_TOLERANCE: f64 = 0.12;
/// Gossip and retries tick in whole seconds, so a median from 200 runs can land a step away.
const MEDIAN_TOLERANCE: f64 = 0.25;

#[derive(Deserialize)]
struct Fixture {
    scenarios: BTreeMap<String, Observed>,
}

#[derive(Deserialize)]
struct Observed {
    shares: BTreeMap<String, f64>,
    median_ms: BTreeMap<String, f64>,
}

fn histories(name: &str) -> Vec<History> {
    let scenario = Scenario::builtin(name).unwrap();
    let nodes = scenario.nodes as usize;
    let simulation = Simulation::new(scenario, &Design::builtin("lww").unwrap()).unwrap();
    let read = |seed| {
        let mut observations = Vec::<Observation>::new();
        let outcome = simulation.observe(seed, &mut observations).unwrap();
        History::read(&observations, nodes, outcome.ended_at - outcome.stats.simulated)
    };
    (0..SEEDS).into_par_iter().map(read).collect()
}

fn median(histories: &[History], wait: &str) -> f64 {
    let all = histories.iter().flat_map(|history| &history.latencies);
    let mut samples: Vec<f64> = all.filter(|(name, _)| *name == wait).map(|&(_, millis)| millis).collect();
    samples.sort_by(f64::total_cmp);
    samples.get(samples.len() / 2).copied().unwrap_or(f64::INFINITY)
}

#[test]
fn lww_does_what_actor_ts_did() {
    let fixture: Fixture = serde_json::from_str(include_str!("actor_ts.json")).unwrap();
    assert_eq!(fixture.scenarios.len(), 16);
    let mut misses = Vec::new();
    for (name, observed) in &fixture.scenarios {
        let histories = histories(name);
        let mut compare = |figure: &str, real: f64, model: f64, tolerance: f64| {
            let line = format!("{name:20} {figure:30} actor-ts {real:9.3}  lww {model:9.3}");
            if real + model > 0.0 {
                println!("{line}");
            }
            if (real - model).abs() > tolerance {
                misses.push(line);
            }
        };
        for fact in FACTS {
            let share = histories.iter().filter(|history| history.facts.contains(fact)).count() as f64 / SEEDS as f64;
            compare(fact, observed.shares.get(fact).copied().unwrap_or(0.0), share, SHARE_TOLERANCE);
        }
        for (wait, &real) in &observed.median_ms {
            compare(wait, real, median(&histories, wait), real * MEDIAN_TOLERANCE);
        }
    }
    assert!(misses.is_empty(), "the model is off:\n{}", misses.join("\n"));
}
