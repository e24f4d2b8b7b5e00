use std::time::Duration;

use crate::settings::timing::{check_longer, check_period};
use crate::settings::{Configure, Setting, Value, normalize_name};
use crate::{Address, ConfigError, Downing, GossipSettings, Timing};

/// The settings of [`VectorClock`](super::VectorClock). All members need the same downing settings.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Config<A> {
    /// The thresholds. Nobody is downed by `down_after`; it only sets when a leaver revokes.
    pub timing: Timing,
    /// Gossip, downing and ownership: [`Downing::KeepMajority`] after 20 s of calm, and weakly-up after 7 s.
    pub gossip: GossipSettings<A>,
    /// How many reachable successors on the ring each member watches: 9.
    pub watchers: u32,
    /// How long past `stable_after` members may stay unreachable with no decision, before any node downs everyone.
    /// [`Wait::Auto`] is three quarters of `stable_after`, and at least 4 s.
    pub down_all_when_unstable: Wait,
    /// Let the resolver heed what members said before they fell silent, as Pekko does: off. With it, two crashes
    /// in a row can stop the cluster, and both sides of a split can survive.
    pub heed_silent_accusers: bool,
    /// How long after a member's removal its work starts elsewhere. The losers of a split must stop within it.
    /// [`Wait::Auto`] is `stable_after`, or nothing under [`Downing::None`].
    pub down_removal_margin: Wait,
    /// How long a removed incarnation is remembered by name: 24 h.
    pub tombstone_life: Duration,
}

/// A wait that follows from other settings unless it is given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Wait {
    /// It follows from `stable_after`.
    #[default]
    Auto,
    /// The rule does not apply.
    Off,
    /// This long.
    For(Duration),
}

impl Wait {
    fn or_auto(self, auto: Duration) -> Option<Duration> {
        match self {
            Self::Auto => Some(auto),
            Self::Off => None,
            Self::For(duration) => Some(duration),
        }
    }
}

impl Value for Wait {
    fn set(&mut self, text: &str) -> Result<(), String> {
        if matches!(normalize_name(text).as_str(), "auto" | "on" | "true") {
            *self = Self::Auto;
            return Ok(());
        }
        let mut duration = None;
        duration.set(text).map_err(|reason| format!("{reason}; `auto` and `off` are also allowed"))?;
        *self = duration.map_or(Self::Off, Self::For);
        Ok(())
    }

    fn text(&self) -> String {
        match self {
            Self::Auto => "auto".to_owned(),
            Self::Off => "off".to_owned(),
            Self::For(duration) => duration.text(),
        }
    }
}

impl<A> Default for Config<A> {
    fn default() -> Self {
        Self {
            timing: Timing::default(),
            gossip: GossipSettings {
                downing: Downing::KeepMajority,
                stable_after: Duration::from_secs(20),
                weakly_up_after: Some(Duration::from_secs(7)),
                ..GossipSettings::default()
            },
            watchers: 9,
            down_all_when_unstable: Wait::Auto,
            heed_silent_accusers: false,
            down_removal_margin: Wait::Auto,
            tombstone_life: Duration::from_secs(24 * 3600),
        }
    }
}

impl<A> Config<A> {
    /// How long a counted member may be unreachable with no decision, if that is limited.
    pub(super) fn longest_instability(&self) -> Option<Duration> {
        let stable_after = self.gossip.stable_after;
        let auto = (stable_after * 3 / 4).max(Duration::from_secs(4));
        self.down_all_when_unstable.or_auto(auto).map(|allowance| stable_after + allowance)
    }

    pub(super) fn margin(&self) -> Duration {
        let auto = if self.gossip.downing == Downing::None { Duration::ZERO } else { self.gossip.stable_after };
        self.down_removal_margin.or_auto(auto).unwrap_or_default()
    }
}

impl<A: Address> Configure for Config<A> {
    fn settings(&mut self) -> Vec<Setting<'_>> {
        let mut settings = self.timing.settings();
        settings.extend(self.gossip.settings());
        settings.extend([
            Setting::new("watchers", "How many successors on the ring each member watches.", &mut self.watchers),
            Setting::new(
                "down-all-when-unstable",
                "The unrest past `stable-after` that downs everyone.",
                &mut self.down_all_when_unstable,
            ),
            Setting::new(
                "heed-silent-accusers",
                "Take an accuser that has since fallen silent for indirectly connected, as Pekko does.",
                &mut self.heed_silent_accusers,
            ),
            Setting::new(
                "down-removal-margin",
                "The wait before a removed member's work starts elsewhere.",
                &mut self.down_removal_margin,
            ),
            Setting::new("tombstone-life", "How long a removed member is remembered.", &mut self.tombstone_life),
        ]);
        settings
    }

    fn validate(&self) -> Result<(), ConfigError> {
        self.timing.validate()?;
        self.gossip.validate()?;
        if self.gossip.downing == Downing::Timeout {
            let reason = "vector-clock has no `timeout`: both sides of a split would down each other and never \
                          reunite. Choose a strategy such as `keep-majority`, or `none`";
            return Err(ConfigError::invalid("downing", reason));
        }
        if self.watchers == 0 {
            return Err(ConfigError::invalid("watchers", "it must be at least 1, or no failure would be noticed"));
        }
        if let Wait::For(allowance) = self.down_all_when_unstable {
            check_period("down-all-when-unstable", allowance)?;
            if self.gossip.downing == Downing::None {
                return Err(ConfigError::invalid("down-all-when-unstable", "`downing=none` never downs anybody"));
            }
        }
        check_period("tombstone-life", self.tombstone_life)?;
        check_longer(("tombstone-life", self.tombstone_life), ("leave-deadline", self.timing.leave_deadline))
    }
}
