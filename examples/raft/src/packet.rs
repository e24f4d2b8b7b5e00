use quorate_core::FrameKind;
use quorate_sim::Process;
use raft::prelude::{Message, MessageType};

/// The raft id of a cluster's founder. Packets of another cluster are ignored.
pub(crate) type Cluster = u64;

/// A member's id in raft. It survives a restart, and a wiped machine gets a new one, so no voter ever forgets.
pub(crate) fn id_of(member: Process) -> u64 {
    member.incarnation.0
}

#[derive(Clone, Debug)]
pub(crate) struct Packet {
    /// `None` until the sender has been welcomed.
    pub(crate) cluster: Option<Cluster>,
    pub(crate) body: Body,
}

#[derive(Clone, Debug)]
pub(crate) enum Body {
    Raft(Box<Message>),
    /// A member or a joiner says what it wants. A follower passes that on to its leader.
    Ask(Process, Wish),
    /// The answer to a joiner that has no cluster yet. It settles for the first, so that no two admit it.
    Welcome,
    /// raft tells a removed member nothing, so whoever it asks does.
    Removed(Process),
    /// The same from a voter to a leaver, with the number of voters that remain.
    Farewell(Process, usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Wish {
    Join,
    Leave,
}

pub(crate) const TYPES: &[&str] = &[
    "join",
    "leave",
    "welcome",
    "removed",
    "farewell",
    "pre-vote",
    "pre-vote-response",
    "vote",
    "vote-response",
    "append",
    "append-response",
    "heartbeat",
    "heartbeat-response",
    "propose",
    "timeout-now",
    "other",
];

impl Packet {
    pub(crate) fn classify(&self) -> (FrameKind, &'static str) {
        match &self.body {
            Body::Ask(_, Wish::Join) => (FrameKind::Join, "join"),
            Body::Ask(_, Wish::Leave) => (FrameKind::Leave, "leave"),
            Body::Welcome => (FrameKind::Join, "welcome"),
            Body::Removed(_) => (FrameKind::Join, "removed"),
            Body::Farewell(..) => (FrameKind::LeaveAck, "farewell"),
            Body::Raft(message) => match message.msg_type {
                MessageType::MsgHeartbeat => (FrameKind::Heartbeat, "heartbeat"),
                MessageType::MsgHeartbeatResponse => (FrameKind::Heartbeat, "heartbeat-response"),
                MessageType::MsgRequestPreVote => (FrameKind::Gossip, "pre-vote"),
                MessageType::MsgRequestPreVoteResponse => (FrameKind::Gossip, "pre-vote-response"),
                MessageType::MsgRequestVote => (FrameKind::Gossip, "vote"),
                MessageType::MsgRequestVoteResponse => (FrameKind::Gossip, "vote-response"),
                MessageType::MsgAppend => (FrameKind::Gossip, "append"),
                MessageType::MsgAppendResponse => (FrameKind::Gossip, "append-response"),
                MessageType::MsgPropose => (FrameKind::Gossip, "propose"),
                MessageType::MsgTimeoutNow => (FrameKind::Gossip, "timeout-now"),
                _ => (FrameKind::Gossip, "other"),
            },
        }
    }
}
