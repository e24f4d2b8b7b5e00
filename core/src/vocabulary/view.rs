use crate::{Address, Incarnation, Item, MemberId, Profile, Status, Wait, WorkPlan};

/// The cluster as one process sees it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct View<A> {
    members: Vec<Member<A>>,
    leader: Option<MemberId<A>>,
    owners: Vec<Option<MemberId<A>>>,
    epoch: Option<u64>,
    pub(crate) generation: Option<u64>,
    pub(crate) cluster: Option<Incarnation>,
    pub(crate) wait: Option<Wait<A>>,
    pub(crate) work: Option<WorkPlan>,
    /// By item. Where it is short, an item's state follows from its owner.
    pub(crate) states: Vec<ItemState>,
    /// In order.
    pub(crate) on_probation: Vec<MemberId<A>>,
}

/// How an item fares, as far as one process knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ItemState {
    /// Its owner is free to run it.
    Placed,
    /// No member can take it.
    Unplaced,
    /// Nobody may start it until an earlier owner's lease has run out.
    Waiting,
    /// Its owner is handing it over.
    Moving,
    /// It has just failed on this process, or every member that could run it has given it up.
    Failing,
}

impl ItemState {
    /// Every state.
    pub const ALL: &[Self] = &[Self::Placed, Self::Unplaced, Self::Waiting, Self::Moving, Self::Failing];

    /// The name used in output and metrics.
    pub fn name(self) -> &'static str {
        match self {
            Self::Placed => "placed",
            Self::Unplaced => "unplaced",
            Self::Waiting => "waiting",
            Self::Moving => "moving",
            Self::Failing => "failing",
        }
    }
}

/// One line of a [`View`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Member<A> {
    /// Its address and incarnation.
    pub id: MemberId<A>,
    /// Never [`Status::Removed`].
    pub status: Status,
    /// False while it is silent.
    pub reachable: bool,
    /// Its roles and metadata.
    pub profile: Profile,
}

impl<A> Default for View<A> {
    fn default() -> Self {
        Self {
            members: Vec::new(),
            leader: None,
            owners: Vec::new(),
            epoch: None,
            generation: None,
            cluster: None,
            wait: None,
            work: None,
            states: Vec::new(),
            on_probation: Vec::new(),
        }
    }
}

impl<A: Address> View<A> {
    /// `owners` is indexed by item, and may be short.
    pub(crate) fn new(
        mut members: Vec<Member<A>>,
        leader: Option<MemberId<A>>,
        owners: Vec<Option<MemberId<A>>>,
        epoch: Option<u64>,
    ) -> Self {
        members.sort_by_key(|member| member.id);
        Self { members, leader, owners, epoch, ..Self::default() }
    }

    /// The members, by address.
    pub fn members(&self) -> &[Member<A>] {
        &self.members
    }

    /// The member `id`, unless it is unknown or removed.
    pub fn member(&self, id: MemberId<A>) -> Option<&Member<A>> {
        self.members.binary_search_by_key(&id, |member| member.id).ok().map(|index| &self.members[index])
    }

    /// The leader, if there is one.
    pub fn leader(&self) -> Option<&Member<A>> {
        self.member(self.leader?)
    }

    /// Where `item` is placed. While it moves, it may have no owner, or one that has not started it yet.
    pub fn owner(&self, item: Item) -> Option<&Member<A>> {
        self.member((*self.owners.get(item.index())?)?)
    }

    /// All the work that members declare, where that may be more than this process's own plan.
    ///
    /// The process's own items come first, so an [`Item`] of its plan means the same here.
    pub fn work(&self) -> Option<&WorkPlan> {
        self.work.as_ref()
    }

    /// How `item` fares.
    pub fn state(&self, item: Item) -> ItemState {
        let by_owner = || if self.owner(item).is_some() { ItemState::Placed } else { ItemState::Unplaced };
        self.states.get(item.index()).copied().unwrap_or_else(by_owner)
    }

    /// Whether `member` has yet to show that it can run work, because it is new or has failed. No work is moved to it
    /// for the sake of balance until it has.
    pub fn is_on_probation(&self, member: MemberId<A>) -> bool {
        self.on_probation.binary_search(&member).is_ok()
    }

    /// Why the process cannot run work, in a design that can tell. `None` if it can.
    pub fn wait(&self) -> Option<&Wait<A>> {
        self.wait.as_ref()
    }

    /// The cluster's name, in a design that has one: the incarnation of its founder.
    pub fn cluster(&self) -> Option<Incarnation> {
        self.cluster
    }

    /// The view's number, in a design that agrees on one history of views.
    pub fn epoch(&self) -> Option<u64> {
        self.epoch
    }

    /// The [generation](crate::Fence::generation) of its fences, in such a design.
    pub fn generation(&self) -> Option<u64> {
        self.generation
    }
}
