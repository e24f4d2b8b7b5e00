//! Every built-in scenario, whichever design it was written for.

use quorate_sim::scenario::Builtin;
use quorate_sim::{Design, Simulation};

#[test]
fn no_built_in_scenario_breaks_an_invariant_at_default_settings() {
    for builtin in Builtin::all() {
        let mut scenario = builtin.scenario();
        if builtin.group() != "consensus" {
            scenario.settings.clear();
        }
        let Ok(simulation) = Simulation::new(scenario, &Design::builtin("consensus").unwrap()) else {
            // Some of its steps give a process the settings of another design.
            assert!(!["", "field", "consensus"].contains(&builtin.group()), "{}", builtin.name());
            continue;
        };
        for seed in 0..10 {
            assert_eq!(simulation.run(seed).unwrap().violations, [], "{}, seed {seed}", builtin.name());
        }
    }
}
