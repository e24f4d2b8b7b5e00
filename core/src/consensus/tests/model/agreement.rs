//! A model check of agreement: three voters and a joiner, with a leave and a takeover.
//!
//! The join and the leave start together. Left alone, frames arrive in order, and the next event of [`SCRIPT`] comes
//! when none is in flight. The checker tries every way to depart from that a bounded number of times: to hold a frame
//! back, to duplicate one, or to bring an event or a held frame in early. A held frame arrives at any later lull, or
//! never.

use std::sync::Arc;
use std::time::Duration;

use stateright::{Checker, Model, Property};

use crate::consensus::admitted::Role;
use crate::consensus::frames::AgreedView;
use crate::consensus::marks;
use crate::consensus::node::Phase;
use crate::consensus::tests::cluster::{Cluster, Frame, Process, Report, Shared};
use crate::{Command, Effect, Event, Input, Status, StopReason, WorkPlan};

const VOTERS: u8 = 3;
const ONE_HISTORY: &str = "no two different views for one epoch";
/// Long enough for the leader's pacing, and too short for any retry.
const MOMENT: Duration = Duration::from_millis(1);
const SCRIPT: [Cue; 5] = [Cue::CutOffLeader, Cue::Heartbeat, Cue::Heal, Cue::Heartbeat, Cue::Heartbeat];

#[derive(Clone, Copy)]
enum Cue {
    /// A heartbeat passes.
    Heartbeat,
    /// The leader's clock and frames stand still, and the others time out. It goes on believing that it leads.
    CutOffLeader,
    Heal,
}

#[derive(Clone, Debug, PartialEq, Hash)]
struct State {
    cluster: Cluster,
    held: Vec<Shared<Frame>>,
    cut_off: Option<u8>,
    /// How long the others are left without the leader: long enough for one candidate, or for two.
    timeout: Duration,
    next_cue: usize,
    departures_left: u8,
    history: History,
}

#[derive(Clone, Debug, Default, PartialEq, Hash)]
struct History {
    /// The first view that any process had for each epoch, in order of appearance.
    views: Vec<Shared<Arc<AgreedView<u8>>>>,
    forked: bool,
    promoted_joiner: bool,
    left: bool,
    took_over: bool,
    finished_proposal: bool,
    outbid: bool,
}

impl History {
    fn record(&mut self, process: &Process, reports: &[Report]) {
        if let Some(view) = process.replica().map(|replica| &replica.view) {
            match self.views.iter().find(|known| known.version == view.version) {
                Some(known) => self.forked |= **known != *view,
                None => self.views.push(Shared::new(Arc::clone(view))),
            }
        }
        for report in reports {
            match report {
                Effect::Event(Event::Member { member, status: Status::Up }) if member.address == VOTERS => {
                    self.promoted_joiner = true;
                }
                Effect::Stop(StopReason::Left) => self.left = true,
                Effect::Mark(marks::TAKEOVER) => self.took_over = true,
                Effect::Mark(marks::TAKEOVER_FINISHES_PROPOSAL) => self.finished_proposal = true,
                Effect::Mark(marks::TAKEOVER_OUTBID) => self.outbid = true,
                _ => {}
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Action {
    Deliver,
    Hold,
    Duplicate,
    DeliverHeld(usize),
    NextCue,
}

impl State {
    fn next_frame(&self) -> Option<usize> {
        self.cluster.in_flight.iter().position(|frame| ![frame.from, frame.to].map(Some).contains(&self.cut_off))
    }

    fn deliver(&mut self, frame: &Frame) {
        let watch = &mut |process: &Process, reports: &[Report]| self.history.record(process, reports);
        self.cluster.deliver(frame, watch);
        self.cluster.tick(frame.to, MOMENT, watch);
    }

    fn wait(&mut self, span: Duration) {
        for at in (0..=VOTERS).filter(|&at| Some(at) != self.cut_off) {
            self.cluster.wait(at, span, &mut |process, reports| self.history.record(process, reports));
        }
    }

    fn play(&mut self, cue: Cue) {
        match cue {
            Cue::Heartbeat => self.wait(Duration::from_millis(500)),
            Cue::CutOffLeader => {
                let leads = |process: &Process| matches!(&process.node.phase, Phase::Admitted(it) if matches!(it.role, Role::Leader(_)));
                self.cut_off = (0..=VOTERS).find(|&at| leads(&self.cluster.processes[usize::from(at)]));
                self.wait(self.timeout);
            }
            Cue::Heal => self.cut_off = None,
        }
    }
}

struct Exploration {
    departures: u8,
    /// Every voter takes its own vote for a quorum of the first view.
    weakened_quorum: bool,
}

impl Exploration {
    fn first_state(&self, leaver: u8, timeout_millis: u64) -> State {
        let mut cluster = Cluster::formed(VOTERS, &WorkPlan::default());
        for shared in cluster.processes.iter_mut().filter(|_| self.weakened_quorum) {
            let mut process = Process::clone(shared);
            let Phase::Admitted(admitted) = &mut process.node.phase else { panic!("the cluster has formed") };
            Arc::make_mut(&mut admitted.replica.view).members.quorum.voters = 1;
            *shared = Shared::new(process);
        }
        let mut history = History::default();
        cluster.launch(&WorkPlan::default());
        let watch = &mut |process: &Process, reports: &[Report]| history.record(process, reports);
        cluster.step(leaver, Input::Command(Command::Leave), watch);
        cluster.tick(leaver, MOMENT, watch);
        let (timeout, departures_left) = (Duration::from_millis(timeout_millis), self.departures);
        State { cluster, held: Vec::new(), cut_off: None, timeout, next_cue: 0, departures_left, history }
    }
}

impl Model for Exploration {
    type State = State;
    type Action = Action;

    fn init_states(&self) -> Vec<State> {
        (0..VOTERS).flat_map(|leaver| [2_000, 2_100].map(|timeout| self.first_state(leaver, timeout))).collect()
    }

    fn actions(&self, state: &State, actions: &mut Vec<Action>) {
        let is_lull = state.next_frame().is_none();
        if !is_lull {
            actions.push(Action::Deliver);
        }
        if !is_lull && state.departures_left > 0 {
            actions.extend([Action::Hold, Action::Duplicate]);
        }
        if is_lull || state.departures_left > 0 {
            actions.extend((0..state.held.len()).map(Action::DeliverHeld));
            actions.extend((state.next_cue < SCRIPT.len()).then_some(Action::NextCue));
        }
    }

    fn next_state(&self, state: &State, action: Action) -> Option<State> {
        let mut state = state.clone();
        let next_frame = state.next_frame();
        state.departures_left -= u8::from(next_frame.is_some() && action != Action::Deliver);
        match action {
            Action::Deliver | Action::Hold | Action::Duplicate => {
                let frame = state.cluster.in_flight.remove(next_frame?)?;
                if action != Action::Hold {
                    state.deliver(&frame);
                }
                if action != Action::Deliver {
                    state.held.push(frame);
                }
            }
            Action::DeliverHeld(index) => {
                let frame = state.held.remove(index);
                state.deliver(&frame);
            }
            Action::NextCue => {
                state.play(SCRIPT[state.next_cue]);
                state.next_cue += 1;
            }
        }
        Some(state)
    }

    fn properties(&self) -> Vec<Property<Self>> {
        vec![
            Property::always(ONE_HISTORY, |_, state: &State| !state.history.forked),
            Property::sometimes("a join, a leave and a takeover all complete", |_, state: &State| {
                state.history.promoted_joiner && state.history.left && state.history.took_over
            }),
            Property::sometimes("a takeover finishes a proposal", |_, state: &State| state.history.finished_proposal),
            Property::sometimes("a candidate is outbid", |_, state: &State| state.history.outbid),
        ]
    }
}

fn check(departures: u8) {
    let checker = Exploration { departures, weakened_quorum: false }.checker().spawn_dfs().join();
    println!("{} distinct states, {} steps deep", checker.unique_state_count(), checker.max_depth());
    checker.assert_properties();
}

#[test]
fn one_departure_cannot_fork_the_history() {
    check(1);
}

#[test]
#[ignore = "takes minutes"]
fn two_departures_cannot_fork_the_history() {
    check(2);
}

#[test]
fn a_weakened_quorum_forks_the_history() {
    let checker = Exploration { departures: 1, weakened_quorum: true }.checker();
    let stop_early = stateright::HasDiscoveries::AnyOf([ONE_HISTORY].into());
    assert!(checker.finish_when(stop_early).spawn_dfs().join().discovery(ONE_HISTORY).is_some());
}
