//! Which work each process declares, and the faults that strike work.

use std::time::Duration;

use quorate_core::{Item, WorkPlan};

use super::{Action, Scenario};
use crate::Node;

const SINGLETON: &str = "singleton-";
const GROUP: &str = "shard";

/// The work of one process: `singleton-0` and so on, and the group `shard`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Declared {
    /// How many singletons.
    pub singletons: u32,
    /// How many shards.
    pub shards: u32,
}

/// How the work of one process differs from the scenario's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct OwnWork {
    /// How many singletons, if not the scenario's.
    pub singletons: Option<u32>,
    /// How many shards, if not the scenario's.
    pub shards: Option<u32>,
}

/// Which items go wrong, and where. It is a fault of the machine, so a restart does not end it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct WorkFault {
    /// The machine, or every one.
    pub node: Option<Node>,
    /// Items by name, and `shard` for all the shards. Empty means all the work.
    pub items: Vec<String>,
    /// How long it lasts, if not for good.
    pub lasting: Option<Duration>,
}

impl Declared {
    /// Its plan, with all of it bound to `role`. It is empty for more work than a scenario may have.
    pub fn plan(self, role: Option<&str>) -> WorkPlan {
        WorkPlan::numbered(self.singletons, self.shards, role).unwrap_or_default()
    }

    /// How many items there are.
    pub fn items(self) -> u32 {
        self.singletons.saturating_add(self.shards)
    }

    /// Every item of either.
    pub fn union(self, other: Self) -> Self {
        Self { singletons: self.singletons.max(other.singletons), shards: self.shards.max(other.shards) }
    }

    /// Whether it has the item, or the group, called `name`.
    pub(crate) fn has(self, name: &str) -> bool {
        let is_below = |text: &str, count| text.parse().is_ok_and(|it: u32| it < count && it.to_string() == text);
        match name.split_once('/') {
            Some((group, number)) => group == GROUP && is_below(number, self.shards),
            None if name == GROUP => self.shards > 0,
            None => name.strip_prefix(SINGLETON).is_some_and(|number| is_below(number, self.singletons)),
        }
    }

    /// Whether keys would belong to different shards on the two, so that no cluster can have both.
    pub(crate) fn conflicts_with(self, other: Self) -> bool {
        self.shards != other.shards && self.shards.min(other.shards) > 0
    }

    /// The position in the plan of `other` of the item that has the same name as `item` has in this one.
    pub(crate) fn renumber(self, item: Item, other: Self) -> Item {
        item.0.checked_sub(self.singletons).map_or(item, |shard| Item(shard.saturating_add(other.singletons)))
    }
}

impl OwnWork {
    pub(crate) fn over(self, usual: Declared) -> Declared {
        Declared {
            singletons: self.singletons.unwrap_or(usual.singletons),
            shards: self.shards.unwrap_or(usual.shards),
        }
    }
}

impl WorkFault {
    /// All the work on `node`, for good.
    pub fn on(node: Node) -> Self {
        Self { node: Some(node), ..Self::default() }
    }

    /// Only the items with these names.
    pub fn with_items(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { items: names.into_iter().map(Into::into).collect(), ..self }
    }

    pub(crate) fn is_on(&self, node: Node) -> bool {
        self.node.is_none_or(|only| only == node)
    }

    pub(crate) fn names(&self, item: &str) -> bool {
        let group = item.split_once('/').map_or(item, |(group, _)| group);
        self.items.is_empty() || self.items.iter().any(|name| name == item || name == group)
    }
}

impl Action {
    /// Which work it strikes, if it is a `fail`, `decline` or `hang`.
    pub(crate) fn work_fault(&self) -> Option<&WorkFault> {
        match self {
            Self::Fail { fault, .. } | Self::Decline(fault) | Self::Hang(fault) => Some(fault),
            _ => None,
        }
    }

    pub(crate) fn work_fault_mut(&mut self) -> Option<&mut WorkFault> {
        match self {
            Self::Fail { fault, .. } | Self::Decline(fault) | Self::Hang(fault) => Some(fault),
            _ => None,
        }
    }

    /// How long after each start the application stops the items that it strikes, if it does.
    pub(crate) fn stops_work_after(&self) -> Option<Duration> {
        match *self {
            Self::Fail { runs_for, .. } => Some(runs_for),
            Self::Decline(_) => Some(Duration::ZERO),
            _ => None,
        }
    }
}

impl Scenario {
    /// What a process declares unless its step says otherwise.
    pub fn usual_work(&self) -> Declared {
        Declared { singletons: self.work.singletons, shards: self.work.shards }
    }

    /// What its processes declare between them. An [`Item`] in an observation is a position in this plan.
    pub fn all_work(&self) -> Declared {
        self.own_work().fold(self.usual_work(), Declared::union)
    }

    /// The work of each step that starts a process with other work than usual.
    pub(crate) fn own_work(&self) -> impl Iterator<Item = Declared> {
        let declared = self.steps.iter().filter_map(|step| match &step.action {
            Action::Join(launch) | Action::Restart(launch) => Some(launch.work.over(self.usual_work())),
            _ => None,
        });
        declared.filter(|&work| work != self.usual_work())
    }
}
