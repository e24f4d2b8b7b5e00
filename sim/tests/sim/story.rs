//! A story is held against the observations of its run.

use quorate_sim::story::{LineKind, Story};
use quorate_sim::{Design, Fact, Observation, Observer, Outcome, Scenario, Simulation};

fn told(name: &str, seed: u64) -> (Story, Vec<Observation>) {
    let simulation = Simulation::new(Scenario::builtin(name).unwrap(), &Design::builtin("lww").unwrap()).unwrap();
    let mut observations = Vec::new();
    simulation.observe(seed, &mut observations).unwrap();
    (Story::of(&simulation, seed).unwrap().0, observations)
}

#[test]
fn each_node_that_a_line_names_acts_within_its_times() {
    let mut grouped = 0;
    for name in ["dual-leaders", "lost-leave-frame", "leader-crash"] {
        let (story, observations) = told(name, 0);
        for line in story.lines.iter().skip(1).filter(|line| line.kind == LineKind::Event && line.at.as_micros() > 0) {
            let words = line.text.split([' ', ',', '.']).filter(|word| !word.is_empty());
            let subjects: Vec<_> = words.map_while(|word| word.parse::<quorate_sim::Node>().ok()).collect();
            grouped += usize::from(subjects.len() > 1 && line.until > line.at);
            let within = observations.iter().filter(|it| (line.at..=line.until).contains(&it.at));
            let actors: Vec<_> = within.filter_map(|it| it.fact.by()).map(|by| by.address).collect();
            assert!(subjects.iter().all(|node| actors.contains(node)), "{line:?}");
        }
    }
    assert!(grouped > 5);
}

#[test]
fn the_event_that_breaks_an_invariant_has_its_own_line_and_time() {
    for seed in 0..3 {
        let (story, observations) = told("dual-leaders", seed);
        let breach = |name: &str| {
            story.lines.iter().find(|line| line.text.starts_with(&format!("{name} is broken"))).unwrap().at
        };
        let alone_at =
            |at, words: &str| story.lines.iter().any(|it| (it.at, it.until) == (at, at) && it.text.contains(words));
        let at = breach("single-promoter");
        let promoter = observations.iter().find(|it| it.at == at && matches!(it.fact, Fact::Promote { .. })).unwrap();
        assert!(alone_at(at, &format!("{} promotes", promoter.fact.by().unwrap().address)), "{story}");
        assert!(alone_at(breach("no-resurrection"), "lists the removed"), "{story}");
        assert!(!story.to_string().contains(" promote "), "{story}");
    }
}

#[test]
fn violations_that_are_not_listed_are_counted() {
    struct All;
    impl Observer for All {
        fn observe(&mut self, _: &Observation) {}
        fn wants_violations(&self) -> usize {
            usize::MAX
        }
    }
    let lww = Design::builtin("lww").unwrap();
    let simulation = Simulation::new(Scenario::builtin("dual-leaders").unwrap(), &lww).unwrap();
    let (few, all) = (simulation.run(0).unwrap(), simulation.observe(0, &mut All).unwrap());
    for name in ["clean-start", "no-resurrection", "single-owner"] {
        let count = |it: &Outcome| it.violations.iter().filter(|it| it.invariant == name).count() as u64;
        assert!(few.unlisted_violations(name) > 0 && all.unlisted_violations(name) == 0, "{name}");
        assert_eq!(count(&few) + few.unlisted_violations(name), count(&all), "{name}");
    }
}
