//! The steps as they fired. The premises read this.

use quorate_core::{Ratio, Refusal};

use super::Pid;
use crate::reach::Reach;
use crate::scenario::{Action, Launch};
use crate::{Node, Time};

pub(in crate::judge) struct Fired {
    pub(in crate::judge) action: Action,
    pub(in crate::judge) reach: Option<Reach>,
    pub(in crate::judge) at: Time,
    /// [`Time::MAX`] for a fault that nothing ended.
    pub(in crate::judge) until: Time,
    /// The last process on the step's node.
    pub(in crate::judge) target: Option<Pid>,
    /// A `recover` that was refused changed nothing.
    pub(in crate::judge) refused: bool,
    seq: u64,
}

#[derive(Default)]
pub(in crate::judge) struct History {
    pub(in crate::judge) steps: Vec<Fired>,
    /// Each rate that a machine's clocks were given, and for when.
    drifts: Vec<(Node, Ratio, (Time, Time))>,
    /// The `fail` and `decline` steps that may still be in force.
    failures: Vec<usize>,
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

    pub(in crate::judge) fn drifts(
        &self,
        of: impl Fn(Ratio) -> bool,
    ) -> impl Iterator<Item = (Node, Ratio, (Time, Time))> {
        self.drifts.iter().copied().filter(move |&(_, rate, _)| of(rate))
    }

    pub(super) fn fired(&mut self, at: Time, seq: u64, action: &Action, target: Option<Pid>) {
        if let Action::Drift { node, rate } = *action {
            if let Some((.., (_, until))) = self.drifts.iter_mut().rfind(|(other, ..)| *other == node) {
                *until = at;
            }
            self.drifts.push((node, rate, (at, Time::MAX)));
        }
        if *action == Action::Heal {
            for fault in self.steps[self.healed..].iter_mut().filter(|step| step.reach.is_some()) {
                fault.until = fault.until.min(at);
            }
            self.healed = self.steps.len();
        }
        let reach = Reach::of(action);
        let stays = reach.is_some() || action.work_fault().is_some();
        let until = action.lasting().map_or(if stays { Time::MAX } else { at }, |lasting| at + lasting);
        if action.stops_work_after().is_some() {
            let steps = &self.steps;
            self.failures.retain(|&index| steps[index].until > at && steps[index].action != *action);
            self.failures.push(steps.len());
        }
        self.steps.push(Fired { action: action.clone(), reach, at, until, target, refused: false, seq });
    }

    pub(super) fn failures_in_force(&self, now: Time) -> impl Iterator<Item = &Action> {
        self.failures.iter().map(|&index| &self.steps[index]).filter(move |it| now < it.until).map(|it| &it.action)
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
