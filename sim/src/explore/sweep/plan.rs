//! What a sweep was asked to do, and how that is shared out.

use std::fmt::{self, Display};
use std::ops::Range;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::{Subject, Sweep};
use crate::ReadError;
use crate::scenario::Settings;

/// Everything that the shards of one sweep have in common.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Plan {
    quorate_version: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) scenario: Option<String>,
    /// Tells apart two files of one name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    scenario_digest: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) hunt: Option<HuntPlan>,
    pub(super) protocol: String,
    pub(super) settings: Settings,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) check: Vec<String>,
    pub(super) seeds: Range<u64>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct HuntPlan {
    pub(super) min_nodes: u32,
    pub(super) max_nodes: u32,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) faults: Vec<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) unguided: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) fixed_settings: bool,
}

impl Plan {
    pub(super) fn of(sweep: &Sweep) -> Self {
        let (scenario, hunt, settings) = match &sweep.subject {
            Subject::Scenario(simulation) => (Some(simulation.scenario()), None, &simulation.scenario().settings),
            Subject::Hunt(hunt) => (None, Some(hunt), &hunt.settings),
        };
        Self {
            quorate_version: env!("CARGO_PKG_VERSION").to_owned(),
            scenario: scenario.map(|scenario| scenario.name.clone()),
            scenario_digest: scenario.map(|scenario| format!("{:016x}", xxh3_64(scenario.to_json().as_bytes()))),
            hunt: hunt.map(|hunt| HuntPlan {
                min_nodes: *hunt.nodes.start(),
                max_nodes: *hunt.nodes.end(),
                faults: hunt.faults.iter().map(|kind| kind.name().to_owned()).collect(),
                unguided: !hunt.is_guided,
                fixed_settings: !hunt.draws_settings,
            }),
            protocol: sweep.subject.design().name().to_owned(),
            settings: settings.clone(),
            check: sweep.checks.clone(),
            seeds: sweep.seeds.clone(),
        }
    }

    /// The first field that differs, with both values.
    pub(super) fn difference(&self, other: &Self) -> Option<String> {
        let [ours, theirs] = [self, other].map(|plan| serde_json::to_value(plan).unwrap_or_default());
        // The digest covers the design and settings too, so it is the last resort.
        let fields =
            ["quorate_version", "scenario", "hunt", "protocol", "settings", "check", "seeds", "scenario_digest"];
        let field = fields.into_iter().find(|&field| ours[field] != theirs[field])?;
        Some(format!("`{field}` is {}, not {}", ours[field], theirs[field]))
    }
}

/// One of several equal shares of a sweep, written `2/8`. Shard `I/N` takes every `N`th seed, from the `I`th.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    pub(super) index: u32,
    pub(super) count: u32,
}

impl Shard {
    /// All of a sweep.
    pub const WHOLE: Self = Self { index: 1, count: 1 };

    /// The `index`th of `count`, if `index` is from 1 to `count`.
    pub fn new(index: u32, count: u32) -> Option<Self> {
        (1..=count).contains(&index).then_some(Self { index, count })
    }

    pub(super) fn is_whole(&self) -> bool {
        *self == Self::WHOLE
    }

    /// How many of `seeds` it takes.
    pub(super) fn share(self, seeds: &Range<u64>) -> u64 {
        seeds.end.saturating_sub(seeds.start).saturating_sub((self.index - 1).into()).div_ceil(self.count.into())
    }

    /// The seed of its `run`th run, from 0.
    pub(super) fn seed(self, seeds: &Range<u64>, run: u64) -> u64 {
        seeds.start + u64::from(self.index - 1) + run * u64::from(self.count)
    }
}

impl Default for Shard {
    fn default() -> Self {
        Self::WHOLE
    }
}

impl Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

impl FromStr for Shard {
    type Err = ReadError;

    fn from_str(text: &str) -> Result<Self, ReadError> {
        let numbers = text.split_once('/').and_then(|(i, n)| i.trim().parse().ok().zip(n.trim().parse().ok()));
        let (index, count) = numbers.ok_or_else(|| ReadError(format!("{text:?} is not a shard such as 2/8")))?;
        Self::new(index, count)
            .ok_or_else(|| ReadError(format!("there is no shard {index}/{count}: in I/N, I counts from 1 to N")))
    }
}

impl TryFrom<String> for Shard {
    type Error = ReadError;

    fn try_from(text: String) -> Result<Self, ReadError> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}
