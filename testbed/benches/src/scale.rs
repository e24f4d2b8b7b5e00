//! What large clusters cost.

use std::collections::BTreeSet;
use std::time::Duration;

use quorate_core::Status;
use quorate_sim::scenario::Action;
use quorate_sim::{Design, Fact, Node, Observation, Observer, Scenario, Simulation, Time, Verdict};

use crate::Result;
use crate::child::Programs;

const SECOND: Duration = Duration::from_secs(1);
/// The traffic is taken over this last stretch of the run.
const STEADY: Duration = Duration::from_secs(60);
/// The cost of a frame is what the section `nodes` measures.
const PRICED: &str =
    r#"{"nodes": 1, "network": {"latency": "0.1ms..0.5ms", "bandwidth": "1Gbit/s", "frame-cost": "30us"}}"#;
/// At that cost, the rounds to this many members take 60% of the leader's time.
const MOST_AT_DEFAULTS: u32 = 5000;
const DOUBLED: &str =
    r#"{"nodes": 1, "settings": {"heartbeat": "1s", "unreachable-after": "4s", "down-after": "10s", "lease": "12s"}}"#;

/// `nodes` form a cluster, one in a hundred of them (at most ten) crash together, and it settles for 90 s.
pub(crate) fn some_crash(nodes: u32) -> Scenario {
    let crashed = (nodes / 100).clamp(1, 10);
    let victims = (1..=crashed).map(|index| Node(index * nodes / crashed));
    victims.fold(Scenario::new(nodes), |scenario, node| scenario.at(SECOND, Action::crash(node)))
}

/// Each size with frames that cost nothing, and then on the links of one data centre.
pub(crate) fn consensus(sizes: &[u32]) -> Result<()> {
    println!(
        "| nodes | network | formed in | removed everywhere in | view changes | bytes/node/s | the leader's bytes/s | broken |"
    );
    println!("|---|---|---|---|---|---|---|---|");
    let priced = Scenario::parse(PRICED.as_bytes())?.network;
    for &nodes in sizes {
        let free = some_crash(nodes);
        let mut real = free.clone();
        real.network = priced.clone();
        if nodes > MOST_AT_DEFAULTS {
            real.settings = Scenario::parse(DOUBLED.as_bytes())?.settings;
        }
        for (network, scenario) in [("free", free), ("1 Gbit/s", real)] {
            let survivors = nodes as usize - scenario.steps.len();
            let mut watch = Watch::until(Time::ZERO + SECOND + scenario.settle.unwrap_or(Scenario::DEFAULT_SETTLE));
            let outcome = Simulation::new(scenario, &Design::default())?.observe(0, &mut watch)?;
            println!(
                "| {nodes} | {network} | {:.1} s | {:.1} s | {} | {:.0} | {:.0} | {} |",
                watch.formed_in().as_secs_f64(),
                watch.last_removal.since(Time::ZERO + SECOND).as_secs_f64(),
                watch.removing_steps.len(),
                watch.bytes as f64 / STEADY.as_secs_f64() / survivors as f64,
                watch.leader_bytes as f64 / STEADY.as_secs_f64(),
                outcome.verdicts.iter().filter(|(_, verdict)| *verdict == Verdict::Violated).count(),
            );
        }
    }
    Ok(())
}

pub(crate) fn vector_clock(programs: &Programs) -> Result<()> {
    let scenario = Scenario::new(200).at(SECOND, Action::leave(Node(100)));
    let cost =
        programs.quorate("run scenario.json --protocol vector-clock --check leave-completes", Some(&scenario))?;
    println!(
        "`vector-clock` forms 200 nodes and completes a leave in {:.2} CPU s and {:.0} MiB.\n",
        cost.cpu_seconds, cost.peak_mib
    );
    Ok(())
}

#[derive(Default)]
struct Watch {
    steady_from: Time,
    first_start: Option<Time>,
    last_up: Time,
    last_removal: Time,
    /// The steps in which the leader, n1, reported a removal: one for each view change.
    removing_steps: BTreeSet<u64>,
    bytes: usize,
    leader_bytes: usize,
}

impl Watch {
    fn until(end: Time) -> Self {
        Self { steady_from: end - STEADY, ..Self::default() }
    }

    fn formed_in(&self) -> Duration {
        self.last_up.since(self.first_start.unwrap_or_default())
    }
}

impl Observer for Watch {
    fn observe(&mut self, observation: &Observation) {
        let at = observation.at;
        match observation.fact {
            Fact::Start { .. } => _ = self.first_start.get_or_insert(at),
            Fact::Member { status: Status::Up, .. } => self.last_up = at,
            Fact::Member { by, status: Status::Removed, .. } => {
                self.last_removal = at;
                self.removing_steps.extend((by.address == Node(1)).then_some(observation.seq));
            }
            Fact::Frame { from, bytes, .. } if at >= self.steady_from => {
                self.bytes += bytes;
                self.leader_bytes += if from == Node(1) { bytes } else { 0 };
            }
            _ => {}
        }
    }

    fn wants_frames(&self) -> bool {
        true
    }

    fn wants_forming_frames(&self) -> bool {
        false
    }
}
