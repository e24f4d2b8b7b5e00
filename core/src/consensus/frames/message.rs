//! What processes send each other. The order of fields and variants is the wire format.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::ballot::{Ballot, Vote};
use super::delta::Delta;
use super::join::{Application, Challenge, JoinTerms};
use super::view::{AgreedView, ClusterId, Exit, Version};
use crate::wire::{self, Dialect};
use crate::{Address, DecodeError, FrameKind, Incarnation, Instant, Item, MemberId, Wire};

/// One frame between two [`Consensus`](crate::consensus::Consensus) processes. [`Wire`] turns it into bytes and back.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Message<A> {
    pub(crate) cluster: ClusterId,
    /// The sender's view.
    pub(crate) version: Version,
    pub(crate) from: Incarnation,
    /// Any other process drops the frame, unless it is a [`Body::Join`].
    pub(crate) to: Incarnation,
    pub(crate) hop: Hop<A>,
    pub(crate) body: Body<A>,
}

/// A frame may go round a broken link to the leader, through one other member. Every reply takes the way of its
/// question. No rule of safety depends on this: to them a detour is just a slow network.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Hop<A> {
    Direct,
    /// The receiver is to pass the frame on to this address.
    To(A),
    /// The sender passes the frame on from this address.
    From(A),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(bound = "A: Address")]
pub(crate) enum Body<A> {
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
    Update(ViewUpdate<A>),

    /// Asks whether the receiver misses the leader too.
    Canvass,
    Support,
    /// `update` is a proposal that the candidate has just finished.
    Prepare {
        ballot: Ballot,
        update: Option<Arc<Delta<A>>>,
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
        terms: Box<JoinTerms>,
        stamp: Instant,
    },
    /// The sender belongs to no cluster. It echoes the join's stamp.
    Unaffiliated(Instant),
    /// Ask the leader, at this address.
    Refer(A),
    /// The cluster's terms are these, and the joiner's differ.
    Reject(Box<JoinTerms>),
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

    /// The sender offers to lead, because the leader does not answer the joiners whose frames it passes on.
    Volunteer,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(bound = "A: Address")]
pub(crate) struct Round<A> {
    pub(crate) number: u64,
    /// The receiver's latest stamp that a quorum stands behind.
    pub(crate) confirmed: Option<Instant>,
    /// A quorum of this view is known to have it.
    pub(crate) settled: bool,
    /// Absent in the steady state.
    pub(crate) attachments: Option<Box<Attachments<A>>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(bound = "A: Address")]
pub(crate) struct Attachments<A> {
    pub(crate) update: Option<ViewUpdate<A>>,
    pub(crate) proposal: Option<Arc<Delta<A>>>,
    /// Whom the leader cannot hear, if the receiver may not know yet.
    pub(crate) silent: Option<Arc<Vec<MemberId<A>>>>,
}

/// A decided view.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(bound = "A: Address")]
pub(crate) enum ViewUpdate<A> {
    Delta(Arc<Delta<A>>),
    Snapshot(Arc<AgreedView<A>>),
}

/// A message as a role sees it.
pub(crate) struct Received<A> {
    pub(crate) sender: MemberId<A>,
    /// The sender's view.
    pub(crate) version: Version,
    pub(crate) body: Body<A>,
}

impl<A: Address> Body<A> {
    pub(crate) fn update(&self) -> Option<ViewUpdate<A>> {
        match self {
            Self::Round(round) => round.attachments.as_ref()?.update.clone(),
            Self::Update(update) => Some(update.clone()),
            Self::Prepare { update, .. } => update.clone().map(ViewUpdate::Delta),
            _ => None,
        }
    }

    /// Whether the sender waits for a reaction, and so is worth telling that it is out of date.
    /// Answers never are, which keeps two processes from answering each other for ever.
    pub(crate) fn is_question(&self) -> bool {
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

    /// Whether it means anything from a member that is behind. Rounds, promises and votes count only in their own view.
    pub(crate) fn outlasts_its_view(&self) -> bool {
        let is_request = matches!(self, Self::Pull | Self::Leave | Self::Down(_) | Self::Released(_) | Self::Volunteer);
        is_request || matches!(self, Self::Answer { .. } | Self::Pong(_))
    }

    pub(crate) fn kind(&self) -> FrameKind {
        match self {
            Self::Round(Round { attachments: Some(attachments), .. })
                if attachments.update.is_some() || attachments.proposal.is_some() =>
            {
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

impl<A: Address> Message<A> {
    /// What goes on the wire. If `Message` itself were `Serialize`, users could rely on a form with no version.
    pub(crate) fn fields(&self) -> impl Serialize {
        let Self { cluster, version, from, to, hop, body } = self;
        (cluster, version, from, to, hop, body)
    }
}

impl<A: Address> Wire for Message<A> {
    fn encode(&self, buffer: &mut Vec<u8>) {
        wire::encode(Dialect::Consensus, &self.fields(), buffer);
    }

    fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
        let (cluster, version, from, to, hop, body) = wire::decode(Dialect::Consensus, bytes)?;
        Ok(Self { cluster, version, from, to, hop, body })
    }
}
