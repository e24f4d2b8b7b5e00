use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;

use quorate_core::{Incarnation, ItemState, Profile, Status};

use crate::node::Node;
use crate::{Member, MemberId, Wait};

/// How many items of one state a roster names.
const NAMED: usize = 100;

/// One node's view, as an operator gets it from [`Remote::members`](crate::Remote::members).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Roster {
    /// The node that answered.
    pub node: MemberId,
    /// Its leader.
    pub leader: Option<MemberId>,
    /// The number of its view, in `consensus`.
    pub epoch: Option<u64>,
    /// The members, by address.
    pub members: Vec<RosterEntry>,
    /// The cluster's name, in `consensus`.
    pub cluster: Option<Incarnation>,
    /// The generation of its fences, in `consensus`.
    pub generation: Option<u64>,
    /// Why the node cannot run work, if it cannot.
    pub wait: Option<RosterWait>,
    /// The work of all members, with one entry for each state.
    pub items: Vec<RosterItems>,
    /// How often the application on this node has failed at an item, or declined one.
    pub work_failures: u64,
}

/// One line of a [`Roster`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RosterEntry {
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
    /// It is new or has failed, and has yet to show that it can run work.
    pub on_probation: bool,
}

/// A [`Wait`] in the words of the node that waits.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RosterWait {
    /// Its [name](Wait::name).
    pub reason: String,
    /// Why the node waits, and what would end the wait.
    pub text: String,
}

/// The singletons and shards that are in one state.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RosterItems {
    /// How they fare.
    pub state: ItemState,
    /// How many there are.
    pub count: u32,
    /// The names of the first hundred.
    pub names: Vec<String>,
}

impl Roster {
    pub(super) fn of(node: &Node) -> Self {
        let (state, own) = (node.state(), node.registry.plan());
        let (view, plan) = (&state.view, state.work(own));
        let mut work = BTreeMap::<MemberId, (Vec<String>, u32)>::new();
        for (item, owner) in plan.items().filter_map(|item| Some((item, view.owner(item)?))) {
            let (singletons, shards) = work.entry(owner.id).or_default();
            if plan.is_singleton(item) { singletons.push(plan.name(item)) } else { *shards += 1 }
        }
        let entry = |&Member { id, status, reachable, ref profile, .. }: &Member| {
            let (singletons, shards) = work.remove(&id).unwrap_or_default();
            RosterEntry {
                id,
                status,
                reachable,
                profile: profile.clone(),
                singletons,
                shards,
                on_probation: view.is_on_probation(id),
            }
        };
        let items = |&item_state: &ItemState| RosterItems {
            state: item_state,
            count: state.items_in(item_state, own).count() as u32,
            names: state.items_in(item_state, own).take(NAMED).map(|item| plan.name(item)).collect(),
        };
        Self {
            node: state.id,
            leader: view.leader().map(|leader| leader.id),
            epoch: view.epoch(),
            members: view.members().iter().map(entry).collect(),
            cluster: view.cluster(),
            generation: view.generation(),
            wait: view.wait().map(|wait: &Wait| RosterWait { reason: wait.name().to_owned(), text: wait.to_string() }),
            items: ItemState::ALL.iter().map(items).collect(),
            work_failures: node.metrics.work_failures.load(Relaxed),
        }
    }
}
