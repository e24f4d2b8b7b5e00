//! What the program answers.

use std::time::Duration;

use quorate_core::settings::{Configure, parse_ratio};
use quorate_core::{Capabilities, ConfigError, Data, Detector, Instant, OwnCommand, Timing, Transport};
use serde::{Deserialize, Serialize};
use serde_json::Number;

use super::{Answer, VERSION};

/// The answer to `hello`, which may have fields that are unknown here.
#[derive(Serialize, Deserialize)]
pub(in crate::bridge) struct Hello {
    pub(in crate::bridge) id: u64,
    pub(in crate::bridge) version: u32,
    pub(in crate::bridge) name: String,
    #[serde(default)]
    pub(in crate::bridge) about: String,
    #[serde(default)]
    pub(in crate::bridge) settings: Vec<SettingLine>,
    #[serde(default)]
    pub(in crate::bridge) marks: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(in crate::bridge) message_types: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(in crate::bridge) events: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(in crate::bridge) invariants: Vec<InvariantLine>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::bridge) struct SettingLine {
    pub(in crate::bridge) name: String,
    #[serde(default)]
    pub(in crate::bridge) r#type: SettingType,
    pub(in crate::bridge) default: String,
    #[serde(default)]
    pub(in crate::bridge) about: String,
    #[serde(default)]
    pub(in crate::bridge) choices: Vec<String>,
}

/// An invariant that the program checks itself.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::bridge) struct InvariantLine {
    pub(in crate::bridge) name: String,
    #[serde(default)]
    pub(in crate::bridge) about: String,
}

/// How Quorate reads a setting's text for the program.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(in crate::bridge) enum SettingType {
    #[default]
    Text,
    Boolean,
    Integer,
    Duration,
    Ratio,
}

/// The answer to `configure`.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::bridge) struct Configured {
    id: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    capabilities: Option<Offer>,
    #[serde(skip_serializing_if = "Option::is_none")]
    invalid: Option<Invalid>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Offer {
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    agreed_founding: bool,
    leader: bool,
    graceful_leave: bool,
    work: bool,
    fences: bool,
    incarnations: bool,
    lease_store: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    disk: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    durable_members: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    even_shards: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    commands: Vec<CommandLine>,
    #[serde(skip_serializing_if = "Option::is_none")]
    transport: Option<Transport>,
    heartbeat_us: Option<Micros>,
    unreachable_after_us: Option<Micros>,
    down_after_us: Option<Micros>,
    leave_deadline_us: Option<Micros>,
    max_drift: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    recovery_wait_us: Option<Micros>,
    #[serde(skip_serializing_if = "Option::is_none")]
    lease_slack_us: Option<Micros>,
    #[serde(skip_serializing_if = "Option::is_none")]
    phi_pause_us: Option<Micros>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct CommandLine {
    name: String,
    #[serde(default)]
    samples: Vec<Data>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::bridge) struct Invalid {
    setting: String,
    reason: String,
}

/// The answer to `reset`, `start` and every step. `E` is an effect.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::bridge) struct Stepped<E> {
    pub(in crate::bridge) id: u64,
    #[serde(default = "Vec::new", skip_serializing_if = "Vec::is_empty")]
    pub(in crate::bridge) effects: Vec<E>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(in crate::bridge) next_tick_us: Option<Micros>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(in crate::bridge) panic: Option<String>,
}

/// Microseconds. A fraction is rounded up, since many languages have only one kind of number.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(try_from = "Number")]
pub(in crate::bridge) struct Micros(u64);

impl TryFrom<Number> for Micros {
    type Error = &'static str;

    fn try_from(number: Number) -> Result<Self, Self::Error> {
        let rounded = || number.as_f64().filter(|micros| *micros >= 0.0).map(|micros| micros.ceil() as u64);
        number.as_u64().or_else(rounded).map(Self).ok_or("a time cannot be negative")
    }
}

impl From<Duration> for Micros {
    fn from(duration: Duration) -> Self {
        Self(u64::try_from(duration.as_micros()).unwrap_or(u64::MAX))
    }
}

impl From<Micros> for Duration {
    fn from(micros: Micros) -> Self {
        Self::from_micros(micros.0)
    }
}

impl From<Instant> for Micros {
    fn from(instant: Instant) -> Self {
        Self(instant.as_micros())
    }
}

impl From<Micros> for Instant {
    fn from(micros: Micros) -> Self {
        Self::from_micros(micros.0)
    }
}

impl Hello {
    /// The version is read first, so that a later one is refused for its number and not for its fields.
    pub(in crate::bridge) fn read(line: &[u8], id: u64) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Head {
            version: u32,
        }
        match serde_json::from_slice(line) {
            Ok(Head { version }) if version != VERSION => {
                Err(format!("it speaks version {version}, and this release speaks version {VERSION}"))
            }
            _ => super::read(line, id),
        }
    }
}

impl Configured {
    pub(in crate::bridge) fn new(id: u64, result: Result<Capabilities, ConfigError>) -> Self {
        let refused = |setting, reason| Self { id, capabilities: None, invalid: Some(Invalid { setting, reason }) };
        match result {
            Ok(capabilities) => Self { id, capabilities: Some(Offer::new(&capabilities)), invalid: None },
            Err(ConfigError::Invalid { setting, reason, .. }) => refused(setting, reason),
            Err(other) => refused(String::new(), other.to_string()),
        }
    }

    /// The outer error is the program's fault, and the inner one that of the settings.
    pub(in crate::bridge) fn into_result(self) -> Result<Result<Capabilities, ConfigError>, String> {
        match (self.capabilities, self.invalid) {
            (Some(offer), None) => Ok(offer.into_capabilities()),
            (None, Some(Invalid { setting, reason })) => Ok(Err(ConfigError::invalid(setting, reason))),
            _ => Err("it must have either `capabilities` or `invalid`".to_owned()),
        }
    }
}

impl Offer {
    fn new(capabilities: &Capabilities) -> Self {
        let Capabilities { leader, graceful_leave, work, fences, incarnations, lease_store, timing, .. } =
            *capabilities;
        Self {
            agreed_founding: capabilities.agreed_founding,
            leader,
            graceful_leave,
            work,
            fences,
            incarnations,
            lease_store,
            disk: capabilities.disk,
            durable_members: capabilities.durable_members,
            even_shards: capabilities.even_shards,
            commands: (capabilities.commands.iter().cloned())
                .map(|OwnCommand { name, samples, .. }| CommandLine { name, samples })
                .collect(),
            transport: Some(capabilities.transport).filter(|&it| it != Transport::default()),
            heartbeat_us: Some(timing.heartbeat.into()),
            unreachable_after_us: Some(timing.unreachable_after.into()),
            down_after_us: Some(timing.down_after.into()),
            leave_deadline_us: Some(timing.leave_deadline.into()),
            max_drift: capabilities.max_drift.map(|drift| f64::from(drift.millionths()) / 1e6),
            recovery_wait_us: capabilities.recovery_wait.map(Into::into),
            phi_pause_us: (timing.detector == Detector::Phi).then(|| timing.phi_pause.into()),
            lease_slack_us: capabilities.lease_slack.map(Into::into),
        }
    }

    fn into_capabilities(self) -> Result<Capabilities, ConfigError> {
        let mut timing = Timing::default();
        timing.heartbeat = self.heartbeat_us.map_or(timing.heartbeat, Duration::from);
        timing.unreachable_after = self.unreachable_after_us.map_or(timing.unreachable_after, Duration::from);
        timing.down_after = self.down_after_us.map_or(timing.down_after, Duration::from);
        timing.leave_deadline = self.leave_deadline_us.map_or(timing.leave_deadline, Duration::from);
        if let Some(pause) = self.phi_pause_us {
            (timing.detector, timing.phi_pause) = (Detector::Phi, pause.into());
        }
        timing.validate()?;
        let max_drift = self.max_drift.map(|drift| parse_ratio(&drift.to_string())).transpose();

        let mut capabilities = Capabilities::default();
        capabilities.agreed_founding = self.agreed_founding;
        capabilities.leader = self.leader;
        capabilities.graceful_leave = self.graceful_leave;
        capabilities.work = self.work;
        capabilities.fences = self.fences;
        capabilities.incarnations = self.incarnations;
        capabilities.lease_store = self.lease_store;
        capabilities.disk = self.disk;
        capabilities.durable_members = self.durable_members;
        capabilities.even_shards = self.even_shards;
        capabilities.commands = (self.commands.into_iter())
            .map(|CommandLine { name, samples }| {
                samples.into_iter().fold(OwnCommand::new(name), OwnCommand::with_sample)
            })
            .collect();
        capabilities.transport = self.transport.unwrap_or_default();
        capabilities.timing = timing;
        capabilities.recovery_wait = self.recovery_wait_us.map(Into::into);
        capabilities.lease_slack = self.lease_slack_us.map(Into::into);
        capabilities.max_drift = max_drift.map_err(|reason| ConfigError::invalid("max-drift", reason))?;
        Ok(capabilities)
    }
}

impl<E> Stepped<E> {
    /// Nothing happened, and no tick is wanted.
    pub(in crate::bridge) fn empty(id: u64) -> Self {
        Self { id, effects: Vec::new(), next_tick_us: None, panic: None }
    }
}

impl Answer<'_> for Hello {
    fn id(&self) -> u64 {
        self.id
    }
}

impl Answer<'_> for Configured {
    fn id(&self) -> u64 {
        self.id
    }
}

impl<'a, E: Deserialize<'a>> Answer<'a> for Stepped<E> {
    fn id(&self) -> u64 {
        self.id
    }
}
