use std::collections::BTreeMap;

use quorate_core::{Profile, Status, WorkPlan};

use crate::node::State;
use crate::{Member, MemberId};

/// One node's view, as an operator gets it from [`Remote::members`](crate::Remote::members).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemberList {
    /// The node that answered.
    pub node: MemberId,
    /// Its leader.
    pub leader: Option<MemberId>,
    /// The number of its view, in `consensus`.
    pub epoch: Option<u64>,
    /// The members, by address.
    pub members: Vec<ListedMember>,
}

/// One line of a [`MemberList`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ListedMember {
    /// Its address and incarnation.
    pub id: MemberId,
    /// Its status.
    pub status: Status,
    /// False while it is silent.
    pub reachable: bool,
    /// Its roles and metadata.
    pub profile: Profile,
    /// The singletons that are placed on it.
    pub singletons: Vec<String>,
    /// How many shards are placed on it.
    pub shards: u32,
}

impl MemberList {
    pub(super) fn of(state: &State, plan: &WorkPlan) -> Self {
        let mut work = BTreeMap::<MemberId, (Vec<String>, u32)>::new();
        for (item, owner) in plan.items().filter_map(|item| Some((item, state.view.owner(item)?))) {
            let (singletons, shards) = work.entry(owner.id).or_default();
            if plan.is_singleton(item) { singletons.push(plan.name(item)) } else { *shards += 1 }
        }
        let entry = |&Member { id, status, reachable, ref profile, .. }: &Member| {
            let (singletons, shards) = work.remove(&id).unwrap_or_default();
            ListedMember { id, status, reachable, profile: profile.clone(), singletons, shards }
        };
        let members = state.view.members().iter().map(entry).collect();
        Self { node: state.id, leader: state.view.leader().map(|leader| leader.id), epoch: state.view.epoch(), members }
    }
}
