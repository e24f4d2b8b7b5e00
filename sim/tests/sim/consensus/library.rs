//! Every built-in scenario, whichever design it was written for.

use quorate_sim::scenario::{Action, Builtin};
use quorate_sim::{Design, Simulation};

#[test]
fn no_built_in_scenario_breaks_an_invariant_at_default_settings_unless_its_file_says_so() {
    for builtin in Builtin::all() {
        let mut scenario = builtin.scenario();
        let ours = scenario.expect.iter().filter(|it| it.protocol.as_deref() == Some("consensus"));
        let known: Vec<String> = ours.flat_map(|it| it.violates.clone()).collect();
        if builtin.group() != "consensus" {
            // They are the settings of another design.
            scenario.settings.clear();
            for step in &mut scenario.steps {
                if let Action::Join(launch) | Action::Restart(launch) = &mut step.action {
                    launch.settings.clear();
                }
            }
        }
        let simulation = Simulation::new(scenario, &Design::builtin("consensus").unwrap())
            .unwrap_or_else(|error| panic!("{}: {error}", builtin.name()));
        for seed in 0..10 {
            let mut violations = simulation.run(seed).unwrap().violations;
            violations.retain(|violation| !known.iter().any(|name| name == violation.invariant));
            assert_eq!(violations, [], "{}, seed {seed}", builtin.name());
        }
    }
}
