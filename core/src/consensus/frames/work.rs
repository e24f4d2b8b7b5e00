//! The work of a view: what the members declare between them, and where each item is placed.

use serde::{Deserialize, Serialize};

use crate::{Address, Item, MemberId, Ratio, WorkPlan};

/// Tells apart the plans of one view.
pub(crate) type PlanId = u32;

/// In frames and views, an [`Item`] is a position in `items`, and not in any one member's plan.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(bound = "A: Address")]
pub(crate) struct WorkTable<A> {
    /// Each plan that some member has.
    pub(crate) plans: Vec<(PlanId, WorkPlan)>,
    /// Every singleton and shard group of those plans, once.
    pub(crate) items: WorkPlan,
    /// The epoch since which the items have had their positions.
    pub(crate) numbered_at: u64,
    /// By item.
    pub(crate) grants: Vec<Grant<A>>,
}

/// Where one item is placed.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Grant<A> {
    pub(crate) owner: Option<A>,
    /// The second half of the fence.
    pub(crate) epoch: u64,
    /// The owner must give it up, and say so.
    pub(crate) releasing: bool,
    /// For how long after `epoch` was decided an earlier owner may still run it, as a share of the failover wait.
    pub(crate) wait: Ratio,
    /// The members that gave it up unasked, the latest last.
    pub(crate) declined_by: Vec<MemberId<A>>,
}

/// An owner's word that it no longer runs an item, and will not start it again under the same grant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Release {
    pub(crate) item: Item,
    /// The grant's.
    pub(crate) epoch: u64,
    /// The owner cannot run it, or will not.
    pub(crate) declined: bool,
}

impl<A> Grant<A> {
    pub(crate) fn unowned(epoch: u64, wait: Ratio) -> Self {
        Self { owner: None, epoch, releasing: false, wait, declined_by: Vec::new() }
    }
}

impl<A: Address> WorkTable<A> {
    /// The table of a first view, whose one member has the plan 0.
    pub(crate) fn founded(plan: WorkPlan, wait: Ratio) -> Self {
        let grants = vec![Grant::unowned(1, wait); plan.len()];
        Self { plans: vec![(0, plan.clone())], items: plan, numbered_at: 1, grants }
    }

    pub(crate) fn grant(&self, item: Item) -> Option<&Grant<A>> {
        self.grants.get(item.index())
    }

    pub(crate) fn id_of(&self, plan: &WorkPlan) -> Option<PlanId> {
        self.plans.iter().find(|(_, known)| known == plan).map(|&(id, _)| id)
    }

    /// Why a member with `plan` cannot join.
    pub(crate) fn conflict_with(&self, plan: &WorkPlan) -> Option<String> {
        self.id_of(plan).is_none().then(|| plan.conflict_with(&self.items))?
    }

    /// The table of the view `epoch`, whose members have these `plans`. Items that stay keep their grants.
    pub(crate) fn with_plans(&self, plans: Vec<(PlanId, WorkPlan)>, epoch: u64) -> Self {
        let items = WorkPlan::of_groups(plans.iter().flat_map(|(_, plan)| plan.groups()));
        // An item that seems new may have been retired a moment ago, with the eviction of an owner that still runs it.
        let grant = |old: Option<Item>| old.and_then(|old| self.grant(old).cloned());
        let grants = items.positions_in(&self.items).into_iter().map(grant);
        let grants = grants.map(|grant| grant.unwrap_or_else(|| Grant::unowned(epoch, Ratio::ONE))).collect();
        Self { plans, items, numbered_at: epoch, grants }
    }
}
