//! The steps as they fired, and the processes coming and going between them. The premises read this.

use quorate_core::Refusal;

use super::Pid;
use crate::Time;
use crate::reach::Reach;
use crate::scenario::{Action, Launch};

pub(in crate::judge) struct Fired {
    pub(in crate::judge) action: Action,
    pub(in crate::judge) reach: Option<Reach>,
    pub(in crate::judge) at: Time,
    /// [`Time::MAX`] for a fault that nothing ended.
    pub(in crate::judge) until: Time,
    /// The last process on the step's node, and whether it was running.
    pub(in crate::judge) target: Option<Pid>,
    pub(in crate::judge) target_ran: bool,
    /// A `recover` that was refused changed nothing.
    pub(in crate::judge) refused: bool,
    seq: u64,
}

#[derive(Clone, Copy)]
pub(in crate::judge) enum Moment {
    Start(Time, Pid),
    Stop(Pid),
    Step(usize),
}

#[derive(Default)]
pub(in crate::judge) struct History {
    pub(in crate::judge) steps: Vec<Fired>,
    pub(in crate::judge) moments: Vec<Moment>,
    /// The steps before this one are all over.
    healed: usize,
}

impl History {
    pub(super) fn is_untouched(&self) -> bool {
        self.steps.is_empty()
    }

    pub(super) fn just_launched(&self) -> Option<&Launch> {
        match &self.steps.last()?.action {
            Action::Join(launch) | Action::Restart(launch) => Some(launch),
            _ => None,
        }
    }

    pub(super) fn started(&mut self, at: Time, pid: Pid) {
        self.moments.push(Moment::Start(at, pid));
    }

    pub(super) fn stopped(&mut self, pid: Pid) {
        self.moments.push(Moment::Stop(pid));
    }

    pub(super) fn fired(&mut self, at: Time, seq: u64, action: &Action, target: Option<Pid>, target_ran: bool) {
        if *action == Action::Heal {
            for fault in self.steps[self.healed..].iter_mut().filter(|step| step.reach.is_some()) {
                fault.until = fault.until.min(at);
            }
            self.healed = self.steps.len();
        }
        let reach = Reach::of(action);
        let until = action.lasting().map_or(if reach.is_some() { Time::MAX } else { at }, |lasting| at + lasting);
        self.moments.push(Moment::Step(self.steps.len()));
        self.steps.push(Fired { action: action.clone(), reach, at, until, target, target_ran, refused: false, seq });
    }

    pub(super) fn spent(&mut self, at: Time, seq: u64) {
        if let Ok(index) = self.steps.binary_search_by_key(&seq, |step| step.seq) {
            self.steps[index].until = self.steps[index].until.min(at);
        }
    }

    pub(super) fn refused(&mut self, by: Pid, refusal: Refusal) {
        if matches!(refusal, Refusal::QuorumAnswers | Refusal::Unsupported) {
            let is_open = |step: &&mut Fired| matches!(step.action, Action::Recover { .. }) && !step.refused;
            if let Some(recover) = self.steps.iter_mut().rev().filter(is_open).find(|step| step.target == Some(by)) {
                recover.refused = true;
            }
        }
    }
}
