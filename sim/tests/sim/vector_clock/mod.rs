//! The `vector-clock` design, in the simulator.

mod pekko;
mod promises;
mod rules;

use quorate_sim::{Design, Node, NodeState, Observation, Outcome, Scenario, Simulation};

fn simulation(scenario: Scenario) -> Simulation {
    Simulation::new(scenario, &Design::builtin("vector-clock").unwrap()).unwrap()
}

fn builtin(name: &str) -> Scenario {
    Scenario::builtin(name).unwrap_or_else(|| panic!("there is no scenario {name}"))
}

fn parsed(text: &str) -> Scenario {
    Scenario::parse(text.as_bytes()).unwrap()
}

fn outcomes(scenario: Scenario, seeds: u64) -> impl Iterator<Item = Outcome> {
    let simulation = simulation(scenario);
    (0..seeds).map(move |seed| simulation.run(seed).unwrap())
}

fn observed(scenario: Scenario, seed: u64) -> (Outcome, Vec<Observation>) {
    let mut observations = Vec::new();
    (simulation(scenario).observe(seed, &mut observations).unwrap(), observations)
}

fn running(outcome: &Outcome) -> Vec<u32> {
    let runs = |(node, state): (&Node, &NodeState)| matches!(state, NodeState::Running(_)).then_some(node.0);
    outcome.nodes.iter().filter_map(runs).collect()
}
