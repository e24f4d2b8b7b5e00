use std::time::Duration;

use quorate_core::{Founding, Status};

use super::membership::Membership;
use super::ownership::Ownership;
use super::traffic::Wiretap;
use super::views::{Pid, Views};
use super::{Breakage, Measures};
use crate::scenario::{Action, Step};
use crate::{Ending, Fact, Node, Observation, Observer, Outcome, Simulation, Time, Verdict, WorkAction};

const HEALTHY_STAY: &str = "healthy-stay";

/// Measures one run as it goes. Its memory grows with the processes and items, and not with time.
pub(super) struct Meter {
    views: Views,
    membership: Membership,
    ownership: Ownership,
    wiretap: Wiretap,
    /// The step that is being reported. Its facts count together, so that no half-applied view ends a wait.
    step: Option<(u64, Option<Pid>)>,
    now: Time,
    /// The initial nodes start before any step fires, and are not joiners.
    any_step_fired: bool,
    places_work: bool,
    node_time: Duration,
    stopped: u64,
}

impl Meter {
    /// A meter for one run of `simulation`.
    pub(super) fn new(simulation: &Simulation) -> Self {
        let work = &simulation.scenario().work;
        let items = if simulation.capabilities().work { work.singletons as usize + work.shards as usize } else { 0 };
        Self {
            views: Views::default(),
            membership: Membership::default(),
            ownership: Ownership::new(items),
            wiretap: Wiretap::default(),
            step: None,
            now: Time::ZERO,
            any_step_fired: false,
            places_work: simulation.capabilities().work,
            node_time: Duration::ZERO,
            stopped: 0,
        }
    }

    /// The measures of the run that ended with `outcome`.
    pub(super) fn finish(mut self, outcome: &Outcome) -> Measures {
        self.advance(outcome.ended_at);
        let verdicts = outcome.verdicts.iter();
        let losses = outcome.violations.iter().filter(|violation| violation.invariant == HEALTHY_STAY);
        let ending = if outcome.availability.bad_ending().is_some() { Verdict::Violated } else { Verdict::Held };
        let mut measures = Measures {
            runs: 1,
            failed: verdicts.clone().any(|(_, verdict)| *verdict == Verdict::Violated).into(),
            time: outcome.ended_at.since(Time::ZERO),
            invariants: verdicts.map(|(name, verdict)| (*name, Breakage::of(verdict, outcome.seed))).collect(),
            bad_endings: Breakage::of(&ending, outcome.seed),
            unfired_steps: outcome.unfired_steps.iter().map(Step::to_string).collect(),
            healthy_lost: losses.count() as u64 + outcome.omitted_violations.get(HEALTHY_STAY).unwrap_or(&0),
            stopped: self.stopped,
            traffic: self.wiretap.finish(self.node_time),
            ..Measures::default()
        };
        self.membership.finish(&mut measures);
        self.ownership.finish(&mut measures);
        measures
    }

    /// Ends the current step, and lets time pass until `at`.
    fn advance(&mut self, at: Time) {
        if let Some((_, Some(pid))) = self.step {
            self.views.notice_founder(pid);
        }
        self.membership.end_step(&self.views, self.now);
        self.ownership.end_step(&self.views, self.now);
        let time = at.since(self.now);
        self.ownership.pass(time);
        self.node_time += time * self.views.running().len() as u32;
        self.now = self.now.max(at);
    }

    fn perform(&mut self, action: &Action) {
        self.any_step_fired = true;
        let Some(pid) = action.node().and_then(|node| self.views.running_at(node)) else { return };
        match action {
            Action::Leave { .. } => {
                self.views[pid].asked_to_leave = true;
                self.membership.begin_leave(self.now, pid);
            }
            Action::Pause { .. } => self.set_paused(pid, true),
            _ => {}
        }
    }

    fn hear(&mut self, node: Node, pid: Pid, fact: &Fact) {
        match *fact {
            Fact::Start { founding, work, .. } => {
                if let Some(work) = work.filter(|_| self.places_work) {
                    self.ownership.declare(pid, work);
                }
                self.views.start(node, pid, founding);
                if self.any_step_fired && founding != Founding::Alone {
                    self.membership.begin_join(self.now, pid);
                }
            }
            Fact::Member { member, status, .. } => {
                let member = self.views.pid(member);
                self.views.report(pid, member, status);
                self.membership.report(&self.views, pid, member);
                if member == pid && status == Status::Up {
                    self.ownership.admit(pid);
                }
            }
            Fact::Work { action: WorkAction::Release, .. } => {}
            Fact::Work { item, action, .. } => self.ownership.hold(pid, item, action == WorkAction::Acquire),
            Fact::Resume { .. } => self.set_paused(pid, false),
            Fact::Stop { ref ending, .. } => {
                let crashed = *ending == Ending::Crashed;
                let listed = self.views.stop(node, pid);
                self.stopped += u64::from(!crashed && !self.views[pid].asked_to_leave);
                self.membership.stop(&self.views, self.now, pid, crashed, listed);
                self.ownership.stop(self.now, pid, crashed);
            }
            _ => {}
        }
    }

    fn set_paused(&mut self, pid: Pid, paused: bool) {
        self.views[pid].paused = paused;
        self.ownership.pause_or_resume(pid);
    }
}

impl Observer for Meter {
    fn observe(&mut self, Observation { at, seq, fact }: &Observation) {
        if let Fact::Frame { from, bytes, .. } = *fact {
            if *at >= Time::ZERO {
                self.wiretap.frame(from, bytes as u64);
            }
            return;
        }
        if self.step.is_none_or(|(current, _)| current != *seq) {
            self.advance(*at);
            self.step = Some((*seq, None));
        }
        if let Some(by) = fact.by() {
            let pid = self.views.pid(by);
            self.step = Some((*seq, Some(pid)));
            self.hear(by.address, pid, fact);
        } else if let Fact::Step { action, ignored: None } = fact {
            self.perform(action);
        }
    }

    fn wants_frames(&self) -> bool {
        true
    }

    fn wants_forming_frames(&self) -> bool {
        false
    }
}
