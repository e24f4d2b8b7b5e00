mod expectations;
mod generator;
mod guide;
#[cfg(feature = "proptest")]
mod properties;
mod shrinking;
mod sweeps;

use quorate_sim::explore::Hunt;
use quorate_sim::scenario::Settings;
use quorate_sim::{Design, Scenario, Simulation};

fn design(name: &str) -> Design {
    Design::builtin(name).unwrap()
}

fn hunt(name: &str) -> Hunt {
    Hunt::new(&design(name), Settings::new()).unwrap()
}

fn simulation(text: &str, name: &str) -> Simulation {
    let scenario = Scenario::builtin(text).unwrap_or_else(|| Scenario::parse(text.as_bytes()).unwrap());
    Simulation::new(scenario, &design(name)).unwrap()
}
