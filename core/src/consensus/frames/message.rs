//! What processes send each other. The order of fields and variants is the wire format.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::ballot::{Ballot, Vote};
use super::delta::{Delta, Suspicion};
use super::join::{Application, Challenge, ClusterState, JoinTerms, Seat, Unaffiliated};
use super::view::{AgreedView, ClusterId, Exit, Version};
use super::work::Release;
use crate::wire::{self, Dialect, WireVersion};
use crate::{Address, DecodeError, FrameKind, Incarnation, Instant, MemberId, Wire};

/// One frame between two [`Consensus`](crate::consensus::Consensus) processes. [`Wire`] turns it into bytes and back.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Message<A> {
    pub(crate) cluster: ClusterId,
    /// The sender's view.
    pub(crate) version: Version,
    pub(crate) from: Incarnation,
    /// Any other process drops the frame, unless it is a join, an enquiry or a call to a seed.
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
    Answer(Answer),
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
        /// How long ago the sender last backed a round or installed a view.
        idle_micros: u64,
        /// From the view's leader, whom it could not hear as it stepped aside.
        silent: Option<Arc<Vec<Suspicion<A>>>>,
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
    /// Ask the leader, at this address. A leader also says so unasked, to call on a seed that it misses.
    Refer(A, ClusterState),
    /// The joiner does not fit, for this reason.
    Reject(String),
    Challenge(Challenge, ClusterState),
    Apply(Box<Application>),

    /// A member without a quorum asks whoever has an address what cluster it is in.
    Enquiry {
        stamp: Instant,
        generation: u64,
    },
    /// Answers a join or an enquiry.
    Unaffiliated(Unaffiliated),
    /// Answers an enquiry, and echoes its stamp.
    Affiliated {
        asked: Instant,
        seat: Seat,
        cluster: ClusterState,
    },

    Leave,
    Down(MemberId<A>),
    Released(Vec<Release>),
    Amend(Amendment),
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

/// The sender is at the round's version, has promised no higher ballot, and has accepted any proposal in it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Answer {
    pub(crate) round: u64,
    pub(crate) stamp: Instant,
    /// The round had a proposal.
    pub(crate) votes: bool,
    /// Its lease would outlast the loss of the next round.
    pub(crate) is_leased: bool,
    /// How often its lease has run out under running work. It wraps.
    pub(crate) lapses: u8,
    /// What it has given up and still owns in this view. So no work is stuck with a member whose answers get through.
    pub(crate) released: Box<[Release]>,
}

/// A change that a member asks for. It counts only in the view that the member asked in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum Amendment {
    /// Its own seat is this.
    Seat(Seat),
    /// Whether every quorum must include a seed.
    Anchored(bool),
    /// It has passed its probation.
    Proven,
    /// It has not failed for so long that its strikes, and the items that it declined, can be forgotten.
    Pardon,
    /// An operator has asked for this generation.
    Generation(u64),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(bound = "A: Address")]
pub(crate) struct Attachments<A> {
    pub(crate) update: Option<ViewUpdate<A>>,
    pub(crate) proposal: Option<Arc<Delta<A>>>,
    /// Whom the leader cannot hear, if the receiver may not know yet.
    pub(crate) silent: Option<Arc<Vec<Suspicion<A>>>>,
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
        is_request || matches!(self, Self::Answer(_) | Self::Pong(_))
    }

    pub(crate) fn kind(&self) -> FrameKind {
        match self {
            Self::Round(Round { attachments: Some(attachments), .. })
                if attachments.update.is_some() || attachments.proposal.is_some() =>
            {
                FrameKind::Gossip
            }
            Self::Round(_) | Self::Answer(Answer { votes: false, .. }) | Self::Ping(_) | Self::Pong(_) => {
                FrameKind::Heartbeat
            }
            Self::Join { .. }
            | Self::Unaffiliated(_)
            | Self::Refer(..)
            | Self::Reject(_)
            | Self::Challenge(..)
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

type Fields<A> = (ClusterId, Version, Incarnation, Incarnation, Hop<A>, Body<A>);

impl<A: Address> Wire for Message<A> {
    fn encode(&self, buffer: &mut Vec<u8>) {
        self.encode_as(WireVersion::NEWEST, buffer);
    }

    fn encode_as(&self, version: WireVersion, buffer: &mut Vec<u8>) {
        wire::encode(version, Dialect::Consensus, &self.fields(), buffer);
    }

    fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
        let (cluster, version, from, to, hop, body): Fields<A> = wire::decode(Dialect::Consensus, bytes)?;
        Ok(Self { cluster, version, from, to, hop, body })
    }
}

#[test]
fn the_encoding_changes_only_with_the_wire_version() {
    wire::shape::assert_unchanged::<Fields<u16>>("consensus");
}
