//! The `consensus` design, judged from outside.

mod faults;
mod founding;
mod latency;
mod library;
mod scale;
mod work;

use std::time::Duration;

use quorate_core::{Item, Status};
use quorate_sim::{Design, Fact, Node, NodeState, Observation, Outcome, Scenario, Simulation, Time, WorkAction};

const SECOND: Duration = Duration::from_secs(1);
const HANDOFF: Duration = Duration::from_millis(200);

fn simulation(scenario: Scenario) -> Simulation {
    Simulation::new(scenario, &Design::builtin("consensus").unwrap()).unwrap()
}

/// Five nodes with a singleton and eight shards. n1 leads.
fn five() -> Scenario {
    Scenario::new(5).with_work(1, 8, HANDOFF)
}

/// A run in which no invariant broke, with what was observed from time zero on.
struct Run {
    outcome: Outcome,
    observations: Vec<Observation>,
}

/// Each run may break only what the scenario expects `consensus` to.
fn runs(scenario: Scenario, seeds: u64) -> impl Iterator<Item = Run> {
    let ours = scenario.expect.iter().filter(|it| it.protocol.as_deref() == Some("consensus"));
    let known: Vec<String> = ours.flat_map(|it| it.violates.clone()).collect();
    let simulation = simulation(scenario);
    (0..seeds).map(move |seed| {
        let mut observations: Vec<Observation> = Vec::new();
        let outcome = simulation.observe(seed, &mut observations).unwrap();
        let unexpected = outcome.violations.iter().find(|it| !known.iter().any(|name| name == it.invariant));
        assert_eq!(unexpected, None, "seed {seed}");
        observations.retain(|observation| observation.at >= Time::ZERO);
        Run { outcome, observations }
    })
}

fn runs_of(builtin: &str, seeds: u64) -> impl Iterator<Item = Run> {
    runs(Scenario::builtin(builtin).unwrap(), seeds)
}

impl Run {
    /// When each process reported `node` with `status`.
    fn reports(&self, node: Node, status: Status) -> impl Iterator<Item = (Time, Node)> {
        self.observations.iter().filter_map(move |observation| match observation.fact {
            Fact::Member { by, member, status: seen, .. } if (member.address, seen) == (node, status) => {
                Some((observation.at, by.address))
            }
            _ => None,
        })
    }

    fn work(&self, wanted: WorkAction) -> impl Iterator<Item = (Time, Node, Item)> {
        self.observations.iter().filter_map(move |observation| match observation.fact {
            Fact::Work { by, item, action, .. } if action == wanted => Some((observation.at, by.address, item)),
            _ => None,
        })
    }

    /// The nodes that `node` lists as up at the end.
    fn members_of(&self, node: u32) -> Vec<u32> {
        let NodeState::Running(view) = &self.outcome.nodes[&Node(node)] else { panic!("n{node} has ended") };
        view.members.iter().filter(|(_, status)| *status == Status::Up).map(|(node, _)| node.0).collect()
    }
}
