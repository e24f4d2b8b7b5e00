//! How much each network fault or pause can hurt.

use std::time::Duration;

use quorate_core::{FrameKind, Ratio};

use super::MOST_LOSS;
use crate::judge::Terms;
use crate::judge::ledger::Fired;
use crate::scenario::Action;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Severity {
    /// Not a pause or a network fault.
    None,
    /// It touches leave and leave-ack frames alone, and cuts off nobody.
    LeaveFrames,
    /// Together with the network and other noise, it stays within the loss and latency that a design must bear.
    Noise,
    /// It can silence a process for this long.
    Outage(Duration),
}

/// One for each step.
pub(super) fn grade(steps: &[Fired], terms: &Terms) -> Vec<Severity> {
    let heartbeat = terms.capabilities.timing.heartbeat;
    let mut noise: Vec<(&Fired, u32, Duration)> = Vec::new();
    let mut grades = Vec::with_capacity(steps.len());
    for step in steps {
        let length = step.until.since(step.at);
        let adds = match step.action {
            Action::Drop { rate: Some(rate), .. } => Some((rate.millionths(), Duration::ZERO)),
            Action::Delay { by, .. } => Some((0, by)),
            _ => None,
        };
        noise.retain(|(earlier, ..)| earlier.until > step.at);
        let bearable = adds.filter(|&(loss, delay)| {
            let loss = noise
                .iter()
                .fold(loss.saturating_add(terms.network.loss.millionths()), |sum, n| sum.saturating_add(n.1));
            let latency = noise.iter().fold(delay + *terms.network.latency.end(), |sum, n| sum + n.2);
            Ratio::from_millionths(loss) <= MOST_LOSS && latency < heartbeat / 2
        });
        grades.push(match (&step.action, &step.reach, bearable) {
            (Action::Pause { .. }, ..) => Severity::Outage(length),
            (_, None, _) => Severity::None,
            (_, Some(reach), _) if matches!(reach.kind(), Some(FrameKind::Leave | FrameKind::LeaveAck)) => {
                Severity::LeaveFrames
            }
            (_, _, Some((loss, delay))) => {
                noise.push((step, loss, delay));
                Severity::Noise
            }
            // However long it waits for its frames, it can cost no more heartbeats than its count.
            (Action::Drop { count: Some(count), .. }, ..) => {
                Severity::Outage(length.min(heartbeat.saturating_mul(*count)))
            }
            _ => Severity::Outage(length),
        });
    }
    grades
}
