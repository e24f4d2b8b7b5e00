use crate::{Data, DiskAnswer, Founding, Item, LeaseAnswer};

/// One thing that happened to a process.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
// For the same reason as `Effect`.
#[repr(u64)]
pub enum Input<A, M> {
    /// The time that [`Protocol::next_tick`](crate::Protocol::next_tick) named has come. A spare tick is harmless.
    Tick,
    /// A frame arrived. Frames may be lost, repeated, late and out of order, as far as the
    /// [`Transport`](crate::Transport) allows.
    Message {
        /// The sender's address.
        from: A,
        /// What it sent.
        message: M,
    },
    /// A connection to or from this address broke or could not be made, so frames may have been lost. The next frame
    /// opens a new one. It comes only over [`Transport::Tcp`](crate::Transport::Tcp), to a protocol that declares it.
    Disconnected(A),
    /// The application or an operator wants something.
    Command(Command<A>),
    /// The lease store answered.
    Lease(LeaseAnswer),
    /// The machine's disk answered.
    Disk(DiskAnswer),
}

/// What the application or an operator asks of a process. One that cannot be carried out gets an
/// [`Effect::Refused`](crate::Effect::Refused).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Command<A> {
    /// Hand all work over, leave the cluster and stop.
    Leave,
    /// Declare the member at this address dead.
    Down(A),
    /// Accept that the quorum is gone for good, and go on with the survivors. It ends in
    /// [`Effect::Recovered`](crate::Effect::Recovered) or a refusal, perhaps in a later step.
    Recover {
        /// The least generation for the fences from now on. See [`Start::generation`](crate::Start::generation).
        generation: u64,
    },
    /// Raise the generation of the fences to this, as when a store has seen a higher fence than the cluster gives.
    /// Every item is released, and acquired again with a new fence.
    RaiseGeneration(u64),
    /// The application stopped running this item without being asked to. The process revokes it and tries again, and
    /// an item that keeps failing moves to another member.
    Failed(Item),
    /// The application has stopped running this item, and another member should run it. The process revokes it.
    Decline(Item),
    /// The application has finished the [`Effect::Release`](crate::Effect::Release) of this item.
    Released(Item),
    /// Replaces the process's seeds, as when their names resolve differently.
    Seeds(Vec<A>),
    /// Replaces [`Start::founding`](crate::Start::founding), as when the process turns out to be a seed.
    Founding(Founding),
    /// One of the protocol's [own commands](crate::Capabilities::commands).
    Own {
        /// No other command of the run has it, so it can serve as the value of a write.
        /// [`Effect::Answer`](crate::Effect::Answer) repeats it.
        id: u64,
        /// Which command it is.
        name: String,
        /// Its arguments.
        data: Data,
    },
}
