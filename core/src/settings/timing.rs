use std::time::Duration;

use super::{ConfigError, Configure, Setting, choices, format_duration};

/// The thresholds that every design has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Timing {
    /// How often peers are probed: 500 ms. Keep it above twice the one-way latency.
    pub heartbeat: Duration,
    /// The silence after which a peer is unreachable: 2 s. Allow for a few lost heartbeats.
    pub unreachable_after: Duration,
    /// The silence after which a peer is evicted: 5 s. Outages shorter than this cost nobody their membership.
    pub down_after: Duration,
    /// How long a leaver waits for its removal: 30 s. Work not released `down_after` before that is revoked.
    pub leave_deadline: Duration,
    /// How silence is judged.
    pub detector: Detector,
    /// For [`Detector::Phi`], the suspicion at which a peer is unreachable: 8, one false alarm in 10⁸.
    pub phi_threshold: u32,
    /// For [`Detector::Phi`], the pause that raises no suspicion at all: 1 s.
    pub phi_pause: Duration,
}

/// How a process decides that a peer is unreachable.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Detector {
    /// After [`Timing::unreachable_after`] of silence.
    #[default]
    Deadline,
    /// After a silence that is unlikely, given the gaps between the peer's earlier replies.
    Phi,
}

choices!(Detector { Deadline => "deadline", Phi => "phi" });

impl Default for Timing {
    fn default() -> Self {
        Self {
            heartbeat: Duration::from_millis(500),
            unreachable_after: Duration::from_secs(2),
            down_after: Duration::from_secs(5),
            leave_deadline: Duration::from_secs(30),
            detector: Detector::Deadline,
            phi_threshold: 8,
            phi_pause: Duration::from_secs(1),
        }
    }
}

impl Timing {
    /// How long the application has to release an item before it is revoked.
    pub fn release_deadline(&self) -> Duration {
        self.leave_deadline.saturating_sub(self.down_after)
    }
}

impl Configure for Timing {
    fn settings(&mut self) -> Vec<Setting<'_>> {
        vec![
            Setting::new("heartbeat", "How often peers are probed.", &mut self.heartbeat),
            Setting::new(
                "unreachable-after",
                "The silence that makes a peer unreachable.",
                &mut self.unreachable_after,
            ),
            Setting::new("down-after", "The silence after which a peer is evicted.", &mut self.down_after),
            Setting::new("leave-deadline", "How long a leaver waits for its removal.", &mut self.leave_deadline),
            Setting::new("detector", "How silence is judged.", &mut self.detector),
            Setting::new("phi-threshold", "The suspicion at which `phi` gives a peer up.", &mut self.phi_threshold),
            Setting::new("phi-pause", "The pause that raises no suspicion under `phi`.", &mut self.phi_pause),
        ]
    }

    fn validate(&self) -> Result<(), ConfigError> {
        check_period("heartbeat", self.heartbeat)?;
        check_longer(("unreachable-after", self.unreachable_after), ("heartbeat", self.heartbeat))?;
        check_longer(("down-after", self.down_after), ("unreachable-after", self.unreachable_after))?;
        check_longer(("leave-deadline", self.leave_deadline), ("down-after", self.down_after))?;
        check_period("leave-deadline", self.leave_deadline)?;
        let least = ("twice `heartbeat`", self.heartbeat * 2);
        check_at_least(("unreachable-after", self.unreachable_after), least, "a healthy peer would seem unreachable")?;
        let least = ("`down-after` plus four times `heartbeat`", self.down_after + self.heartbeat * 4);
        check_at_least(("leave-deadline", self.leave_deadline), least, "a leaver would have no time to hand over")?;
        if !(1..=100).contains(&self.phi_threshold) {
            return Err(ConfigError::invalid("phi-threshold", "it must be from 1 to 100"));
        }
        Ok(())
    }
}

/// Refuses a period that would spin, or overflow when multiplied.
pub(crate) fn check_period(setting: &str, period: Duration) -> Result<(), ConfigError> {
    if (Duration::from_millis(1)..=Duration::from_secs(365 * 86_400)).contains(&period) {
        return Ok(());
    }
    Err(ConfigError::invalid(setting, format!("{} is not between 1ms and 365d", format_duration(period))))
}

pub(crate) fn check_longer(longer: (&str, Duration), shorter: (&str, Duration)) -> Result<(), ConfigError> {
    if longer.1 > shorter.1 {
        return Ok(());
    }
    let (long, short) = (format_duration(longer.1), format_duration(shorter.1));
    Err(ConfigError::invalid(longer.0, format!("{long} must be longer than `{}`, which is {short}", shorter.0)))
}

/// `least` comes with its rule in words, and `otherwise` says what would go wrong.
pub(crate) fn check_at_least(
    (setting, value): (&str, Duration),
    (rule, least): (&str, Duration),
    otherwise: &str,
) -> Result<(), ConfigError> {
    if value >= least {
        return Ok(());
    }
    let (value, least) = (format_duration(value), format_duration(least));
    Err(ConfigError::invalid(setting, format!("{value} must be at least {rule}, which is {least}, or {otherwise}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thresholds_that_cannot_work_are_refused_with_the_rule() {
        for (setting, least, too_short, rule) in [
            ("unreachable-after", "1s", "999ms", "twice `heartbeat`"),
            ("leave-deadline", "7s", "6999ms", "`down-after` plus four times `heartbeat`"),
        ] {
            let check = |value| {
                let mut timing = Timing::default();
                timing.set(setting, value).and_then(|()| timing.validate())
            };
            assert_eq!(check(least), Ok(()));
            assert!(check(too_short).unwrap_err().to_string().contains(rule));
        }
    }
}
