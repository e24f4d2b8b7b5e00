//! The settings that `lww`, `seen-set` and `vector-clock` have in common.

use std::time::Duration;

use super::timing::check_period;
use super::{Configure, Setting, Value, choices, format_duration};
use crate::{Address, ConfigError, Profile, Ratio};

/// The settings of every gossip design. The defaults given here are those of `lww`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct GossipSettings<A> {
    /// How often one peer is sent the view: 1 s.
    pub interval: Duration,
    /// What happens to unreachable members.
    pub downing: Downing,
    /// The members that a side needs under [`Downing::StaticQuorum`], which requires it.
    pub quorum_size: Option<u32>,
    /// The member whose side survives under [`Downing::KeepReferee`], which requires it.
    pub referee: Referee<A>,
    /// The fewest members with which the referee's side goes on: 1.
    pub referee_minimum: u32,
    /// Under [`Downing::KeepOldest`], an oldest member that is alone gives way: on. Only `vector-clock` heeds it.
    pub down_if_alone: bool,
    /// If set, strategies count only the members with this role.
    pub downing_role: Option<String>,
    /// How long the view must stand still before a strategy decides: 0.
    pub stable_after: Duration,
    /// The wait after which a joiner that is not promoted becomes weakly-up: never.
    pub weakly_up_after: Option<Duration>,
    /// What entitles a member to run a work item.
    pub ownership: Ownership,
    /// How long the store grants a lease for: 6 s. Failover takes up to this long.
    pub lease: Duration,
    /// How far a clock's rate may be from true: 0.1. A holder gives up this share of each lease.
    pub max_drift: Ratio,
}

/// What happens to unreachable members.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Downing {
    /// Each node deletes a peer that is silent for [`Timing::down_after`](crate::Timing::down_after).
    Timeout,
    /// Nothing, until an operator steps in.
    None,
    /// The larger side survives.
    KeepMajority,
    /// A side survives if it has [`GossipSettings::quorum_size`] members.
    StaticQuorum,
    /// The side with the oldest member survives.
    KeepOldest,
    /// The side with [`GossipSettings::referee`] survives.
    KeepReferee,
    /// No side survives.
    DownAll,
    /// Like `KeepMajority`, with an external lease as arbiter.
    LeaseMajority,
}

choices!(Downing {
    Timeout => "timeout",
    None => "none",
    KeepMajority => "keep-majority",
    StaticQuorum => "static-quorum",
    KeepOldest => "keep-oldest",
    KeepReferee => "keep-referee",
    DownAll => "down-all",
    LeaseMajority => "lease-majority",
});

/// What entitles a member to run a work item.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Ownership {
    /// Its own view says so.
    View,
    /// Its view says so, and it holds the item's lease in an external store.
    Lease,
}

choices!(Ownership { View => "view", Lease => "lease" });

/// The address that [`Downing::KeepReferee`] sides with, if one is named.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Referee<A>(pub Option<A>);

impl<A: Address> Value for Referee<A> {
    fn set(&mut self, text: &str) -> Result<(), String> {
        let mut name = None::<String>;
        name.set(text)?;
        let parse = |name: String| name.parse().map_err(|_| format!("{text:?} is not the address of a node"));
        self.0 = name.map(parse).transpose()?;
        Ok(())
    }

    fn text(&self) -> String {
        self.0.map(|address| address.to_string()).text()
    }
}

impl<A> GossipSettings<A> {
    /// Whether a strategy counts a member with this profile.
    pub(crate) fn counts(&self, profile: &Profile) -> bool {
        self.downing_role.as_deref().is_none_or(|role| profile.has_role(role))
    }

    /// The value for [`Capabilities::max_drift`](crate::Capabilities::max_drift).
    pub(crate) fn drift_bound(&self) -> Option<Ratio> {
        (self.ownership == Ownership::Lease).then_some(self.max_drift)
    }

    /// The value for [`Capabilities::lease_slack`](crate::Capabilities::lease_slack): what is left of a lease when its
    /// renewal has been due for one retry.
    pub(crate) fn lease_slack(&self) -> Option<Duration> {
        self.drift_bound().map(|drift| (self.lease * 7 / 12).saturating_sub(drift.of(self.lease)))
    }

    /// Their share of [`Capabilities::recovery_wait`](crate::Capabilities::recovery_wait): the calm that a strategy
    /// waits for, a few rounds to spread its decision, and a lease running out.
    pub(crate) fn recovery_wait(&self) -> Duration {
        self.stable_after + self.interval * 5 + if self.uses_lease_store() { self.lease } else { Duration::ZERO }
    }

    pub(crate) fn uses_lease_store(&self) -> bool {
        self.ownership == Ownership::Lease || self.downing == Downing::LeaseMajority
    }
}

impl<A> Default for GossipSettings<A> {
    fn default() -> Self {
        Self {
            interval: Duration::from_secs(1),
            downing: Downing::Timeout,
            quorum_size: None,
            referee: Referee(None),
            referee_minimum: 1,
            down_if_alone: true,
            downing_role: None,
            stable_after: Duration::ZERO,
            weakly_up_after: None,
            ownership: Ownership::View,
            lease: Duration::from_secs(6),
            max_drift: Ratio::from_percent(10),
        }
    }
}

const SHORTEST_LEASE: Duration = Duration::from_millis(100);

impl<A: Address> Configure for GossipSettings<A> {
    fn settings(&mut self) -> Vec<Setting<'_>> {
        vec![
            Setting::new("gossip", "How often one peer is sent the view.", &mut self.interval),
            Setting::new("downing", "What happens to unreachable members.", &mut self.downing),
            Setting::new("quorum-size", "The members a side needs under `static-quorum`.", &mut self.quorum_size),
            Setting::new("referee", "The node whose side survives under `keep-referee`.", &mut self.referee),
            Setting::new("referee-minimum", "The fewest members the referee's side needs.", &mut self.referee_minimum),
            Setting::new("down-if-alone", "Under `keep-oldest`, a lone oldest gives way.", &mut self.down_if_alone),
            Setting::new("downing-role", "Strategies count only members with this role.", &mut self.downing_role),
            Setting::new("stable-after", "The calm that a strategy waits for.", &mut self.stable_after),
            Setting::new("weakly-up-after", "The wait before a joiner is weakly-up.", &mut self.weakly_up_after),
            Setting::new("ownership", "What entitles a member to run a work item.", &mut self.ownership),
            Setting::new("lease", "How long a lease lasts.", &mut self.lease),
            Setting::new("max-drift", "How far a lease holder's clock rate may be off.", &mut self.max_drift),
        ]
    }

    fn validate(&self) -> Result<(), ConfigError> {
        check_period("gossip", self.interval)?;
        check_period("lease", self.lease)?;
        if !self.stable_after.is_zero() {
            check_period("stable-after", self.stable_after)?;
        }
        let refuse = |setting, reason: &str| Err(ConfigError::invalid(setting, reason));
        if self.lease < SHORTEST_LEASE {
            return refuse("lease", &format!("it must be at least {}", format_duration(SHORTEST_LEASE)));
        }
        if self.max_drift > Ratio::from_percent(50) {
            return refuse("max-drift", "it must be at most 0.5, or a lease could lapse before it is renewed");
        }
        if self.quorum_size == Some(0) {
            return refuse("quorum-size", "it must be at least 1, or every side of a split would survive");
        }
        match self.downing {
            Downing::StaticQuorum if self.quorum_size.is_none() => {
                refuse("quorum-size", "`downing=static-quorum` needs it: set it to more than half of the members")
            }
            Downing::KeepReferee if self.referee.0.is_none() => {
                refuse("referee", "`downing=keep-referee` needs it: set it to the address of a node")
            }
            Downing::KeepReferee if self.downing_role.is_some() => {
                refuse("downing-role", "`downing=keep-referee` counts members of every role")
            }
            _ => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(settings: &[(&str, &str)]) -> Result<(), ConfigError> {
        let mut config = GossipSettings::<u8>::default();
        settings.iter().try_for_each(|(name, text)| config.set(name, text))?;
        config.validate()
    }

    #[test]
    fn a_strategy_is_accepted_with_its_options() {
        assert_eq!(check(&[("downing", "Static_Quorum"), ("quorum-size", "3")]), Ok(()));
        assert_eq!(check(&[("downing", "keep-referee"), ("referee", " 7 ")]), Ok(()));
    }

    #[test]
    fn impossible_settings_name_the_one_to_change() {
        for (settings, culprit) in [
            (&[("downing", "static-quorum")][..], "quorum-size"),
            (&[("quorum-size", "0")], "quorum-size"),
            (&[("downing", "keep-referee")], "referee"),
            (&[("referee", "nobody")], "referee"),
            (&[("downing", "keep-referee"), ("referee", "1"), ("downing-role", "db")], "downing-role"),
            (&[("max-drift", "0.6")], "max-drift"),
            (&[("lease", "5ms")], "lease"),
            (&[("gossip", "0")], "gossip"),
        ] {
            let error = check(settings).unwrap_err().to_string();
            assert!(error.starts_with(&format!("`{culprit}`")), "{settings:?}: {error}");
        }
    }
}
