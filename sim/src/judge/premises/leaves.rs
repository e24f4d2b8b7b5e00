//! Which leaves had to be clean.

use quorate_core::Ratio;

use super::calm::time_to_leave;
use super::{Premises, TICK};
use crate::Time;
use crate::judge::ledger::Pid;

impl Premises<'_> {
    /// When the leave of `leaver` must be over.
    pub(in crate::judge) fn leave_window_end(&self, leaver: Pid) -> Time {
        let timing = &self.ledger.terms.capabilities.timing;
        self.ledger[leaver].asked_to_leave.unwrap_or(self.ended_at) + timing.leave_deadline + timing.down_after
    }

    /// Whether the leave of `leaver` had to be clean, from its start until just before `until`.
    pub(in crate::judge) fn leave_was_calm(&self, leaver: Pid, until: Time) -> Result<(), String> {
        let (terms, record) = (&self.ledger.terms, &self.ledger[leaver]);
        if terms.network.loss > Ratio::ZERO {
            return Err("the network loses frames of every kind".to_owned());
        }
        self.network_is_bearable()?;
        if terms.handoff * 5 >= time_to_leave(&terms.capabilities.timing) * 2 {
            return Err("`handoff` takes two fifths or more of `leave-deadline` less `down-after`".to_owned());
        }
        let asked = record.asked_to_leave.unwrap_or(until);
        self.weather.check(asked - self.grace, until)?;
        if let Some((_, reason)) = self.reckless_recover.as_ref().filter(|(at, _)| *at < until) {
            return Err(reason.clone());
        }
        // A cluster that lost its majority long before can remove nobody, however calm it has been since.
        let moments = [asked - TICK, until.min(self.ended_at) - TICK];
        match record.member_of() {
            Some(cluster) if !moments.iter().any(|&at| self.had_majority(cluster, at)) => {
                Err(format!("the sound were no majority at {asked}"))
            }
            _ => Ok(()),
        }
    }
}
