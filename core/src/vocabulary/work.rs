use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};
use std::ops::Range;
use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize};

use crate::Profile;
use crate::parts::stable_hash::stable_hash;

/// A singleton or one shard: its position in the [`WorkPlan`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Item(pub u32);

impl Item {
    /// The position as an index.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A fencing token. Each new owner of an item gets a greater one, so a store can refuse writes from an earlier owner.
///
/// As text it is `generation.epoch`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Fence {
    /// Grows when a cluster is founded or recovered.
    pub generation: u64,
    /// Grows with each grant within a generation.
    pub epoch: u64,
}

impl Display for Fence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.generation, self.epoch)
    }
}

impl FromStr for Fence {
    type Err = std::num::ParseIntError;

    /// A single number is an epoch of generation 0.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (generation, epoch) = text.split_once('.').unwrap_or(("0", text));
        Ok(Self { generation: generation.parse()?, epoch: epoch.parse()? })
    }
}

/// The singletons and shard groups that a member declares.
///
/// Under `consensus` members may declare different ones, and an [`Item`] is a position in the member's own plan.
/// The other designs need the same ones in the same order.
///
/// ```
/// # use quorate_core::WorkPlan;
/// let plan = WorkPlan::default().with_singleton("scheduler", None)?.with_shards("carts", 64, Some("web"))?;
/// let shard = plan.shard_for("carts", b"customer-17").expect("the group is declared");
/// assert!(plan.name(shard).starts_with("carts/"));
/// # Ok::<(), quorate_core::WorkPlanError>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
#[serde(transparent)]
pub struct WorkPlan {
    groups: Arc<Vec<Group>>,
}

impl<'de> Deserialize<'de> for WorkPlan {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Vec::<Group>::deserialize(deserializer).map(|groups| Self::of_groups(&groups))
    }
}

/// A singleton, or the shards of one group.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Group {
    name: String,
    role: Option<String>,
    items: Range<u32>,
    sharded: bool,
}

/// Why a singleton or shard group cannot be added to a [`WorkPlan`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum WorkPlanError {
    /// The name is taken, perhaps by a shard, whose name is `group/number`.
    #[error("the work named {0:?} is declared twice")]
    Duplicate(String),
    /// A shard group has no shards.
    #[error("the shard group {0:?} needs at least one shard")]
    NoShards(String),
    /// The plan would exceed [`WorkPlan::MAX_ITEMS`].
    #[error("a cluster may have at most {} work items", WorkPlan::MAX_ITEMS)]
    TooManyItems,
}

impl WorkPlan {
    /// The most singletons and shards that a plan may hold.
    pub const MAX_ITEMS: u32 = 100_000;

    /// This plan with one more singleton, which only members with `role` may run.
    pub fn with_singleton(self, name: impl Into<String>, role: Option<&str>) -> Result<Self, WorkPlanError> {
        self.with_group(name.into(), 1, role, false)
    }

    /// This plan with a group of `count` shards, which only members with `role` may run.
    pub fn with_shards(self, name: impl Into<String>, count: u32, role: Option<&str>) -> Result<Self, WorkPlanError> {
        self.with_group(name.into(), count, role, true)
    }

    /// The singletons `singleton-0`, `singleton-1`, … and a group named `shard`, as scenario files declare them.
    pub fn numbered(singletons: u32, shards: u32, role: Option<&str>) -> Result<Self, WorkPlanError> {
        if singletons.saturating_add(shards) > Self::MAX_ITEMS {
            return Err(WorkPlanError::TooManyItems);
        }
        let singleton = |number: u32| Group {
            name: format!("singleton-{number}"),
            role: role.map(str::to_owned),
            items: number..number + 1,
            sharded: false,
        };
        let plan = Self { groups: Arc::new((0..singletons).map(singleton).collect()) };
        if shards == 0 { Ok(plan) } else { plan.with_shards("shard", shards, role) }
    }

    fn with_group(
        mut self,
        name: String,
        count: u32,
        role: Option<&str>,
        sharded: bool,
    ) -> Result<Self, WorkPlanError> {
        let first = self.len() as u32;
        if count == 0 {
            return Err(WorkPlanError::NoShards(name));
        }
        if count > Self::MAX_ITEMS - first {
            return Err(WorkPlanError::TooManyItems);
        }
        let group = Group { name, role: role.map(str::to_owned), items: first..first + count, sharded };
        for known in self.groups.iter() {
            if known.name == group.name || known.has_shard_named_like(&group) {
                return Err(WorkPlanError::Duplicate(group.name));
            }
            if group.has_shard_named_like(known) {
                return Err(WorkPlanError::Duplicate(known.name.clone()));
            }
        }
        Arc::make_mut(&mut self.groups).push(group);
        Ok(self)
    }

    /// How many items there are.
    pub fn len(&self) -> usize {
        self.groups.last().map_or(0, |group| group.items.end as usize)
    }

    /// Whether there is no work.
    pub fn is_empty(&self) -> bool {
        self.groups.is_empty()
    }

    /// Every item, in order.
    pub fn items(&self) -> impl Iterator<Item = Item> + use<> {
        (0..self.len() as u32).map(Item)
    }

    /// The singleton called `name`.
    pub fn singleton(&self, name: &str) -> Option<Item> {
        self.groups.iter().find(|group| !group.sharded && group.name == name).map(|group| Item(group.items.start))
    }

    /// The shard of `group` that `key` belongs to. The answer is the same on every platform and in every release.
    pub fn shard_for(&self, group: &str, key: &[u8]) -> Option<Item> {
        let items = &self.groups.iter().find(|candidate| candidate.sharded && candidate.name == group)?.items;
        Some(Item(items.start + (stable_hash(key) % u64::from(items.end - items.start)) as u32))
    }

    /// A singleton's name, or `group/number` for a shard.
    pub fn name(&self, item: Item) -> String {
        match self.group_of(item) {
            Some(group) if group.sharded => format!("{}/{}", group.name, item.0 - group.items.start),
            Some(group) => group.name.clone(),
            None => format!("item-{}", item.0),
        }
    }

    /// Whether `item` is a singleton.
    pub fn is_singleton(&self, item: Item) -> bool {
        self.group_of(item).is_some_and(|group| !group.sharded)
    }

    /// The role that `item` is bound to.
    pub fn role(&self, item: Item) -> Option<&str> {
        self.group_of(item)?.role.as_deref()
    }

    /// Whether a member with this profile may run `item`.
    pub fn admits(&self, item: Item, profile: &Profile) -> bool {
        self.group_of(item).is_some_and(|group| group.admits(profile))
    }

    pub(crate) fn groups(&self) -> &[Group] {
        &self.groups
    }

    /// Equal for equal plans, so that members can compare theirs without sending them.
    pub(crate) fn fingerprint(&self) -> u64 {
        let groups: Vec<_> = self.groups.iter().map(|g| (&g.name, &g.role, g.items.end, g.sharded)).collect();
        stable_hash(&postcard::to_stdvec(&groups).unwrap_or_default())
    }

    pub(crate) fn groups_by_name(&self) -> BTreeMap<&str, &Group> {
        self.groups.iter().map(|group| (group.name(), group)).collect()
    }

    /// The plan of these groups, numbered afresh. Of two with one name the first is kept, and any that would exceed
    /// [`Self::MAX_ITEMS`] is left out.
    pub(crate) fn of_groups<'a>(groups: impl IntoIterator<Item = &'a Group>) -> Self {
        let (mut names, mut next) = (BTreeSet::new(), 0);
        let renumber = |group: &'a Group| {
            let count =
                u32::try_from(group.items.len()).ok().filter(|count| (1..=Self::MAX_ITEMS - next).contains(count))?;
            let count = if group.sharded { count } else { 1 };
            names.insert(group.name()).then(|| {
                next += count;
                Group { items: next - count..next, ..group.clone() }
            })
        };
        Self { groups: Arc::new(groups.into_iter().filter_map(renumber).collect()) }
    }

    /// For each item, its position in `other`, if that has it.
    pub(crate) fn positions_in(&self, other: &Self) -> Vec<Option<Item>> {
        let theirs = other.groups_by_name();
        let positions = self.groups.iter().flat_map(|group| {
            let twin = theirs.get(group.name()).filter(|twin| twin.shape() == group.shape());
            (0..group.items.len() as u32).map(move |offset| Some(Item(twin?.items.start + offset)))
        });
        positions.collect()
    }

    /// Why a member with this plan cannot be in a cluster whose members have declared `cluster` between them.
    pub(crate) fn conflict_with(&self, cluster: &Self) -> Option<String> {
        let (theirs, mut total) = (cluster.groups_by_name(), cluster.len());
        for group in self.groups.iter() {
            match theirs.get(group.name()) {
                Some(twin) if twin.shape() != group.shape() => {
                    let (name, ours, theirs) = (&group.name, group.describe(), twin.describe());
                    return Some(format!("it declares {name:?} as {ours}, and the cluster as {theirs}"));
                }
                Some(_) => {}
                None => total += group.items.len(),
            }
        }
        let limit = Self::MAX_ITEMS as usize;
        (total > limit).then(|| format!("its work and the cluster's make {total} items, and the limit is {limit}"))
    }

    fn group_of(&self, item: Item) -> Option<&Group> {
        self.groups.get(self.groups.partition_point(|group| group.items.end <= item.0))
    }
}

impl Group {
    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    /// What two declarations of one name must share, or keys would belong to different items.
    fn shape(&self) -> (bool, usize) {
        (self.sharded, self.items.len())
    }

    fn describe(&self) -> String {
        match self.shape() {
            (false, _) => "a singleton".to_owned(),
            (true, 1) => "1 shard".to_owned(),
            (true, count) => format!("{count} shards"),
        }
    }

    pub(crate) fn items(&self) -> impl ExactSizeIterator<Item = Item> + use<> {
        self.items.clone().map(Item)
    }

    pub(crate) fn is_sharded(&self) -> bool {
        self.sharded
    }

    pub(crate) fn admits(&self, profile: &Profile) -> bool {
        self.role.as_deref().is_none_or(|role| profile.has_role(role))
    }

    /// Applications and logs tell items apart by name.
    fn has_shard_named_like(&self, singleton: &Self) -> bool {
        let is_shard = |text: &str| text.parse().is_ok_and(|n: usize| n < self.items.len() && n.to_string() == text);
        self.sharded
            && !singleton.sharded
            && singleton.name.rsplit_once('/').is_some_and(|(group, number)| group == self.name && is_shard(number))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_items_share_a_name() {
        let shards = |plan: WorkPlan| plan.with_shards("carts", 4, None);
        for (name, is_taken) in [("carts", true), ("carts/3", true), ("carts/4", false), ("carts/03", false)] {
            let singleton = |plan: WorkPlan| plan.with_singleton(name, None);
            let expected = is_taken.then(|| WorkPlanError::Duplicate(name.to_owned()));
            assert_eq!(shards(WorkPlan::default()).and_then(singleton).err(), expected);
            assert_eq!(singleton(WorkPlan::default()).and_then(shards).err(), expected);
        }
    }

    #[test]
    fn keys_keep_their_shards() {
        let plan = WorkPlan::numbered(1, 1000, None).unwrap();
        let shard = |key: &str| plan.name(plan.shard_for("shard", key.as_bytes()).unwrap());
        assert_eq!(["", "customer-17"].map(shard), ["shard/342", "shard/441"]);
    }
}
