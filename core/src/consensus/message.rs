//! What processes send each other. The order of fields and variants is the wire format.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::admission::{Application, Challenge, Terms};
use super::ballots::{Ballot, Vote};
use super::delta::Delta;
use super::relay::Hop;
use super::view::{AgreedView, ClusterId, Exit, Version};
use crate::wire::{self, Dialect};
use crate::{Address, DecodeError, FrameKind, Incarnation, Instant, Item, MemberId, Wire};

/// One frame between two [`Consensus`](super::Consensus) processes. [`Wire`] turns it into bytes and back.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(bound = "A: Address")]
pub struct Message<A> {
    pub(super) cluster: ClusterId,
    /// The sender's view.
    pub(super) version: Version,
    pub(super) from: Incarnation,
    /// Any other process drops the frame, unless it is a [`Body::Join`].
    pub(super) to: Incarnation,
    pub(super) hop: Hop<A>,
    pub(super) body: Body<A>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(bound = "A: Address")]
pub(super) enum Body<A> {
    /// The leader's heartbeat, which is also the first ballot's proposal and the news of a decision.
    Round(Round<A>),
    /// The sender is at the round's version, has promised no higher ballot, and has accepted any proposal in it.
    Answer {
        round: u64,
        stamp: Instant,
        votes: bool,
    },
    /// The leader's quick retry to a member that has missed a round.
    Ping(Instant),
    /// Echoes the ping's stamp.
    Pong(Instant),

    /// Only tells the sender's version.
    Hint,
    /// Asks for a snapshot.
    Pull,
    News(News<A>),

    /// Asks whether the receiver misses the leader too.
    Canvass,
    Support,
    /// `news` is a proposal that the candidate has just finished.
    Prepare {
        ballot: Ballot,
        news: Option<Arc<Delta<A>>>,
    },
    Promise {
        ballot: Ballot,
        accepted: Option<Box<Vote<A>>>,
    },
    Propose(Vote<A>),
    Accepted(Ballot),
    /// The sender has promised this higher ballot.
    Outbid(Ballot),

    /// First contact.
    Join {
        terms: Box<Terms>,
        stamp: Instant,
    },
    /// The sender belongs to no cluster. It echoes the join's stamp.
    Unaffiliated(Instant),
    /// Ask the leader, at this address.
    Refer(A),
    /// The cluster's terms are these, and the joiner's differ.
    Reject(Box<Terms>),
    Challenge(Challenge),
    Apply(Box<Application>),

    Leave,
    Down(MemberId<A>),
    /// The sender no longer runs these items, each with the epoch of its grant.
    Released(Vec<(Item, u64)>),
    /// The receiver is removed, and nobody needs it any more.
    Farewell(Exit),
    Goodbye,

    /// A recovery asks who has survived.
    Census,
    Present {
        has_quorum: bool,
    },

    /// The leader does not answer the joiners that the sender speaks for, so the sender offers to lead.
    Volunteer,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(bound = "A: Address")]
pub(super) struct Round<A> {
    pub(super) number: u64,
    /// The receiver's latest stamp that a quorum stands behind.
    pub(super) confirmed: Option<Instant>,
    /// A quorum of this view is known to have it.
    pub(super) settled: bool,
    /// Absent in the steady state.
    pub(super) cargo: Option<Box<Cargo<A>>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(bound = "A: Address")]
pub(super) struct Cargo<A> {
    pub(super) news: Option<News<A>>,
    pub(super) proposal: Option<Arc<Delta<A>>>,
    /// Whom the leader cannot hear, if the receiver may not know yet.
    pub(super) silent: Option<Arc<Vec<MemberId<A>>>>,
}

/// A decided view.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(bound = "A: Address")]
pub(super) enum News<A> {
    Delta(Arc<Delta<A>>),
    Snapshot(Arc<AgreedView<A>>),
}

impl<A: Address> Body<A> {
    pub(super) fn news(&self) -> Option<News<A>> {
        match self {
            Self::Round(round) => round.cargo.as_ref()?.news.clone(),
            Self::News(news) => Some(news.clone()),
            Self::Prepare { news, .. } => news.clone().map(News::Delta),
            _ => None,
        }
    }

    /// Whether the sender waits for a reaction, and so is worth telling that it is out of date.
    /// Answers never are, which keeps two processes from answering each other for ever.
    pub(super) fn is_question(&self) -> bool {
        matches!(
            self,
            Self::Round(_)
                | Self::Hint
                | Self::Pull
                | Self::Canvass
                | Self::Prepare { .. }
                | Self::Propose(_)
                | Self::Leave
                | Self::Census
        )
    }

    pub(super) fn kind(&self) -> FrameKind {
        match self {
            Self::Round(Round { cargo: Some(cargo), .. }) if cargo.news.is_some() || cargo.proposal.is_some() => {
                FrameKind::Gossip
            }
            Self::Round(_) | Self::Answer { votes: false, .. } | Self::Ping(_) | Self::Pong(_) => FrameKind::Heartbeat,
            Self::Join { .. }
            | Self::Unaffiliated(_)
            | Self::Refer(_)
            | Self::Reject(_)
            | Self::Challenge(_)
            | Self::Apply(_) => FrameKind::Join,
            Self::Leave => FrameKind::Leave,
            Self::Farewell(Exit::Left) | Self::Goodbye => FrameKind::LeaveAck,
            Self::Released(_) => FrameKind::Work,
            _ => FrameKind::Gossip,
        }
    }
}

impl<A: Address> Wire for Message<A> {
    fn encode(&self, buffer: &mut Vec<u8>) {
        wire::encode(Dialect::Consensus, self, buffer);
    }

    fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
        wire::decode(Dialect::Consensus, bytes)
    }
}
