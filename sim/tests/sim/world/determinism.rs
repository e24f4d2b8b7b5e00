use std::collections::BTreeSet;

use super::*;

fn dual_leaders(design: &Design) -> Simulation {
    Simulation::new(Scenario::builtin("dual-leaders").unwrap(), design).unwrap()
}

#[test]
fn watching_a_run_or_moving_it_to_another_thread_changes_nothing() {
    for design in Design::builtins() {
        let simulation = dual_leaders(&design);
        let plain = simulation.run(1).unwrap();
        assert_eq!(tape(&simulation).0, plain, "{design:?}");
        assert_eq!(std::thread::spawn(move || simulation.run(1).unwrap()).join().unwrap(), plain);
    }
}

#[test]
fn different_seeds_differ() {
    for design in Design::builtins() {
        let simulation = dual_leaders(&design);
        assert_eq!((0..20).map(|seed| simulation.run(seed).unwrap().digest).collect::<BTreeSet<_>>().len(), 20);
    }
}
