//! How much each pause, or fault of the network or a disk, can hurt.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::time::Duration;

use quorate_core::{Capabilities, Detector, FrameKind, Ratio, Timing};

use super::spans::Span;
use crate::Time;
use crate::judge::RunTerms;
use crate::judge::ledger::Fired;
use crate::scenario::{Action, Network};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Severity {
    /// Not a pause, or a fault of the network or a disk.
    None,
    /// It touches leave and leave-ack frames alone, and cuts off nobody.
    LeaveFrames,
    /// Together with the network and other noise, it stays within the loss and latency that a design must bear.
    Noise,
    /// It can silence a process for this time.
    Outage(Span),
}

/// Whether a design must work as usual on links with this loss and one-way latency.
pub(super) fn is_bearable(loss: Ratio, latency: Duration, timing: &Timing) -> bool {
    // All that `phi` is sure to put up with is its pause.
    let pause = if timing.detector == Detector::Phi { timing.phi_pause } else { Duration::MAX };
    let spares_heartbeats = timing.unreachable_after >= timing.heartbeat * 4
        && timing.down_after >= timing.heartbeat * 8
        && pause >= timing.heartbeat * 2;
    let most_loss = if spares_heartbeats { Ratio::from_percent(5) } else { Ratio::ZERO };
    loss <= most_loss && latency < timing.heartbeat.min(pause) / 2
}

/// An outage below this is a blip: with a heartbeat on either side, it still makes nobody unreachable and ends no lease.
pub(super) fn shortest_harmful(capabilities: &Capabilities) -> Duration {
    let Timing { heartbeat, unreachable_after, detector, phi_pause, .. } = capabilities.timing;
    let silence =
        if detector == Detector::Phi { unreachable_after.min(phi_pause + heartbeat) } else { unreachable_after };
    let unnoticed = (unreachable_after / 2).min(silence.saturating_sub(heartbeat * 2));
    unnoticed.min(capabilities.lease_slack.unwrap_or(Duration::MAX))
}

/// Over TCP, the frames that a fault picks take others with them. Only a few breaks are less than a blip.
fn holds_up_a_connection(action: &Action, capabilities: &Capabilities) -> bool {
    !matches!(*action, Action::Drop { count: Some(count), .. } if capabilities.timing.heartbeat.saturating_mul(count) < shortest_harmful(capabilities))
}

/// The loss, in millionths, and the latency of the network together with the bearable faults in force.
struct Noise {
    loss: u32,
    latency: Duration,
    /// When each fault ends, and what it adds.
    faults: BinaryHeap<Reverse<(Time, u32, Duration)>>,
}

impl Noise {
    fn of(network: &Network) -> Self {
        Self { loss: network.loss.millionths(), latency: *network.latency.end(), faults: BinaryHeap::new() }
    }

    fn add(&mut self, until: Time, loss: u32, delay: Duration) {
        self.faults.push(Reverse((until, loss, delay)));
        (self.loss, self.latency) = (self.loss + loss, self.latency + delay);
    }

    fn pass_to(&mut self, now: Time) {
        while let Some(&Reverse((until, loss, delay))) = self.faults.peek()
            && until <= now
        {
            self.faults.pop();
            (self.loss, self.latency) = (self.loss - loss, self.latency - delay);
        }
    }
}

/// One for each step.
pub(super) fn grade(steps: &[Fired], terms: &RunTerms) -> Vec<Severity> {
    let timing = &terms.capabilities.timing;
    let mut noise = Noise::of(&terms.network);
    let is_tcp = terms.network.is_tcp(&terms.capabilities);
    let mut grades = Vec::with_capacity(steps.len());
    for step in steps {
        let adds = match step.action {
            // A broken connection loses all that is sent before the sender knows, which no rate bounds.
            Action::Drop { .. } if is_tcp => None,
            Action::Drop { rate: Some(rate), .. } => Some((rate.millionths(), Duration::ZERO)),
            Action::Delay { by, .. } => Some((0, by)),
            _ => None,
        };
        noise.pass_to(step.at);
        let bearable = adds.filter(|&(loss, delay)| {
            is_bearable(Ratio::from_millionths(noise.loss.saturating_add(loss)), noise.latency + delay, timing)
        });
        grades.push(match (&step.action, &step.reach, bearable) {
            (Action::Pause { .. } | Action::Stall { .. }, ..) => Severity::Outage((step.at, step.until)),
            // One failed write is never a blip.
            (Action::Fill { .. }, ..) => {
                Severity::Outage((step.at, step.until.max(step.at + shortest_harmful(&terms.capabilities))))
            }
            (_, None, _) => Severity::None,
            (_, Some(reach), _)
                if matches!(reach.kind(), Some(FrameKind::Leave | FrameKind::LeaveAck))
                    && !(is_tcp && holds_up_a_connection(&step.action, &terms.capabilities)) =>
            {
                Severity::LeaveFrames
            }
            (_, _, Some((loss, delay))) => {
                noise.add(step.until, loss, delay);
                Severity::Noise
            }
            (&Action::Drop { count: Some(count), .. }, ..) => {
                // One frame is one heartbeat whenever it is lost, and a count that is never used up meets few frames.
                let most = timing.heartbeat.saturating_mul(count);
                let is_slight = most < shortest_harmful(&terms.capabilities) || step.until == Time::MAX;
                Severity::Outage((step.at, if is_slight { step.until.min(step.at + most) } else { step.until }))
            }
            // The last frame that it holds up has all later ones behind it.
            (&Action::Delay { by, .. }, ..) if is_tcp => Severity::Outage((step.at, step.until + by)),
            // The last frames that it holds up are still on their way when it ends.
            (&Action::Delay { by, .. }, ..) => Severity::Outage((step.at, step.until.max(step.at + by))),
            _ => Severity::Outage((step.at, step.until)),
        });
    }
    grades
}

#[test]
fn no_outage_is_a_blip_that_the_detector_or_the_lease_is_set_to_notice() {
    let (millis, mut capabilities) = (Duration::from_millis, Capabilities::default());
    assert_eq!(shortest_harmful(&capabilities), millis(1000));
    capabilities.lease_slack = Some(millis(800));
    assert_eq!(shortest_harmful(&capabilities), millis(800));
    (capabilities.timing.detector, capabilities.timing.phi_pause) = (Detector::Phi, millis(600));
    assert_eq!(shortest_harmful(&capabilities), millis(100));
}

#[test]
fn phi_with_no_pause_to_speak_of_bears_no_noise() {
    let (millis, loss) = (Duration::from_millis, Ratio::from_percent(5));
    let phi = |phi_pause| {
        let mut timing = Timing::default();
        (timing.detector, timing.phi_pause) = (Detector::Phi, phi_pause);
        timing
    };
    assert!(is_bearable(loss, millis(200), &phi(millis(1000))));
    assert!(!is_bearable(loss, millis(5), &phi(millis(999))));
    assert!(!is_bearable(Ratio::ZERO, millis(5), &phi(millis(10))));
}
