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

/// The file is written from a release build's `quorate run SCENARIO --protocol DESIGN --seed 7 --json`, so this also
/// shows that builds and processes agree. A change may move a digest only to correct a protocol.
#[test]
fn runs_keep_their_digests() {
    let mut moved = Vec::new();
    for line in include_str!("digests.txt").lines() {
        let [design, scenario, expected] = line.split(' ').collect::<Vec<_>>()[..] else { panic!("bad line {line}") };
        let simulation = Simulation::new(Scenario::builtin(scenario).unwrap(), &Design::builtin(design).unwrap());
        let digest = simulation.unwrap().run(7).unwrap().digest;
        if digest != expected {
            moved.push(format!("{design} {scenario} {digest}"));
        }
    }
    assert!(moved.is_empty(), "these runs changed:\n{}", moved.join("\n"));
}
