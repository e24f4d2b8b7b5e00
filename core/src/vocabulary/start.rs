use crate::{MemberId, Profile, WorkPlan};

/// Whether a process may start a cluster of its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Founding {
    /// It only joins, through its seeds. If it is one of them, it keeps the others from founding a cluster too.
    #[default]
    Never,
    /// It founds one at once.
    Alone,
    /// It founds one if no seed has a lower address and all the others say that they belong to none. Else it joins.
    ///
    /// Give it to every seed, and only to seeds.
    Agreed,
    /// It is a seed that does not know all the others yet. It only joins, until it is told that it is `Agreed`.
    Pending,
}

/// What a driver tells a process as it starts. Make one with [`new`](Self::new), and assign to its fields.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Start<A> {
    /// Its address, and an incarnation that no earlier process has had, unless the protocol has
    /// [durable members](crate::Capabilities::durable_members).
    pub id: MemberId<A>,
    /// Whom to ask for admission. Its own address may be among them.
    pub seeds: Vec<A>,
    /// Members of the cluster that this node's last process was in. It may ask them too, but they are no seeds.
    pub contacts: Vec<A>,
    /// Whether it may found a cluster.
    pub founding: Founding,
    /// Its roles and metadata.
    pub profile: Profile,
    /// The work that it declares.
    pub work: WorkPlan,
    /// The least generation of a cluster that it helps to found. It must exceed every earlier one, as Unix time does.
    pub generation: u64,
    /// The generation of a cluster that this node was in and that is gone, or 0. Any cluster that it joins or founds
    /// must exceed it.
    pub former_generation: u64,
    /// The source of all its random choices.
    pub random_seed: u64,
}

impl<A> Start<A> {
    /// A process with no seeds, roles or work, whose random choices follow from its incarnation.
    pub fn new(id: MemberId<A>) -> Self {
        Self {
            random_seed: id.incarnation.0,
            id,
            seeds: Vec::new(),
            contacts: Vec::new(),
            founding: Founding::Never,
            profile: Profile::default(),
            work: WorkPlan::default(),
            generation: 1,
            former_generation: 0,
        }
    }
}
