use crate::{Address, Item, MemberId, Profile, Status};

/// The cluster as one process sees it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct View<A> {
    members: Vec<Member<A>>,
    leader: Option<MemberId<A>>,
    owners: Vec<Option<MemberId<A>>>,
    epoch: Option<u64>,
    generation: Option<u64>,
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
        Self { members: Vec::new(), leader: None, owners: Vec::new(), epoch: None, generation: None }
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
        Self { members, leader, owners, epoch, generation: None }
    }

    pub(crate) fn with_generation(self, generation: u64) -> Self {
        Self { generation: Some(generation), ..self }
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

    /// The view's number, in a design that agrees on one history of views.
    pub fn epoch(&self) -> Option<u64> {
        self.epoch
    }

    /// The [generation](crate::Fence::generation) of its fences, in such a design. Only a recovery changes it.
    pub fn generation(&self) -> Option<u64> {
        self.generation
    }
}
