//! The world's own rules, seen through a protocol that does nothing but report what reaches it.

mod attribution;
mod capacity;
mod connections;
mod cues;
mod determinism;
mod disks;
mod launching;
mod logs;
mod network;
mod probe;
mod processes;
mod roster;
mod run;
mod survival;
mod watching;

use quorate_sim::{Design, Fact, Observation, Observer, Outcome, Scenario, Simulation, Time};

use self::probe::Probe;

fn simulation(design: &Design, json: &str) -> Simulation {
    Simulation::new(Scenario::parse(json.as_bytes()).unwrap(), design).unwrap()
}

fn probe(json: &str) -> Simulation {
    simulation(&Design::of::<Probe>("probe", ""), json)
}

/// Everything from time zero on, frames included.
struct Tape(Vec<Observation>);

impl Observer for Tape {
    fn observe(&mut self, observation: &Observation) {
        self.0.extend((observation.at >= Time::ZERO).then(|| observation.clone()));
    }

    fn wants_frames(&self) -> bool {
        true
    }
}

fn tape(simulation: &Simulation) -> (Outcome, Vec<Observation>) {
    let mut tape = Tape(Vec::new());
    (simulation.observe(1, &mut tape).unwrap(), tape.0)
}

/// When each step fired, in whole milliseconds, and what it was.
fn steps(tape: &[Observation]) -> Vec<(i64, String)> {
    let step = |observation: &Observation| match &observation.fact {
        Fact::Step { action, ignored, .. } => {
            let node = action.node().map(|node| format!(" {node}")).unwrap_or_default();
            Some((
                observation.at.as_millis_f64() as i64,
                format!("{}{node}{}", action.kind().name(), ignored.map_or("", |_| " ignored")),
            ))
        }
        _ => None,
    };
    tape.iter().filter_map(step).collect()
}
