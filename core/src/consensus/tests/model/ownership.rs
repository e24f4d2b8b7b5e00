//! A model check of founding, restarts and leases, on one item and with every clock as wrong as it may be.
//!
//! Frames arrive at once unless their link is cut. The checker tries every sequence of a [`Scenario`]'s moves up to a
//! bound, at every time that the scenario allows. The last cut then stays until any wait has run out. After that all
//! links are mended and all nodes started, and the cluster must heal.

use std::collections::BTreeSet;
use std::time::Duration;

use stateright::{Checker, HasDiscoveries, Model, Property};

use super::scenarios::{CUT_OFF_FOUNDER, ONE_SEED, Scenario, TAKEOVER, config};
use super::weakenings::Weakening;
use crate::consensus::frames::{Answer, Body};
use crate::consensus::tests::cluster::Frame;
use crate::consensus::tests::world::{FENCES_GROW, ONE_HISTORY, ONE_OWNER, World, secs};
use crate::{Effect, Instant};

const HEALS: &str = "once all nodes run and can talk, one cluster runs the item";
const TIME_TO_HEAL: Duration = secs(15);

#[derive(Clone, Debug, PartialEq, Hash)]
struct State {
    world: World,
    beat_ends_at: Instant,
    beats_left: u8,
    moves_made: u8,
    marks: BTreeSet<&'static str>,
    /// Whether the cluster has healed, once the run is over.
    has_healed: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Action {
    /// Makes the scenario's move of this number, and goes on to the next moment at which one may come.
    Move(usize),
    Wait,
    Finish,
}

struct Exploration {
    scenario: Scenario,
    bound: u8,
    weakening: Option<Weakening>,
}

fn is_part_of_a_vote(frame: &Frame) -> bool {
    match &frame.message.body {
        Body::Round(round) => round.attachments.as_ref().is_some_and(|attached| attached.proposal.is_some()),
        Body::Answer(Answer { votes, .. }) => *votes,
        body => matches!(body, Body::Prepare { .. } | Body::Promise { .. } | Body::Propose(_) | Body::Accepted(_)),
    }
}

impl Exploration {
    fn wait(&self, state: &mut State) {
        let may_split = self.scenario.splits_votes && state.moves_made < self.bound;
        let stops_at = |frame: &Frame| may_split && is_part_of_a_vote(frame);
        state.world.advance(state.beat_ends_at, &mut { self.weakening }, stops_at);
        if state.world.now == state.beat_ends_at {
            state.beat_ends_at += self.scenario.beat;
            state.beats_left -= 1;
        }
    }

    fn finish(&self, world: &mut World) -> bool {
        let meddler = &mut { self.weakening };
        world.advance(world.now + config().failover_wait() + secs(2), meddler, |_| false);
        world.cut.clear();
        let deadline = world.now + TIME_TO_HEAL;
        while !world.is_whole() && world.now < deadline {
            for at in world.addresses() {
                if world.node(at).process.is_none() {
                    world.start(at);
                }
            }
            world.advance(world.now + secs(1), meddler, |_| false);
        }
        world.is_whole()
    }
}

impl Model for Exploration {
    type State = State;
    type Action = Action;

    fn init_states(&self) -> Vec<State> {
        let first_state = |&slow_node: &u8| {
            let mut world = (self.scenario.setup)(slow_node);
            world.log.clear();
            let (beat_ends_at, beats_left) =
                (world.now + self.scenario.beat, self.scenario.beats + self.bound - self.scenario.bound);
            State { world, beat_ends_at, beats_left, moves_made: 0, marks: BTreeSet::new(), has_healed: None }
        };
        self.scenario.slow_nodes.iter().map(first_state).collect()
    }

    fn actions(&self, state: &State, actions: &mut Vec<Action>) {
        if state.has_healed.is_some() {
            return;
        }
        if state.beats_left == 0 || state.moves_made == self.bound {
            return actions.push(Action::Finish);
        }
        actions.extend((0..self.scenario.moves.len()).map(Action::Move));
        // Until the first move, one beat is much like another.
        actions.extend((state.moves_made > 0).then_some(Action::Wait));
    }

    fn next_state(&self, state: &State, action: Action) -> Option<State> {
        let mut state = state.clone();
        match action {
            Action::Move(number) => {
                for fault in self.scenario.moves[number] {
                    fault.strike(&mut state.world, &mut { self.weakening });
                }
                state.moves_made += 1;
                self.wait(&mut state);
            }
            Action::Wait => self.wait(&mut state),
            Action::Finish => state.has_healed = Some(self.finish(&mut state.world)),
        }
        for (.., effect) in state.world.log.drain(..) {
            if let Effect::Mark(mark) = effect {
                state.marks.insert(mark);
            }
        }
        Some(state)
    }

    fn properties(&self) -> Vec<Property<Self>> {
        // A property is a plain function, which cannot capture the mark that it looks for.
        fn reaches<const N: usize>(model: &Exploration, state: &State) -> bool {
            state.marks.contains(model.scenario.reaches[N])
        }
        let conditions = [reaches::<0>, reaches::<1>, reaches::<2>, reaches::<3>, reaches::<4>, reaches::<5>];
        let mut properties = vec![
            Property::always(ONE_OWNER, |_, state: &State| !state.world.broken.contains(ONE_OWNER)),
            Property::always(FENCES_GROW, |_, state: &State| !state.world.broken.contains(FENCES_GROW)),
            Property::always(ONE_HISTORY, |_, state: &State| !state.world.broken.contains(ONE_HISTORY)),
            Property::always(HEALS, |_, state: &State| state.has_healed != Some(false)),
        ];
        let marks = self.scenario.reaches.iter().enumerate();
        properties.extend(marks.map(|(index, mark)| Property::sometimes(mark, conditions[index])));
        properties
    }
}

fn check(scenario: Scenario, further_moves: u8) {
    let (name, bound) = (scenario.name, scenario.bound + further_moves);
    let checker = Exploration { scenario, bound, weakening: None }.checker();
    let checker = checker.finish_when(HasDiscoveries::AnyFailures).spawn_dfs().join();
    println!("{name}, {bound} moves: {} distinct states", checker.unique_state_count());
    for always in [ONE_OWNER, FENCES_GROW, ONE_HISTORY, HEALS] {
        let actions = checker.discovery(always).map(|path| path.into_actions());
        assert_eq!(actions, None, "in the scenario {name:?}, this does not hold: {always}");
    }
    checker.assert_properties();
}

#[track_caller]
fn breaks(scenario: Scenario, weakening: Weakening, property: &'static str) {
    let checker = Exploration { bound: scenario.bound, scenario, weakening: Some(weakening) }.checker();
    let checker = checker.finish_when(HasDiscoveries::AnyOf([property].into())).spawn_dfs().join();
    let actions = checker.discovery(property).expect("the weakened rule should do harm").into_actions();
    println!("{weakening:?}: {actions:?}");
}

#[test]
fn the_guarantees_hold_through_a_takeover() {
    check(TAKEOVER, 0);
}

#[test]
fn the_guarantees_hold_with_one_seed() {
    check(ONE_SEED, 0);
}

#[test]
fn the_guarantees_hold_with_a_founder_that_is_cut_off() {
    check(CUT_OFF_FOUNDER, 0);
}

#[test]
fn the_guarantees_hold_through_one_more_move() {
    [TAKEOVER, ONE_SEED, CUT_OFF_FOUNDER].into_iter().for_each(|scenario| check(scenario, 1));
}

#[test]
fn a_quorum_without_a_seed_makes_two_owners() {
    breaks(CUT_OFF_FOUNDER, Weakening::QuorumNeedsNoSeed, ONE_OWNER);
}

#[test]
fn one_answer_from_each_seed_makes_two_owners() {
    breaks(CUT_OFF_FOUNDER, Weakening::OneAnswerIsEnough, ONE_OWNER);
}

#[test]
fn answers_from_different_processes_make_two_owners() {
    breaks(CUT_OFF_FOUNDER, Weakening::AnyProcessMayAnswerAgain, ONE_OWNER);
}

#[test]
fn a_founder_that_does_not_wait_makes_two_owners() {
    breaks(ONE_SEED, Weakening::FounderDoesNotWait, ONE_OWNER);
}

#[test]
fn a_founder_that_trusts_its_own_clock_lowers_a_fence() {
    breaks(TAKEOVER, Weakening::FounderIgnoresGenerations, FENCES_GROW);
}

#[test]
fn a_horizon_before_the_last_stamp_makes_two_owners() {
    breaks(ONE_SEED, Weakening::HorizonIsOneStampEarly, ONE_OWNER);
}

#[test]
fn a_horizon_that_ignores_the_promises_makes_two_owners() {
    breaks(TAKEOVER, Weakening::HorizonIgnoresPromises, ONE_OWNER);
}

#[test]
fn an_eviction_without_a_wait_makes_two_owners() {
    breaks(ONE_SEED, Weakening::EvictionHasNoWait, ONE_OWNER);
}

#[test]
fn a_later_view_that_drops_the_wait_makes_two_owners() {
    breaks(ONE_SEED, Weakening::LaterViewDropsWait, ONE_OWNER);
}
